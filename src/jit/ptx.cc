// LLVM's NVPTX back end aborts the process on some operations, and silently weakens others. So the
// optimized IR is checked against a list of what is known to work before the back end sees it.
#include "jit/ptx.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "base/error.h"
#include "jit/generator.h"

namespace swathe::jit {
namespace {

std::unique_ptr<llvm::TargetMachine> make_machine(const std::string& triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  SWATHE_CHECK(target != nullptr);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, kGpuArchitecture, "+ptx83", options, std::nullopt));
}

void add_entry(llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  llvm::IRBuilder<> code(context);
  auto* entry = llvm::Function::Create(
      llvm::FunctionType::get(
          code.getVoidTy(),
          {code.getPtrTy(), code.getInt32Ty(), code.getInt32Ty(), code.getPtrTy()}, false),
      llvm::Function::ExternalLinkage, kGpuEntryName, module);
  module.getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(llvm::MDNode::get(
          context, {llvm::ValueAsMetadata::get(entry), llvm::MDString::get(context, "kernel"),
                    llvm::ValueAsMetadata::get(code.getInt32(1))}));
  code.SetInsertPoint(llvm::BasicBlock::Create(context, "entry", entry));
  const auto special = [&](llvm::Intrinsic::ID id) { return code.CreateIntrinsic(id, {}, {}); };
  llvm::Value* threads = special(llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x);
  llvm::Value* lanes =
      code.CreateMul(special(llvm::Intrinsic::nvvm_read_ptx_sreg_nctaid_x), threads);
  llvm::Value* first =
      code.CreateMul(special(llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x), threads);
  llvm::Value* lane = code.CreateAdd(first, special(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x));

  llvm::Function* pipeline = module.getFunction(kPipelineName);
  pipeline->setLinkage(llvm::Function::InternalLinkage);
  pipeline->addFnAttr(llvm::Attribute::AlwaysInline);
  llvm::Value* outcome = code.CreateCall(
      pipeline, {entry->getArg(0), entry->getArg(1), entry->getArg(2), lanes, lane});
  code.CreateStore(outcome, code.CreateGEP(code.getInt64Ty(), entry->getArg(3), lane));
  code.CreateRetVoid();
}

bool is_allowed(const llvm::Function& callee) {
  constexpr std::string_view kIntrinsics =
      " abs smin smax umin umax scmp ucmp bswap ctlz cttz ctpop fshl fshr"
      " sadd.with.overflow ssub.with.overflow smul.with.overflow usub.sat"
      " fabs sqrt floor ceil trunc rint is.fpclass"
      " memcpy memmove memset assume lifetime.start lifetime.end ";
  if (callee.getIntrinsicID() == llvm::Intrinsic::not_intrinsic) return false;
  llvm::StringRef name = llvm::Intrinsic::getBaseName(callee.getIntrinsicID());
  name.consume_front("llvm.");
  return callee.isTargetIntrinsic() || kIntrinsics.find(" " + name.str() + " ") != kIntrinsics.npos;
}

/// What makes an instruction unsafe for the back end, or "".
std::string objection_to(const llvm::Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    const llvm::Function* callee = call->getCalledFunction();
    if (!callee) return "an indirect call";
    return is_allowed(*callee) ? "" : callee->getName().str();
  }
  if (instruction.isAtomic() || instruction.getOpcode() == llvm::Instruction::FRem)
    return instruction.getOpcodeName();
  if (llvm::isa<llvm::SIToFPInst, llvm::UIToFPInst, llvm::FPToSIInst, llvm::FPToUIInst>(
          instruction) &&
      (instruction.getType()->isIntegerTy(128) ||
       instruction.getOperand(0)->getType()->isIntegerTy(128))) {
    return "a conversion between 128-bit integers and floating point";
  }
  return "";
}

void check_operations(const llvm::Function& function) {
  for (const llvm::BasicBlock& block : function) {
    for (const llvm::Instruction& instruction : block) {
      const std::string objection = objection_to(instruction);
      if (!objection.empty())
        throw SqlError(ErrorCode::kNotSupported, "the GPU cannot run {}", objection);
    }
  }
}

}  // namespace

std::string emit_ptx(const Program& program) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = generate(program, Target::kNvptx, context);
  const std::unique_ptr<llvm::TargetMachine> machine = make_machine(module->getTargetTriple());
  add_entry(*module);
  optimize(*module, *machine);
  check_operations(*module->getFunction(kGpuEntryName));

  llvm::SmallString<0> ptx;
  llvm::raw_svector_ostream stream(ptx);
  llvm::legacy::PassManager passes;
  SWATHE_CHECK(
      !machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::AssemblyFile));
  passes.run(*module);
  return std::string(ptx);
}

}  // namespace swathe::jit
