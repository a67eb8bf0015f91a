// Functions that look at NULLs, which kernels never see.
#include "functions/coercion.h"
#include "functions/registry.h"
#include "kernel/fold.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// One byte for each row, even if none is NULL. Lives as long as the result.
Owner validity_bytes(const Vector& vector, uint32_t size) {
  if (vector.validity() && !vector.is_constant()) return vector.validity_memory();
  return Array<uint8_t>(size, size == 0 || !vector.is_null(0)).memory();
}

const uint8_t* bytes_of(const Owner& owner) { return static_cast<const uint8_t*>(owner.get()); }

class IsNull final : public TotalFunction {
 public:
  static constexpr FunctionInfo kInfo[] = {
      {"is_null", "Tests for NULL.", "NULL IS NULL", "true"},
      {"is_not_null", "The opposite.", "0 IS NOT NULL", "true"}};

  IsNull(const Type& type, bool negated)
      : TotalFunction({.name = kInfo[negated].name,
                       .parameters = {type},
                       .result = TypeId::kBoolean,
                       .strict = false}),
        negated_(negated) {}

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& /*faults*/) const override {
    const Vector& x = arguments[0];
    if (!x.validity() || x.is_constant())
      return Vector::constant(Value::boolean(x.is_null(0) != negated_), size);
    const Array<uint8_t> result(size);
    vectorized([valid = x.validity(), flip = uint8_t{!negated_}, to = result.data(), size] {
      for (size_t i = 0; i < size; ++i) to[i] = valid[i] ^ flip;
    });
    return Vector::booleans(result);
  }

  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    result = Value::boolean(arguments[0].is_null() != negated_);
    return Fault::kNone;
  }

 private:
  bool negated_;
};

class IsDistinct final : public TotalFunction {
 public:
  static constexpr FunctionInfo kInfo[] = {
      {"is_distinct_from", "Like `<>`, with NULL as an ordinary value.", "1 IS DISTINCT FROM NULL",
       "true"},
      {"is_not_distinct_from", "Like `=`, with NULL as an ordinary value.",
       "NULL IS NOT DISTINCT FROM NULL", "true"}};

  IsDistinct(FunctionPtr equal, bool negated)
      : TotalFunction({.name = kInfo[negated].name,
                       .parameters = equal->signature().parameters,
                       .result = TypeId::kBoolean,
                       .strict = false,
                       .cost = equal->signature().cost + 1}),
        equal_(std::move(equal)),
        negated_(negated) {}

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    const Array<uint8_t> result = true_mask(equal_->apply(arguments, size, faults));
    const Owner left = validity_bytes(arguments[0], size),
                right = validity_bytes(arguments[1], size);
    vectorized([a = bytes_of(left), b = bytes_of(right), flip = uint8_t{!negated_},
                to = result.data(), size] {
      for (size_t i = 0; i < size; ++i) to[i] = (to[i] | ((a[i] | b[i]) ^ 1)) ^ flip;
    });
    return Vector::booleans(result);
  }

  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    result = Value::boolean((compare(arguments[0], arguments[1]) == 0) == negated_);
    return Fault::kNone;
  }

 private:
  FunctionPtr equal_;
  bool negated_;
};

class Extreme final : public TotalFunction {
 public:
  static constexpr FunctionInfo kInfo[] = {
      {"least", "The least argument that is not NULL.", "least(3, NULL, 2)", "2"},
      {"greatest", "The greatest argument that is not NULL.", "greatest(3, NULL, 2)", "3"}};

  Extreme(const Type& type, size_t count, bool greatest)
      : TotalFunction({.name = kInfo[greatest].name,
                       .parameters = std::vector(count, type),
                       .result = type,
                       .strict = false,
                       .cost = 2 * static_cast<int>(count)}),
        greatest_(greatest) {}

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    const Type& type = signature().result;
    if (type.is_nested()) return apply_by_rows(*this, arguments, size, faults);
    Range range = Range::none();
    for (const Vector& argument : arguments) range = range.unite(argument.range());
    const Physical physical = type.is_integer_backed() ? narrowest(range) : physical_for(type);
    Vector best = Vector::allocate(physical, size);
    const Array<uint8_t> seen(size, 0);
    for (const Vector& argument : arguments) {
      const Vector next = flatten(is_integer(physical) ? with_width(argument, physical) : argument);
      dispatch_scalar(physical, [&]<class T>() {
        if (&argument == arguments.data())
          std::copy_n(next.data<T>(), size, best.mutable_data<T>());
        (greatest_ ? take_in<MaxFold, T> : take_in<MinFold, T>)(next, best.mutable_data<T>(),
                                                                seen.data());
      });
    }
    Arena arena;
    best.set_heap(heap_for(arena, arguments));
    best.set_range(range);
    if (count_set(seen) < size) best.set_validity(seen.memory());
    return best;
  }

  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    result = Value::null(signature().result);
    for (const Value& x : arguments) {
      if (x.is_null()) continue;
      if (result.is_null() || (greatest_ ? compare(x, result) > 0 : compare(x, result) < 0))
        result = x;
    }
    return Fault::kNone;
  }

  /// Any argument can be the result, since the others may be NULL.
  Range result_range(std::span<const Bounds> arguments) const override {
    Range range = Range::none();
    for (const Bounds& argument : arguments) range = range.unite(argument.range);
    return range.intersect(signature().result.range());
  }

 private:
  template <class Fold, class T>
  static void take_in(const Vector& next, T* __restrict best, uint8_t* __restrict seen) {
    const T* values = next.data<T>();
    const Owner validity = validity_bytes(next, next.size());
    const uint8_t* valid = bytes_of(validity);
    for (size_t i = 0, size = next.size(); i < size; ++i) {
      const T before = best[i], x = values[i];
      T state = seen[i] ? before : x;
      Fold::update(state, x);
      best[i] = valid[i] ? state : before;
      seen[i] |= valid[i];
    }
  }

  bool greatest_;
};

class CountNulls final : public TotalFunction {
 public:
  static constexpr FunctionInfo kInfo[] = {
      {"num_nulls", "How many arguments are NULL.", "num_nulls(1, NULL, 'a')", "1"},
      {"num_nonnulls", "How many are not.", "num_nonnulls(1, NULL, 'a')", "2"}};

  CountNulls(std::span<const Type> types, bool negated)
      : TotalFunction({.name = kInfo[negated].name,
                       .parameters = {types.begin(), types.end()},
                       .result = TypeId::kInteger,
                       .strict = false,
                       .cost = static_cast<int>(types.size())}),
        negated_(negated) {}

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& /*faults*/) const override {
    const Array<int32_t> counts(size, 0);
    for (const Vector& argument : arguments) {
      const Owner validity = validity_bytes(argument, size);
      const uint8_t* valid = bytes_of(validity);
      for (size_t i = 0; i < size; ++i) counts[i] += valid[i] == uint8_t{negated_};
    }
    Vector result = Vector::view(counts);
    result.set_range({0, arguments.size()});
    return result;
  }

  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    const auto counts = [&](const Value& x) { return x.is_null() != negated_; };
    result = Value::integer(TypeId::kInteger, std::ranges::count_if(arguments, counts));
    return Fault::kNone;
  }

 private:
  bool negated_;
};

/// The value of a scalar subquery, from one of its values and the number of its rows.
class SingleValue final : public ScalarFunction {
 public:
  static constexpr FunctionInfo kInfo{
      .name = "single_value",
      .summary = "The first argument, or the error of a scalar subquery if the second is above 1.",
      .example = "single_value(7, 1)",
      .result = "7"};

  explicit SingleValue(const Type& type)
      : ScalarFunction({.name = kInfo.name,
                        .parameters = {type, TypeId::kBigInt},
                        .result = type,
                        .strict = false}) {}

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    if (arguments[1].range().max <= 1) return arguments[0];
    const Vector counts = flatten(with_width(arguments[1], Physical::kInt64));
    const Array<uint8_t> single(size);
    const size_t before = faults.size();
    for (uint32_t i = 0; i < size; ++i) {
      single[i] = counts.is_null(i) || counts.data<int64_t>()[i] <= 1;
      if (!single[i]) faults.push_back({i, Fault::kMoreThanOneRow});
    }
    if (faults.size() == before) return arguments[0];
    Vector result = flatten(arguments[0]);
    result.set_validity(both_valid(result.validity_memory(), single.memory(), size));
    return result;
  }

  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    const bool several = !arguments[1].is_null() && arguments[1].as_integer() > 1;
    result = several ? Value::null(signature().result) : arguments[0];
    return fault_if(several, Fault::kMoreThanOneRow);
  }

  bool can_fail(std::span<const Bounds> arguments) const override {
    return arguments[1].range.max > 1;
  }
  Range result_range(std::span<const Bounds> arguments) const override {
    return arguments[0].range.intersect(signature().result.range());
  }
};

}  // namespace

void add_null_handling(Registry& registry) {
  for (const bool negated : {false, true}) {
    registry.add(IsNull::kInfo[negated], [negated](const Call& call) {
      return call.size() == 1 ? std::make_shared<IsNull>(call.types[0], negated) : nullptr;
    });
  }
  for (const bool negated : {false, true}) {
    registry.add(IsDistinct::kInfo[negated], [negated](const Call& call) {
      FunctionPtr equal = Registry::instance().find("eq", call);
      return equal ? std::make_shared<IsDistinct>(std::move(equal), negated) : nullptr;
    });
  }
  for (const bool greatest : {false, true}) {
    registry.add(Extreme::kInfo[greatest], [greatest](const Call& call) {
      const std::optional<Type> type = common_type_of(call.types);
      return type && call.size() > 0 ? std::make_shared<Extreme>(*type, call.size(), greatest)
                                     : nullptr;
    });
  }
  for (const bool negated : {false, true}) {
    registry.add(CountNulls::kInfo[negated], [negated](const Call& call) {
      return call.size() > 0 ? std::make_shared<CountNulls>(call.types, negated) : nullptr;
    });
  }
  registry.add(SingleValue::kInfo, [](const Call& call) {
    return call.size() == 2 && call.types[1].is_integer()
               ? std::make_shared<SingleValue>(call.types[0])
               : nullptr;
  });
}

}  // namespace swathe
