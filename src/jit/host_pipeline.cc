#include "jit/host_pipeline.h"

#include <fmt/format.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/TargetSelect.h>

#include "jit/generator.h"
#include "jit/llvm_error.h"

namespace swathe::jit {
namespace {

/// Links objects into the process. It is never destroyed, since pipelines may outlive main().
llvm::orc::LLJIT& linker() {
  static llvm::orc::LLJIT* const instance = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    return checked(llvm::orc::LLJITBuilder()
                       .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                       .create())
        .release();
  }();
  return *instance;
}

/// A target machine serves one thread, so each compilation makes its own.
std::unique_ptr<llvm::MemoryBuffer> compile(const Program& program, std::string* ir) {
  const auto machine = checked(checked(llvm::orc::JITTargetMachineBuilder::detectHost())
                                   .setRelocationModel(llvm::Reloc::PIC_)
                                   .createTargetMachine());
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = generate(program, Target::kHost, context);
  optimize(*module, *machine);
  if (ir) llvm::raw_string_ostream(*ir) << *module;
  return checked(llvm::orc::SimpleCompiler(*machine)(*module));
}

}  // namespace

/// One pipeline's symbols and code.
class HostPipeline::Library {
 public:
  Library() : dylib(checked(linker().createJITDylib(fmt::format("{}", fmt::ptr(this))))) {}
  Library(const Library&) = delete;
  ~Library() { llvm::consumeError(linker().getExecutionSession().removeJITDylib(dylib)); }

  llvm::orc::JITDylib& dylib;
};

HostPipeline::HostPipeline(const Program& program, std::string* ir)
    : library_(std::make_unique<Library>()) {
  check(linker().addObjectFile(library_->dylib, compile(program, ir)));
  entry_ = checked(linker().lookup(library_->dylib, kPipelineName)).toPtr<decltype(entry_)>();
}

HostPipeline::~HostPipeline() = default;

std::optional<RowFault> HostPipeline::run(std::span<const void* const> arguments, uint32_t begin,
                                          uint32_t end, uint32_t lanes, uint32_t lane) const {
  const uint64_t outcome = entry_(arguments.data(), begin, end, lanes, lane);
  if (outcome == 0) return std::nullopt;
  return RowFault{static_cast<uint32_t>(outcome >> 8), static_cast<Fault>(outcome & 0xff)};
}

}  // namespace swathe::jit
