// Short cuts through a whole batch, for kernels whose rows cannot be vectorized one by one.
//
// Each takes its kernel's LoopCall, and either writes what the kernel would, or returns false for
// arguments that it does not suit. The kernel stays the definition, and is what runs on a single
// row and in generated code.
#pragma once

#include "functions/loop.h"

namespace swathe {

/// A kernel's loop, which first offers each batch of more than a few rows to `kBatch`.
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

}  // namespace swathe
