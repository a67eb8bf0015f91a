#include "optimize/fusion.h"

#include "optimize/predicates.h"

namespace swathe {
namespace {

class Fuser {
 public:
  explicit Fuser(const Facts& facts) : facts_(facts) {}

  PlanPtr fuse(const PlanPtr& first, const PlanPtr& second) {
    std::vector<PlanPtr> inputs = first->inputs();
    const std::vector<PlanPtr> others = second->inputs();
    if (first->node().index() != second->node().index() || inputs.size() != others.size()) {
      return nullptr;
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] = fuse(inputs[i], others[i]);
      if (!inputs[i]) return nullptr;
    }
    const PlanPtr a = with_inputs(first, std::move(inputs));
    const PlanPtr b = map_exprs(second, [&](const ExprPtr& e) { return substitute(e, renamed); });
    if (a->as<Filter>()) return are_same(exprs_of(*a), exprs_of(*b)) ? a : nullptr;
    return std::visit([&]<class T>(const T& node) { return fuse_node(node, *b->as<T>()); },
                      a->node());
  }

  Substitution renamed;

 private:
  template <class Node>
  PlanPtr fuse_node(const Node& /*a*/, const Node& /*b*/) {
    return nullptr;
  }

  PlanPtr fuse_node(const Scan& a, const Scan& b) {
    return a.source == b.source ? unite_columns(a, b, &Scan::source_columns) : nullptr;
  }

  PlanPtr fuse_node(const SharedScan& a, const SharedScan& b) {
    return a.index == b.index ? unite_columns(a, b, &SharedScan::from) : nullptr;
  }

  PlanPtr fuse_node(const Join& a, const Join& b) {
    if (a.kind != b.kind || !are_same(a.conditions, b.conditions) || !are_same(a.test, b.test)) {
      return nullptr;
    }
    if (a.kind == JoinKind::kMark) renamed[b.mark.id] = make_column(a.mark);
    return make_plan<Join>(a);
  }

  PlanPtr fuse_node(const Sort& a, const Sort& b) {
    const auto is_same_key = [&](const SortKey& x, const SortKey& y) {
      return x.column == renamed.at(y.column)->id && x.descending == y.descending &&
             x.nulls_first == y.nulls_first;
    };
    const bool fits = a.top == b.top && std::ranges::equal(a.keys, b.keys, is_same_key);
    return fits ? make_plan<Sort>(a) : nullptr;
  }

  static PlanPtr fuse_node(const Limit& a, const Limit& b) {
    return a.offset == b.offset && a.count == b.count ? make_plan<Limit>(a) : nullptr;
  }

  PlanPtr fuse_node(Project a, const Project& b) {
    const auto is_harmless = [&](const NamedExpr& named) { return can_add(named.expr); };
    return unite(a.exprs, b.exprs, is_harmless) ? make_plan<Project>(std::move(a)) : nullptr;
  }

  PlanPtr fuse_node(Aggregate a, const Aggregate& b) {
    const auto is_harmless = [&](const AggregateCall& call) {
      return call.order.empty() && (!call.filter || can_add(call.filter)) &&
             std::ranges::all_of(call.args, [&](const ExprPtr& arg) { return can_add(arg); }) &&
             !facts_.can_overflow(call, *a.input);
    };
    const bool fits = unite(a.keys, b.keys, [](const NamedExpr&) { return false; }) &&
                      unite(a.calls, b.calls, is_harmless);
    return fits ? make_plan<Aggregate>(std::move(a)) : nullptr;
  }

  /// An init plan may itself wait for one of the two plans.
  bool can_add(const ExprPtr& expr) const {
    return facts_.is_movable(*expr) && !has_kind(*expr, ExprKind::kInitValue);
  }

  template <class Node, class Origin>
  PlanPtr unite_columns(Node a, const Node& b, std::vector<Origin> Node::* origins) {
    std::vector<Origin>& own = a.*origins;
    for (size_t i = 0; i < b.columns.size(); ++i) {
      const size_t position = std::ranges::find(own, (b.*origins)[i]) - own.begin();
      if (position == own.size()) {
        own.push_back((b.*origins)[i]);
        a.columns.push_back(b.columns[i]);
      }
      renamed[b.columns[i].id] = make_column(a.columns[position]);
    }
    return make_plan<Node>(std::move(a));
  }

  /// Adds to `a` what only `b` has. False unless all that only one of them has is harmless.
  template <class Output, class Test>
  bool unite(std::vector<Output>& a, const std::vector<Output>& b, const Test& is_harmless) {
    const auto find = [](const std::vector<Output>& outputs, const Output& wanted) {
      return std::ranges::find_if(outputs, [&](auto& each) { return are_same(each, wanted); });
    };
    for (const Output& output : a) {
      if (find(b, output) == b.end() && !is_harmless(output)) return false;
    }
    for (const Output& output : b) {
      auto twin = find(a, output);
      if (twin == a.end()) {
        if (!is_harmless(output)) return false;
        twin = a.insert(a.end(), output);
      }
      renamed[output.column.id] = make_column(twin->column);
    }
    return true;
  }

  const Facts& facts_;
};

}  // namespace

std::optional<Fused> fuse(const PlanPtr& first, const PlanPtr& second, const Facts& facts) {
  Fuser fuser(facts);
  const PlanPtr plan = fuser.fuse(first, second);
  return plan ? std::optional(Fused{plan, std::move(fuser.renamed)}) : std::nullopt;
}

}  // namespace swathe
