// The expressions are bound as the select list of a query over a table with the input's columns.
#include "swathe/expr_set.h"

#include <utility>

#include "api/error.h"
#include "api/listeners.h"
#include "base/session_clock.h"
#include "expr/evaluator.h"
#include "io/arrow/batch.h"
#include "plan/rewrite.h"
#include "sql/binder.h"
#include "storage/table.h"
#include "vector/arrow_export.h"

namespace swathe {
namespace {

constexpr std::string_view kSelect = "SELECT ";

/// Calls `work`, whose errors point into the query rather than into its select list, `text`.
template <class Work>
decltype(auto) pointing_into(std::string_view text, Work work) {
  return api::with_public_errors(text, [&] {
    try {
      return work();
    } catch (SqlError& error) {
      const auto shift = [&](size_t offset) -> uint32_t {
        return std::min(offset - std::min(offset, kSelect.size()), text.size());
      };
      const Span span{shift(error.span().begin), shift(error.span().end)};
      throw std::move(error).at(span);
    }
  });
}

std::string select_list(const std::vector<std::string>& expressions) {
  std::string text;
  for (const std::string& expression : expressions) {
    text.append(text.empty() ? "" : ",\n").append(expression);
  }
  return text;
}

/// A Project over a Scan.
PlanPtr bind_list(const std::string& text, size_t count, Schema input, const Settings& settings) {
  Catalog catalog;
  catalog.put({.kind = CatalogEntry::Kind::kRegistered,
               .name = "input",
               .source = make_empty_table(std::move(input))});
  const std::vector<ParsedStatement> parsed = parse(fmt::format("{}{}\nFROM input", kSelect, text));
  const BoundStatement bound = bind(parsed[0], catalog, settings, {});
  const Query& query = std::get<BoundSelect>(bound).query;
  const auto* project = query.root->as<Project>();
  if (parsed.size() != 1 || !project || project->exprs.size() != count ||
      !project->input->as<Scan>() || !query.init_plans.empty()) {
    throw SqlError(ErrorCode::kNotSupported,
                   "an ExprSet takes single expressions, without aggregates or subqueries");
  }
  return query.root;
}

}  // namespace

struct ExprSet::State {
  std::string text;
  Schema result;
  std::vector<size_t> columns_read;
  std::optional<BatchImporter> importer;
  std::shared_ptr<const ExprProgram> program;
  std::optional<Evaluator> evaluator;

  Schema read_schema(const ArrowSchema& input) {
    if (!input.release || std::string_view(input.format) != "+s") {
      throw SqlError(ErrorCode::kInvalidArgument, "the input of an ExprSet must be a struct");
    }
    std::vector<ArrowFormat> formats;
    Schema schema;
    for (const ArrowSchema* field : std::span(input.children, input.n_children)) {
      formats.push_back(parse_format(*field));
      schema.push_back({field->name ? field->name : "", formats.back().type});
    }
    importer.emplace(std::move(formats));
    return schema;
  }

  void compile(const Project& project, GuardStrategy strategy, Profiling profiling) {
    std::vector<ExprPtr> exprs;
    ColumnSet read;
    for (const NamedExpr& named : project.exprs) {
      result.push_back({named.column.name, named.column.type});
      add_columns_read(*exprs.emplace_back(fold_constants(named.expr)), read);
    }
    const Scan& scan = *project.input->as<Scan>();
    std::vector<ColumnId> layout;
    for (size_t i = 0; i < scan.columns.size(); ++i) {
      if (!read.contains(scan.columns[i].id)) continue;
      layout.push_back(scan.columns[i].id);
      columns_read.push_back(scan.source_columns[i]);
    }
    program = std::make_shared<const ExprProgram>(std::move(exprs), layout, strategy, profiling);
    evaluator.emplace(program);
  }
};

ExprSet::ExprSet(const std::vector<std::string>& expressions, const ArrowSchema& input,
                 const ExprSetOptions& options)
    : state_(new State{.text = select_list(expressions)}) {
  pointing_into(state_->text, [&] {
    Settings settings;
    for (const auto& [name, value] : options.settings) settings.set(name, value);
    const ZoneScope zone(settings.timezone);
    const PlanPtr plan =
        bind_list(state_->text, expressions.size(), state_->read_schema(input), settings);
    state_->compile(*plan->as<Project>(), settings.guard_strategy,
                    options.statistics ? Profiling::kOn : Profiling::kIfObserved);
  });
}

ExprSet::ExprSet(ExprSet&&) noexcept = default;
ExprSet& ExprSet::operator=(ExprSet&&) noexcept = default;
ExprSet::~ExprSet() = default;

void ExprSet::result_schema(ArrowSchema& out) const {
  api::with_public_errors({}, [&] { export_schema(state_->result, out); });
}

void ExprSet::evaluate(ArrowArray& batch, ArrowArray& out) {
  pointing_into(state_->text, [&] {
    if (!batch.release) throw SqlError(ErrorCode::kInvalidArgument, "the batch has been released");
    const auto held = std::make_shared<const Held<ArrowArray>>(batch);
    batch.release = nullptr;
    const Batch input = state_->importer->import(held, state_->columns_read);
    export_batch(state_->result, {input.size, state_->evaluator->evaluate(input)}, out);
  });
}

ExprStatsByName ExprSet::stats() const { return api::totals_by_name(state_->program->profile()); }

std::string print_expr_with_stats(const ExprSet& set) {
  return to_string(set.state_->program->profile());
}

}  // namespace swathe
