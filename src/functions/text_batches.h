// Quicker ways through a whole batch for the common kernels on text.
//
// Each takes its kernel's LoopCall, and either writes what the kernel would, or returns false for
// arguments that it does not suit. The kernel stays the definition, and is what runs on a single
// row and in generated code.
#pragma once

#include "functions/loop.h"

namespace swathe {

/// A kernel's loop, which first offers each batch to `kBatch`.
template <const Loop& kRows, bool (*kBatch)(const LoopCall&)>
inline constexpr Loop kBatchLoop = [] {
  Loop loop = kRows;
  loop.run = [](const LoopCall& call) {
    constexpr size_t kFewestRows = 16;
    if (call.size < kFewestRows || !kBatch(call)) return kRows.run(call);
    if (kRows.checks) std::fill_n(call.faults, call.size, Fault::kNone);
  };
  return loop;
}();

bool batch_length(const LoopCall& call);
bool batch_position(const LoopCall& call);
bool batch_split_part(const LoopCall& call);
bool batch_substring(const LoopCall& call);
bool batch_reverse(const LoopCall& call);
bool batch_replace(const LoopCall& call);
bool batch_translate(const LoopCall& call);
bool batch_upper(const LoopCall& call);
bool batch_lower(const LoopCall& call);

}  // namespace swathe
