// A program as PTX, for an NVIDIA GPU.
#pragma once

#include "jit/program.h"

namespace swathe::jit {

inline constexpr const char* kGpuArchitecture = "sm_90";

/// `(void* const* arguments, uint32_t begin, uint32_t end, uint64_t* outcomes)`. Each thread of a
/// one-dimensional grid is a lane, and writes its outcome: 0, or `row << 8 | fault`.
inline constexpr const char* kGpuEntryName = "pipeline_kernel";

/// Throws kNotSupported, with the reason, if the program needs something that the GPU lacks.
std::string emit_ptx(const Program& program);

}  // namespace swathe::jit
