// A pipeline for the generator: the steps that each row goes through, in order.
//
// A program holds no addresses and no literals. Its columns, parameters, tables and states are
// arguments of each run, so its code can be cached by shape. All logic is in the kernels that it
// names, which are those of kernel/exports.cc.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace swathe::jit {

/// The value that a step made: its position in the program.
using Register = uint32_t;
/// A position in the array of addresses that a run is given.
using Argument = uint32_t;

struct Step {
  enum class Kind : uint8_t { kRow, kParameter, kLoad, kCall, kFilter, kProbe, kFold, kStore };

  Kind kind;
  std::vector<Register> inputs;
  std::string kernel;
  Argument argument = 0;
  uint32_t width = 0;  ///< In bytes.
};

class Program {
 public:
  /// The number of the row being scanned.
  static constexpr Register kRow = 0;

  /// The one value at `address`.
  Register parameter(Argument address, uint32_t width) {
    return add({.kind = Step::Kind::kParameter, .argument = address, .width = width});
  }
  /// An element of `column`: by default that of the scanned row.
  Register load(Argument column, uint32_t width, Register row = kRow) {
    return add({.kind = Step::Kind::kLoad, .inputs = {row}, .argument = column, .width = width});
  }
  /// A fault ends the run.
  Register call(std::string kernel, std::vector<Register> inputs) {
    return add(
        {.kind = Step::Kind::kCall, .inputs = std::move(inputs), .kernel = std::move(kernel)});
  }
  /// Later steps run only if `condition` is true.
  void filter(Register condition) { add({.kind = Step::Kind::kFilter, .inputs = {condition}}); }
  /// Later steps run once for each row of a TaggedTable that may have this hash. Gives that row.
  Register probe(Argument table, Register hash) {
    return add({.kind = Step::Kind::kProbe, .inputs = {hash}, .argument = table});
  }
  /// Updates `states[group * lanes + lane]`. Lanes share no state, so this needs no atomics.
  void fold(std::string kernel, Argument states, Register group, Register value) {
    add({.kind = Step::Kind::kFold,
         .inputs = {group, value},
         .kernel = std::move(kernel),
         .argument = states});
  }
  /// Writes the scanned row's element of `column`.
  void store(Argument column, Register value) {
    add({.kind = Step::Kind::kStore, .inputs = {value}, .argument = column});
  }

  const std::vector<Step>& steps() const { return steps_; }

 private:
  Register add(Step step) {
    steps_.push_back(std::move(step));
    return static_cast<Register>(steps_.size() - 1);
  }

  std::vector<Step> steps_{{Step::Kind::kRow}};
};

struct KernelShape {
  std::string name;
  std::vector<uint32_t> input_widths;
};

/// All the kernels that a program can name.
std::vector<KernelShape> exported_kernels();

}  // namespace swathe::jit
