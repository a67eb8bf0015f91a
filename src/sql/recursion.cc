// A table of WITH RECURSIVE: `start UNION [ALL] step`, where the step reads the rows of the last
// round.
//
// As in PostgreSQL, the step reads them once, and only where more rows cannot take any away.
#include <utility>

#include "sql/clauses.h"
#include "sql/literals.h"

namespace swathe::binding {
namespace {

/// The scale of a decimal column whose scale would grow with each round.
constexpr int kOpenScale = 12;
constexpr int kMaxAttempts = 3;

[[noreturn]] void refuse(const OpenRecursion& recursion, Span span, std::string_view place) {
  throw SqlError(ErrorCode::kInvalidRecursion, span,
                 "the recursive reference to \"{}\" must not appear within {}",
                 recursion.table->alias.name.text, place);
}

/// The type that a column needs in order to hold `value` too. PostgreSQL lets the start alone
/// decide, but its NUMERIC has any scale, and stays NUMERIC where ours turns into DOUBLE.
Type widened(const Column& column, const ExprPtr& value, int attempt) {
  const Type& type = column.type;
  const ExprPtr both[] = {make_column(column), value};
  Type common = common_column_type(both, "UNION");
  if (type.id() == TypeId::kDecimal && common.id() == TypeId::kDecimal && common != type) {
    const bool keeps_growing = attempt > 0 && common.scale() > type.scale();
    return Type::decimal(Type::kMaxPrecision,
                         keeps_growing ? std::max(type.scale(), kOpenScale) : common.scale());
  }
  if (common.id() == type.id() || (type.id() == TypeId::kDecimal && common.is_floating())) {
    return common;
  }
  throw SqlError(ErrorCode::kTypeMismatch, value->span,
                 "column \"{}\" is {} in the non-recursive term, but {} in the recursive one",
                 column.name, type.to_string(), common.to_string())
      .with_hint(fmt::format("cast the non-recursive term's value to {}", common.to_string()));
}

class RecursionBinder {
 public:
  RecursionBinder(Context& context, const Scope* outer, const ast::CommonTable& table)
      : context_(context),
        outer_(outer),
        query_(*table.query),
        place_(context.open_recursions.size()) {
    context.open_recursions.push_back({&table, context.next_recursion_id++});
  }
  RecursionBinder(const RecursionBinder&) = delete;
  ~RecursionBinder() { context_.open_recursions.pop_back(); }

  PlanPtr bind() {
    const auto* operation = std::get_if<ast::SetOperation>(&query_.body);
    if (!operation || operation->kind != ast::SetOperation::Kind::kUnion || operation->by_name) {
      open().barrier = "a query that is not of the form \"start UNION [ALL] step\"";
      return bind_query(context_, outer_, query_).plan;
    }
    const Context::Nesting nesting(context_, query_.span, Context::Nesting::kPerQuery);
    const size_t outer_tables = context_.common_tables.size();
    open().barrier = "its own WITH";
    if (query_.with) bind_with(context_, outer_, *query_.with);
    PlanPtr plan = bind_union(*operation);
    context_.common_tables.resize(outer_tables);
    return context_.checked(std::move(plan), query_.span);
  }

 private:
  OpenRecursion& open() { return context_.open_recursions[place_]; }

  PlanPtr bind_union(const ast::SetOperation& operation) {
    open().barrier = "its non-recursive term";
    std::vector<BoundQuery> operands;
    for (size_t i = 0; i + 1 < operation.operands.size(); ++i) {
      operands.push_back(bind_query(context_, outer_, *operation.operands[i]));
    }
    const BoundQuery start = all_columns_of(
        operands.size() == 1 ? operands[0].plan
                             : combine_operands(context_, operation, operands, query_.span),
        query_.span);
    open().barrier = "";
    open().columns = renamed(start.plan->columns(), open().table->alias);
    BoundQuery step = bind_query(context_, outer_, *operation.operands.back());
    if (open().reader) return make_recursion(operation, start, std::move(step));

    open().barrier = "ORDER BY or LIMIT";
    operands.push_back(std::move(step));
    const PlanPtr rows = combine_operands(context_, operation, operands, query_.span);
    return sort_and_limit(context_, outer_, all_columns_of(rows, query_.span), query_).plan;
  }

  /// Returns whether any column has changed.
  bool widen_for(const BoundQuery& step, int attempt) {
    bool changed = false;
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      Column& column = open().columns[i];
      const Type type = widened(column, step.outputs[i], attempt);
      changed |= std::exchange(column.type, type) != type;
    }
    return changed;
  }

  PlanPtr make_recursion(const ast::SetOperation& operation, const BoundQuery& start,
                         BoundQuery step) {
    if (!query_.order_by.empty() || query_.limit) {
      unsupported(query_.span, "ORDER BY or LIMIT on a recursive query");
    }
    check_operand_width(operation, operation.operands.size() - 1, step, start.outputs.size());
    for (int attempt = 0; attempt < kMaxAttempts && widen_for(step, attempt); ++attempt) {
      open().reader = nullptr;
      step = bind_query(context_, outer_, *operation.operands.back());
    }
    std::vector<Column> columns;
    for (const Column& column : open().columns) {
      columns.push_back(context_.new_column(column.type, column.name));
    }
    return make_plan<Recursion>(convert_operand(context_, start, columns),
                                convert_operand(context_, step, columns), columns, !operation.all,
                                open().id);
  }

  Context& context_;
  const Scope* outer_;
  const ast::Query& query_;
  size_t place_;
};

}  // namespace

PlanPtr bind_recursive(Context& context, const Scope* outer, const ast::CommonTable& table) {
  return RecursionBinder(context, outer, table).bind();
}

PlanPtr read_working_table(Context& context, OpenRecursion& recursion, const ast::Name& name) {
  if (!recursion.barrier.empty()) refuse(recursion, name.span, recursion.barrier);
  if (recursion.reader) {
    throw SqlError(ErrorCode::kInvalidRecursion, name.span,
                   "the recursive reference to \"{}\" must not appear more than once", name.text);
  }
  WorkingTable table{recursion.id};
  for (const Column& column : recursion.columns) {
    table.columns.push_back(context.new_column(column.type, column.name));
  }
  recursion.read_at = name.span;
  return recursion.reader = make_plan<WorkingTable>(std::move(table));
}

bool reads_working_table(const Context& context, const Plan& plan) {
  return !context.open_recursions.empty() && any_node(plan, [&](const Plan& node) {
    const auto* table = node.as<WorkingTable>();
    return table && std::ranges::count(context.open_recursions, table->id, &OpenRecursion::id) > 0;
  });
}

void reject_recursion_in(const Context& context, const Plan& plan, std::string_view place) {
  for (const OpenRecursion& recursion : context.open_recursions) {
    const auto is_reader = [&](const Plan& node) { return &node == recursion.reader.get(); };
    if (recursion.reader && any_node(plan, is_reader)) refuse(recursion, recursion.read_at, place);
  }
}

void reject_recursive_aggregate(const Context& context, const Namespace& tables) {
  for (const OpenRecursion& recursion : context.open_recursions) {
    if (recursion.reader && tables.has_column(recursion.reader->columns()[0].id)) {
      refuse(recursion, recursion.read_at, "a query with aggregate functions");
    }
  }
}

}  // namespace swathe::binding
