// A register is the address of a value: an element of a column, or a stack slot that the optimizer
// turns into a machine register. Steps nest, so a filter or the end of the program goes on to the
// next match of the innermost probe, or else to the next row.
#include "jit/generator.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include "jit/llvm_error.h"
#include "kernel/join_table.h"

namespace swathe::jit {
namespace {

/// Function bodies are read only when they are asked for.
std::unique_ptr<llvm::Module> open_kernels(Target target, llvm::LLVMContext& context) {
  return checked(llvm::getLazyBitcodeModule({kernel_bitcode(target), "kernels"}, context));
}

uint32_t width_at(const llvm::Function& kernel, size_t parameter) {
  return kernel.getParamDereferenceableBytes(parameter);
}
uint32_t output_width(const llvm::Function& kernel) {
  return width_at(kernel, kernel.arg_size() - 1);
}

struct Place {
  llvm::Value* address = nullptr;
  uint32_t width = 0;
};

class Generator {
 public:
  explicit Generator(llvm::Module& module)
      : module_(module), code_(module.getContext()), entry_(module.getContext()) {
    llvm::Type* number = code_.getInt32Ty();
    function_ = llvm::Function::Create(
        llvm::FunctionType::get(code_.getInt64Ty(),
                                {code_.getPtrTy(), number, number, number, number}, false),
        llvm::Function::ExternalLinkage, kPipelineName, module);
    function_->setDoesNotThrow();
    entry_.SetInsertPoint(block("entry"));
  }

  void emit(const Program& program) {
    llvm::BasicBlock* scan = emit_scan();
    for (const Step& step : program.steps()) registers_.push_back(emit(step));
    code_.CreateBr(next_);
    entry_.CreateBr(scan);
    SWATHE_CHECK(!llvm::verifyFunction(*function_));
  }

 private:
  llvm::BasicBlock* block(const char* name) {
    return llvm::BasicBlock::Create(module_.getContext(), name, function_);
  }

  /// One of the function's 32-bit parameters, in 64 bits so that sums cannot wrap.
  llvm::Value* number(unsigned position) {
    return entry_.CreateZExt(function_->getArg(position), entry_.getInt64Ty());
  }

  llvm::Value* argument(Argument position) {
    return entry_.CreateLoad(
        entry_.getPtrTy(),
        entry_.CreateConstGEP1_32(entry_.getPtrTy(), function_->getArg(0), position));
  }

  Place slot(uint32_t width) {
    llvm::AllocaInst* address =
        entry_.CreateAlloca(llvm::ArrayType::get(entry_.getInt8Ty(), width));
    address->setAlignment(llvm::Align(16));
    return {address, width};
  }

  Place element(Argument array, uint32_t width, llvm::Value* index) {
    return {code_.CreateInBoundsGEP(llvm::ArrayType::get(code_.getInt8Ty(), width), argument(array),
                                    index),
            width};
  }

  /// A value that is not negative, as an index.
  llvm::Value* read(const Place& place) {
    return code_.CreateZExtOrTrunc(
        code_.CreateLoad(code_.getIntNTy(8 * place.width), place.address), code_.getInt64Ty());
  }

  /// Carries on in a new block if `condition` holds.
  void proceed_if(llvm::Value* condition, llvm::BasicBlock* otherwise) {
    llvm::BasicBlock* then = block("then");
    code_.CreateCondBr(condition, then, otherwise);
    code_.SetInsertPoint(then);
  }

  llvm::BasicBlock* emit_scan() {
    llvm::BasicBlock *scan = block("scan"), *done = block("done");
    llvm::IRBuilder<>(done).CreateRet(code_.getInt64(0));
    lanes_ = number(3), lane_ = number(4);
    code_.SetInsertPoint(scan);
    row_ = code_.CreatePHI(code_.getInt64Ty(), 2, "row");
    row_->addIncoming(entry_.CreateAdd(number(1), lane_), entry_.GetInsertBlock());
    llvm::IRBuilder<> step(next_ = block("next_row"));
    row_->addIncoming(step.CreateNUWAdd(row_, lanes_), next_);
    step.CreateBr(scan);
    proceed_if(code_.CreateICmpULT(row_, number(2)), done);
    return scan;
  }

  llvm::Function& kernel(const std::string& name) {
    llvm::Function* found = module_.getFunction(name);
    if (!found) throw SqlError(ErrorCode::kNotSupported, "generated code cannot call {}", name);
    check(found->materialize());
    return *found;
  }

  void emit_call(llvm::Function& callee, std::vector<Place> places, const Place& output) {
    places.push_back(output);
    SWATHE_CHECK(places.size() == callee.arg_size());
    std::vector<llvm::Value*> addresses;
    for (const Place& place : places) {
      SWATHE_CHECK(place.width == width_at(callee, addresses.size()));
      addresses.push_back(place.address);
    }
    llvm::Value* fault = code_.CreateCall(&callee, addresses);
    llvm::IRBuilder<> report(block("fault"));
    report.CreateRet(
        report.CreateOr(report.CreateShl(row_, 8), report.CreateZExt(fault, report.getInt64Ty())));
    proceed_if(code_.CreateIsNull(fault), report.GetInsertBlock());
  }

  Place emit_probe(const Place& table, const Place& hash) {
    const Place match = slot(sizeof kNoRow);
    emit_call(kernel("first_in_chain"), {table, hash}, match);
    llvm::BasicBlock *chain = block("chain"), *next_match = block("next_match");
    code_.CreateBr(chain);
    code_.SetInsertPoint(next_match);
    emit_call(kernel("next_in_chain"), {table, match}, match);
    code_.CreateBr(chain);
    code_.SetInsertPoint(chain);
    proceed_if(code_.CreateICmpNE(read(match), code_.getInt64(kNoRow)),
               std::exchange(next_, next_match));
    return match;
  }

  Place emit(const Step& step) {
    std::vector<Place> in;
    for (const Register input : step.inputs) in.push_back(registers_.at(input));
    Place result;
    switch (step.kind) {
      case Step::Kind::kRow: code_.CreateStore(row_, (result = slot(8)).address); break;
      case Step::Kind::kParameter: return copy_in(step.argument, step.width);
      case Step::Kind::kLoad: return element(step.argument, step.width, read(in[0]));
      case Step::Kind::kCall:
        result = slot(output_width(kernel(step.kernel)));
        emit_call(kernel(step.kernel), in, result);
        break;
      case Step::Kind::kFilter: proceed_if(code_.CreateIsNotNull(read(in[0])), next_); break;
      case Step::Kind::kProbe:
        return emit_probe(copy_in(step.argument, sizeof(TaggedTable)), in[0]);
      case Step::Kind::kFold: {
        llvm::Value* index = code_.CreateAdd(code_.CreateMul(read(in[0]), lanes_), lane_);
        emit_call(kernel(step.kernel), {in[1]},
                  element(step.argument, output_width(kernel(step.kernel)), index));
        break;
      }
      case Step::Kind::kStore:
        code_.CreateMemCpy(element(step.argument, in[0].width, row_).address, {}, in[0].address, {},
                           in[0].width);
    }
    return result;
  }

  /// Reads a value once, before the loop, where no store can be thought to change it.
  Place copy_in(Argument address, uint32_t width) {
    const Place copy = slot(width);
    entry_.CreateMemCpy(copy.address, {}, argument(address), {}, width);
    return copy;
  }

  llvm::Module& module_;
  llvm::Function* function_;
  llvm::IRBuilder<> code_, entry_;
  llvm::PHINode* row_ = nullptr;
  llvm::Value *lanes_ = nullptr, *lane_ = nullptr;
  llvm::BasicBlock* next_ = nullptr;
  std::vector<Place> registers_;
};

/// Kernels inline all that they use, so those that were never read can go.
void keep_called_kernels(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isMaterializable() && function.use_empty()) function.deleteBody();
  }
  check(module.materializeAll());
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.getName() == kPipelineName) continue;
    function.setLinkage(llvm::Function::InternalLinkage);
    function.addFnAttr(llvm::Attribute::AlwaysInline);
    for (const char* name : {"target-cpu", "target-features", "tune-cpu"})
      function.removeFnAttr(name);
  }
}

}  // namespace

std::unique_ptr<llvm::Module> generate(const Program& program, Target target,
                                       llvm::LLVMContext& context) {
  std::unique_ptr<llvm::Module> module = open_kernels(target, context);
  Generator(*module).emit(program);
  keep_called_kernels(*module);
  return module;
}

std::vector<KernelShape> exported_kernels() {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = open_kernels(Target::kHost, context);
  std::vector<KernelShape> shapes;
  for (const llvm::Function& function : *module) {
    if (!function.isMaterializable() || !function.hasExternalLinkage()) continue;
    KernelShape& shape = shapes.emplace_back();
    shape.name = function.getName();
    for (size_t i = 0; i + 1 < function.arg_size(); ++i)
      shape.input_widths.push_back(width_at(function, i));
  }
  return shapes;
}

}  // namespace swathe::jit
