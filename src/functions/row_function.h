// Functions that a kernel's loop cannot serve: those with many arguments, with a list or NULL as
// their result, or with errors that need explaining.
//
// Each is one plain function that reads a Row and writes to a RowResult. It never makes a Value.
#pragma once

#include "functions/registry.h"
#include "functions/text_buffer.h"

namespace swathe {

/// Thrown by the code for one row, which then faults.
struct RowError {
  ErrorCode code;
  std::string reason;
};

/// Throws one if text of this size may not be built.
void check_text_size(size_t size);

/// The arguments of one row.
class Row {
 public:
  Row(std::span<const Vector> columns, std::span<const Type> types, uint32_t index,
      const void* prepared = nullptr)
      : columns_(columns), types_(types), index_(index), prepared_(prepared) {}

  uint32_t index() const { return index_; }
  /// What the function passed to RowFunction::apply_prepared(), or null.
  const void* prepared() const { return prepared_; }

  size_t size() const { return columns_.size(); }
  const Type& type(size_t i) const { return types_[i]; }
  bool is_null(size_t i) const { return columns_[i].is_null(index_); }

  /// T is String, float, double, Int128 for a decimal, or int64_t for what else is an integer.
  template <class T>
  const T& get(size_t i) const {
    return columns_[i].data<T>()[columns_[i].is_constant() ? 0 : index_];
  }
  std::string_view text(size_t i) const { return view_of(get<String>(i)); }
  // For optional arguments.
  std::string_view text_or(size_t i, std::string_view otherwise) const {
    return i < size() ? text(i) : otherwise;
  }
  int64_t integer_or(size_t i, int64_t otherwise) const {
    return i < size() ? get<int64_t>(i) : otherwise;
  }

 private:
  std::span<const Vector> columns_;
  std::span<const Type> types_;
  uint32_t index_;
  const void* prepared_;
};

/// Gathers results. A row adds one value, or any number if its result is a list.
class RowResult {
 public:
  RowResult(const Type& type, uint32_t rows);

  const Type& type() const { return type_; }

  /// For a part of an argument, which is not copied.
  void add_part(std::string_view text) {
    pace_.add();
    add(texts_, String(text.data(), static_cast<uint32_t>(text.size())));
  }
  void add_copy(std::string_view text);
  void add_integer(Int128 x) { add(integers_, x); }
  void add_null();
  /// In a list of lists, makes a list of the values added since the last one.
  void end_inner_list();
  /// Makes the row's whole result NULL.
  void set_null() { row_is_null_ = true; }

  /// Empty, to build text in.
  TextBuffer& scratch() {
    scratch_.clear();
    return scratch_;
  }

  // For RowFunction.
  void end_row();
  Vector finish(std::span<const Vector> arguments) &&;

 private:
  template <class T>
  void add(Array<T>& values, T x) {
    if (count_ == valid_.size()) [[unlikely]]
      resize(2 * count_ + 1);
    values[count_++] = x;
  }
  void resize(size_t size);

  const Type& type_;
  int depth_ = 0;  ///< How many lists are around the values.
  bool is_text_;
  bool row_is_null_ = false;
  uint32_t row_ = 0;
  size_t count_ = 0;  ///< Of the values. Until finish(), their arrays have room for more.
  Array<String> texts_;
  Array<Int128> integers_;
  Array<uint8_t> valid_, row_valid_;
  Array<ListEntry> inner_lists_, lists_;
  TextArena arena_;
  TextBuffer scratch_{check_text_size};
  Pace pace_;
};

struct RowCode {
  enum Nulls : uint8_t {
    kStrict,       ///< The result is NULL exactly when an argument is.
    kMayGiveNull,  ///< It is NULL then, and may be so otherwise.
    kSeesNulls,    ///< The code also runs for NULL arguments.
  };

  void (*run)(const Row&, RowResult&);
  Nulls nulls = kStrict;
  /// Null if any arguments may fail.
  std::function<bool(std::span<const Bounds>)> can_fail;
};

class RowFunction : public ScalarFunction {
 public:
  RowFunction(const FunctionInfo& info, std::vector<Type> parameters, Type result, RowCode code);

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override;
  Fault apply_row(std::span<const Value> arguments, Value& result) const override;
  bool can_fail(std::span<const Bounds> arguments) const override {
    return !code_.can_fail || code_.can_fail(arguments);
  }
  Range result_range(std::span<const Bounds> /*arguments*/) const override {
    return signature().result.range();
  }

  /// What is wrong with arguments that faulted.
  RowError explain(std::span<const Value> arguments) const;

 protected:
  /// The same as apply(), with something that was worked out once for all the rows.
  Vector apply_prepared(std::span<const Vector> arguments, uint32_t size,
                        std::vector<RowFault>& faults, const void* prepared) const;

 private:
  Vector run(std::span<const Vector> arguments, uint32_t size, std::vector<RowFault>& faults,
             RowError& last_error, const void* prepared = nullptr) const;

  RowCode code_;
};

/// Adds an overload for the first `required` parameters, and one for each that follows.
template <class Function = RowFunction>
void add_row_function(Registry& registry, const FunctionInfo& info,
                      const std::vector<Type>& parameters, size_t required, const Type& result,
                      const RowCode& code, auto... more) {
  for (size_t count = required; count <= parameters.size(); ++count) {
    registry.add(info, std::make_shared<const Function>(
                           info, std::vector(parameters.begin(), parameters.begin() + count),
                           result, code, more...));
  }
}

inline bool never_fails(std::span<const Bounds> /*arguments*/) { return false; }

}  // namespace swathe
