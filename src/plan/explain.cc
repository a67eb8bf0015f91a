#include "plan/explain.h"

#include <fmt/format.h>

#include <array>

namespace swathe {
namespace {

template <class Items, class Format>
std::string listed(const Items& items, Format format, std::string_view separator = ", ") {
  std::vector<std::string> parts;
  for (const auto& item : items) parts.push_back(format(item));
  return fmt::to_string(fmt::join(parts, separator));
}

std::string text_of(const ExprPtr& expr) { return to_string(*expr); }

std::string name_of(const Column& column) {
  return column.name.empty() ? fmt::format("#{}", column.id) : column.name;
}

std::string name_in(const Plan& plan, ColumnId id) {
  return name_of(*std::ranges::find(plan.columns(), id, &Column::id));
}

std::string with_alias(const std::string& text, const Column& column) {
  return text == column.name ? text : fmt::format("{} AS {}", text, name_of(column));
}

std::string named_text(const NamedExpr& named) {
  return with_alias(text_of(named.expr), named.column);
}

std::string conjunction(const std::vector<ExprPtr>& conjuncts) {
  return to_string(*make_and(conjuncts));
}

std::string order_text(const Plan& input, const std::vector<SortKey>& keys) {
  return listed(keys, [&](const SortKey& key) {
    std::string text = name_in(input, key.column) + (key.descending ? " DESC" : "");
    if (key.nulls_first != key.descending) text += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    return text;
  });
}

std::string window_text(uint64_t offset, std::optional<uint64_t> count) {
  const std::string text = count ? std::to_string(*count) : "all";
  return offset == 0 ? text : fmt::format("{} offset {}", text, offset);
}

std::string call_text(const AggregateCall& call) {
  std::string text = fmt::format("{}({}{})", call.function->name, call.distinct ? "DISTINCT " : "",
                                 call.args.empty() ? "*" : listed(call.args, text_of));
  if (call.filter) text += fmt::format(" FILTER ({})", text_of(call.filter));
  return call.column.name == call.function->name ? text : with_alias(text, call.column);
}

std::string line(const Scan& scan) {
  return fmt::format("Scan {} [{}]", scan.name, listed(scan.columns, name_of));
}

std::string line(const Values& values) {
  return fmt::format("Values {} x [{}]", values.rows.size(), listed(values.columns, name_of));
}

std::string line(const Filter& filter) { return "Filter " + conjunction(filter.conjuncts); }

std::string line(const Project& project) {
  return fmt::format("Project [{}]", listed(project.exprs, named_text));
}

std::string line(const Join& join) {
  static constexpr std::array kKinds{"inner", "left",       "right",      "full", "semi",
                                     "anti",  "right semi", "right anti", "mark"};
  const auto key_text = [](const JoinKey& key) {
    return text_of(key.left) + (key.nulls_equal ? " IS NOT DISTINCT FROM " : " = ") +
           text_of(key.right);
  };
  std::string text = fmt::format("Join {}", kKinds[static_cast<size_t>(join.kind)]);
  if (!join.keys.empty()) text += " on " + listed(join.keys, key_text);
  if (!join.conditions.empty()) text += " where " + conjunction(join.conditions);
  if (join.test) text += " test " + text_of(join.test);
  if (join.kind == JoinKind::kMark) text += " AS " + name_of(join.mark);
  return text;
}

std::string line(const Apply& apply) {
  static constexpr std::array kKinds{"scalar", "exists", "any", "lateral", "left lateral"};
  std::string text = fmt::format("Apply {}", kKinds[static_cast<size_t>(apply.kind)]);
  if (apply.test) text += " test " + text_of(apply.test);
  if (apply.guard) text += " if " + text_of(apply.guard);
  return text;
}

std::string line(const Aggregate& aggregate) {
  std::string text = "Aggregate";
  if (!aggregate.calls.empty()) text += fmt::format(" [{}]", listed(aggregate.calls, call_text));
  if (!aggregate.keys.empty()) text += fmt::format(" by [{}]", listed(aggregate.keys, named_text));
  return text;
}

std::string line(const Sort& sort) {
  const std::string text = fmt::format("Sort [{}]", order_text(*sort.input, sort.keys));
  return sort.top ? fmt::format("{} top {}", text, *sort.top) : text;
}

std::string line(const Limit& limit) { return "Limit " + window_text(limit.offset, limit.count); }

std::string line(const GroupLimit& limit) {
  return fmt::format("GroupLimit {} by [{}] order [{}]", window_text(limit.offset, limit.count),
                     listed(limit.group, [&](ColumnId id) { return name_in(*limit.input, id); }),
                     order_text(*limit.input, limit.order));
}

std::string line(const UnionAll& all) {
  return fmt::format("UnionAll [{}]", listed(all.columns, name_of));
}

std::string line(const SharedScan& scan) {
  return fmt::format("SharedScan {} [{}]", scan.index, listed(scan.columns, name_of));
}

/// Writes the lines of a query's plans. `suffix` gives what follows an operator at some depth.
struct TreeWriter {
  std::function<std::string(const Plan&, size_t)> suffix;
  std::string text;

  void add_tree(const Plan& plan, size_t depth) {
    text.append(2 * depth, ' ').append(describe(plan)).append(suffix(plan, depth)).append("\n");
    for (const PlanPtr& input : plan.inputs()) add_tree(*input, depth + 1);
  }

  void add_side_plans(std::string_view title, const std::vector<PlanPtr>& plans) {
    for (size_t i = 0; i < plans.size(); ++i) {
      text += fmt::format("{} {}\n", title, i);
      add_tree(*plans[i], 1);
    }
  }

  std::string write(const Query& query) && {
    add_side_plans("Shared", query.shared);
    add_side_plans("Init", query.init_plans);
    add_tree(*query.root, 0);
    return std::move(text);
  }
};

std::string estimate_text(const Plan& plan, size_t /*depth*/) {
  const double rows = plan.estimated_rows();
  if (rows < 0) return "";
  return rows < 1e15 ? fmt::format("  (~{:.0f} rows)", rows)
                     : fmt::format("  (~{:.1e} rows)", rows);
}

}  // namespace

std::string describe(const Plan& plan) {
  return std::visit([](const auto& node) { return line(node); }, plan.node());
}

std::string explain(const Query& query) { return TreeWriter{estimate_text}.write(query); }

std::string explain(const Query& query, const std::function<std::string(const Plan&)>& annotate) {
  const auto indented = [&](const Plan& plan, size_t depth) {
    const std::string notes = annotate(plan);
    std::string text;
    for (size_t begin = 0, end = 0; begin < notes.size(); begin = end + 1) {
      end = std::min(notes.find('\n', begin), notes.size());
      if (end == begin) continue;
      text.append("\n").append(2 * depth + 2, ' ').append("| ").append(notes, begin, end - begin);
    }
    return text;
  };
  return TreeWriter{indented}.write(query);
}

}  // namespace swathe
