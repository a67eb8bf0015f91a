// A program compiled for this processor, through ORC.
#pragma once

#include <memory>
#include <optional>

#include "functions/function.h"
#include "jit/program.h"

namespace swathe::jit {

/// Any number of threads may compile and run these. Destroying one frees its code.
class HostPipeline {
 public:
  /// Also gives the optimized IR, if `ir` is not null.
  explicit HostPipeline(const Program& program, std::string* ir = nullptr);
  ~HostPipeline();

  /// Runs one lane's share of the rows from `begin` to `end`, and stops at its first fault.
  std::optional<RowFault> run(std::span<const void* const> arguments, uint32_t begin, uint32_t end,
                              uint32_t lanes = 1, uint32_t lane = 0) const;

 private:
  class Library;

  std::unique_ptr<Library> library_;
  uint64_t (*entry_)(const void* const*, uint32_t, uint32_t, uint32_t, uint32_t);
};

}  // namespace swathe::jit
