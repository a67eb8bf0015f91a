// Turns programs into machine code or PTX. LLVM is in a plug-in, which the first use loads.
#pragma once

#include <chrono>
#include <memory>
#include <span>

#include "jit/program.h"

namespace swathe::jit {

/// Bitcode for one target, with more kernels than those of src/kernel. It must stay where it is for
/// the life of the process, since the code cache knows it by its address.
using Library = std::string_view;

/// The code is freed with its last owner. Any number of threads may run it at once.
class HostCode {
 public:
  virtual ~HostCode() = default;

  /// UBSan would look for a signature before the code, where there may be no page.
  [[clang::no_sanitize("function")]] uint64_t run(const void* const* arguments) const {
    return entry(arguments);
  }

  uint64_t (*entry)(const void* const*) = nullptr;
  size_t bytes = 0;
  std::chrono::nanoseconds compile_time{};
};

using HostCodePtr = std::shared_ptr<const HostCode>;

/// From the process's code cache, which is bounded, or else compiled at once and added to
/// it. A library may call the C library, but nothing else that it does not define.
HostCodePtr compile_for_host(const Program& program, std::span<const Library> libraries = {});

/// Null unless the cache has it.
HostCodePtr find_code(const Program& program);

/// Records that having this code would have saved `saving`. True once the savings that were missed
/// add up to more than compiling it is likely to take.
bool has_earned_compiling(const Program& program, std::chrono::nanoseconds saving);

/// The optimized IR that compile_for_host() makes its code from.
std::string host_ir(const Program& program, std::span<const Library> libraries = {});

/// The name of the one kernel in the PTX. Its parameter is the array of arguments itself.
inline constexpr const char* kEntryName = "pipeline";

/// For an architecture such as "sm_80". Not cached. Throws kNotSupported for an operation that the
/// GPU cannot do exactly as the host does.
std::string compile_to_ptx(const Program& program, std::string_view architecture,
                           std::span<const Library> libraries = {});

}  // namespace swathe::jit
