// The comparison operators. Integers compare at the width that they are stored in.
#include "functions/coercion.h"
#include "functions/vector_function.h"
#include "kernel/comparison.h"
#include "vector/compare.h"

namespace swathe {
namespace {

/// The ranges settle a comparison if it comes out the same for every order that they allow.
template <class Op>
Outcome comparison_outcome(std::span<const Bounds> in) {
  const Range &a = in[0].range, &b = in[1].range;
  Range results = Range::none();
  const auto consider = [&](bool possible, int order) {
    bool result;
    Op::apply(order, 0, result);
    if (possible) results = results.unite({result, result});
  };
  consider(a.min < b.max, -1);
  consider(!a.intersect(b).empty(), 0);
  consider(a.max > b.min, 1);
  return {results};
}

template <class Op>
Kernel comparison_kernel(const Type& type) {
  switch (physical_for(type)) {
    case Physical::kFloat: return {{kSimdLoop<Op, bool(float, float)>}};
    case Physical::kDouble: return {{kSimdLoop<Op, bool(double, double)>}};
    case Physical::kString:
      if constexpr (std::is_same_v<Op, Equal> || std::is_same_v<Op, NotEqual>) {
        return {{kSimdLoop<Op, bool(String, String)>}};
      } else {
        return {{kLoop<Op, bool(String, String)>}};
      }
    case Physical::kInterval: return {{kLoop<Op, bool(Interval, Interval)>}};
    default:
      return {{kSimdLoop<Op, bool(int8_t, int8_t)>, kSimdLoop<Op, bool(int16_t, int16_t)>,
               kSimdLoop<Op, bool(int32_t, int32_t)>, kSimdLoop<Op, bool(int64_t, int64_t)>,
               kLoop<Op, bool(Int128, Int128)>},
              comparison_outcome<Op>};
  }
}

/// Whether a comparison holds for two values in that order, which is compared with 0.
using OrderTest = void (*)(const int&, const int&, bool&);

/// Lists and structs compare part by part, with NULL parts equal to each other and last.
Vector compare_nested(VectorCall& call, OrderTest test) {
  const RowComparator order(call[0], call[1]);
  return compute_rows(call, [&](uint32_t row) {
    bool holds;
    test(order(row, row), 0, holds);
    return holds;
  });
}

void add_comparison(Registry& registry, const FunctionInfo& info, Kernel (*kernel)(const Type&),
                    OrderTest test) {
  registry.add(info, [&info, kernel, test](const Call& call) -> FunctionPtr {
    std::optional<Type> type =
        call.size() == 2 ? operand_type(call.types[0], call.types[1]) : std::nullopt;
    if (!type) return nullptr;
    if (is_unknown(*type)) type = TypeId::kText;
    if (type->is_nested()) {
      const auto body = [test](VectorCall& c) { return compare_nested(c, test); };
      return make_function(info.name, Definition{{*type, *type}, TypeId::kBoolean, body});
    }
    Signature signature{
        .name = info.name,
        .parameters = {*type, *type},
        .result = TypeId::kBoolean,
        .cost = type->is_integer_backed() || type->is_floating() ? 1 : kDivisionCost};
    return make_function(std::move(signature), kernel(*type));
  });
}

template <class... Ops>
void add_each(Registry& registry) {
  (add_comparison(registry, Ops::kInfo, comparison_kernel<Ops>, Ops::template apply<int>), ...);
}

}  // namespace

void add_comparisons(Registry& registry) {
  registry.begin_topic("Comparisons");
  add_each<Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual>(registry);
  registry.add_simd<Not, bool(int8_t)>(1, [](std::span<const Bounds> in) {
    return Outcome{{1 - in[0].range.max, 1 - in[0].range.min}};
  });
}

}  // namespace swathe
