// Turns a program into LLVM IR, in the same way for every target.
#pragma once

#include <memory>

#include "jit/bitcode.h"
#include "jit/program.h"

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
}  // namespace llvm

namespace swathe::jit {

/// `uint64_t (void* const* arguments, uint32_t begin, uint32_t end, uint32_t lanes, uint32_t lane)`
/// runs rows `begin + lane`, `begin + lane + lanes` and so on. It returns 0, or for the first row
/// that faults, `row << 8 | fault`.
inline constexpr const char* kPipelineName = "pipeline";

/// A module with that function, and with the kernels that it calls, which are internal.
std::unique_ptr<llvm::Module> generate(const Program& program, Target target,
                                       llvm::LLVMContext& context);

/// Inlines the kernels, and optimizes for `machine`.
void optimize(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace swathe::jit
