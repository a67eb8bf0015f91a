#include "functions/row_function.h"

#include "vector/concatenate.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

std::vector<Vector> as_constants(std::span<const Value> values) {
  std::vector<Vector> constants;
  for (const Value& value : values) constants.push_back(Vector::constant(value, 1));
  return constants;
}

/// The form that Row reads.
Vector readable(const Vector& argument, const Type& type) {
  if (type.is_integer_backed())
    return with_width(argument,
                      type.id() == TypeId::kDecimal ? Physical::kInt128 : Physical::kInt64);
  return argument.is_dictionary() ? flatten(argument) : argument;
}

/// The entry for what lies between the end of the last of `lists` and `end`.
ListEntry next_entry(std::span<const ListEntry> lists, size_t end) {
  const uint32_t offset = lists.empty() ? 0 : lists.back().offset + lists.back().size;
  return {offset, checked_row_count(end) - offset};
}

/// The most bytes that the text of one row has.
size_t longest_row(std::span<const Vector> columns, uint32_t size) {
  size_t bytes = 0;
  for (const Vector& column : columns) {
    if (column.slot_physical() != Physical::kString) continue;
    uint32_t longest = 0;
    for (const String& text : std::span(column.data<String>(), column.is_constant() ? 1 : size))
      longest = std::max(longest, text.size());
    bytes += longest;
  }
  return bytes;
}

void set_nulls(Vector& vector, const Array<uint8_t>& valid) {
  if (count_set(valid) < valid.size()) vector.set_validity(valid.memory());
}

}  // namespace

void check_text_size(size_t size) {
  if (size > kMaxTextSize)
    throw RowError{ErrorCode::kLimitExceeded, "the result would be too long"};
}

RowResult::RowResult(const Type& type, uint32_t rows)
    : type_(type), valid_(rows, 1), row_valid_(rows) {
  const Type* element = &type;
  for (; element->id() == TypeId::kList; ++depth_) element = &element->fields()[0].type;
  is_text_ = !element->is_integer_backed();
  texts_ = Array<String>(is_text_ ? rows : 0);
  integers_ = Array<Int128>(is_text_ ? 0 : rows);
  lists_ = Array<ListEntry>(depth_ > 0 ? rows : 0);
}

void RowResult::resize(size_t size) {
  is_text_ ? texts_.resize(size) : integers_.resize(size);
  valid_.resize(size, 1);
}

void RowResult::add_copy(std::string_view text) {
  check_text_size(text.size());
  add(texts_, arena_.copy(text));
}

void RowResult::add_null() {
  is_text_ ? add_part({}) : add_integer(0);
  valid_[count_ - 1] = 0;
}

void RowResult::end_inner_list() {
  inner_lists_.resize(inner_lists_.size() + 1, next_entry(inner_lists_, count_));
}

void RowResult::end_row() {
  if (depth_ > 0) {
    const size_t end = depth_ == 1 ? count_ : inner_lists_.size();
    lists_[row_] = next_entry({lists_.data(), row_}, end);
    row_valid_[row_] = !row_is_null_;
  } else if (row_is_null_) {
    add_null();
  }
  row_is_null_ = false;
  ++row_;
}

Vector RowResult::finish(std::span<const Vector> arguments) && {
  resize(count_);
  Vector values = is_text_ ? Vector::view(texts_) : Vector::view(integers_);
  if (is_text_) {
    values.set_heap(heap_for(arena_, arguments));
  } else {
    values.set_range(integers_.empty() ? Range{0, 0} : measure_range(values));
    values = with_width(values, narrowest(values.range()));
  }
  set_nulls(values, valid_);
  if (depth_ == 0) return values;
  Vector lists = Vector::list(lists_, depth_ == 1 ? values : Vector::list(inner_lists_, values));
  set_nulls(lists, row_valid_);
  return lists;
}

RowFunction::RowFunction(const FunctionInfo& info, std::vector<Type> parameters, Type result,
                         RowCode code)
    : ScalarFunction({.name = info.name,
                      .parameters = std::move(parameters),
                      .result = std::move(result),
                      .strict = code.nulls != RowCode::kSeesNulls,

                      .cost = 2 * kLibraryCost,
                      .makes_nulls = code.nulls == RowCode::kMayGiveNull}),
      code_(std::move(code)) {}

Vector RowFunction::run(std::span<const Vector> arguments, uint32_t size,
                        std::vector<RowFault>& faults, RowError& last_error,
                        const void* prepared) const {
  const std::vector<Type>& types = signature().parameters;
  std::vector<Vector> columns;
  std::vector<const Vector*> nullable;
  for (const Vector& argument : arguments) {
    columns.push_back(readable(argument, types[columns.size()]));
    if (argument.validity() && code_.nulls != RowCode::kSeesNulls) nullable.push_back(&argument);
  }
  RowResult result(signature().result, size);
  Pace pace;
  const size_t work_per_row = 1 + longest_row(columns, size) / 4;
  for (uint32_t i = 0; i < size; ++i) {
    pace.add(work_per_row);
    try {
      if (std::ranges::any_of(nullable, [i](const Vector* x) { return x->is_null(i); })) {
        result.set_null();
      } else {
        code_.run(Row(columns, types, i, prepared), result);
      }
    } catch (RowError& error) {
      last_error = std::move(error);
      faults.push_back({i, Fault::kInvalidArgument});
      result.set_null();
    }
    result.end_row();
  }
  return std::move(result).finish(arguments);
}

Vector RowFunction::apply(std::span<const Vector> arguments, uint32_t size,
                          std::vector<RowFault>& faults) const {
  return apply_prepared(arguments, size, faults, nullptr);
}

Vector RowFunction::apply_prepared(std::span<const Vector> arguments, uint32_t size,
                                   std::vector<RowFault>& faults, const void* prepared) const {
  RowError unread;
  return run(arguments, size, faults, unread, prepared);
}

Fault RowFunction::apply_row(std::span<const Value> arguments, Value& result) const {
  std::vector<RowFault> faults;
  RowError unread;
  result = run(as_constants(arguments), 1, faults, unread).value(signature().result, 0);
  return faults.empty() ? Fault::kNone : faults[0].fault;
}

RowError RowFunction::explain(std::span<const Value> arguments) const {
  std::vector<RowFault> faults;
  RowError error{ErrorCode::kInvalidArgument, "invalid argument"};
  run(as_constants(arguments), 1, faults, error);
  return error;
}

}  // namespace swathe
