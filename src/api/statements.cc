#include "api/statements.h"

#include <utility>

#include "api/catalog_changes.h"
#include "api/queries.h"
#include "functions/zone.h"

namespace swathe::api {
namespace {

/// Calls `work`, and points its errors at `span`.
template <class Work>
Outcome pointing_at(Span span, Work work) {
  try {
    return work();
  } catch (SqlError& error) {
    throw std::move(error).at(span);
  }
}

class OneBatch final : public BatchStream {
 public:
  explicit OneBatch(Batch batch) : batch_(std::move(batch)) {}
  std::optional<Batch> next() override { return std::exchange(batch_, std::nullopt); }

 private:
  std::optional<Batch> batch_;
};

std::vector<std::string> lines_of(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::vector<std::string> lines;
  for (size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
    end = text.find('\n', begin);
    lines.emplace_back(text.substr(begin, end - begin));
  }
  return lines;
}

Outcome text_outcome(std::string column, const std::vector<std::string>& rows) {
  std::vector<Value> values;
  for (const std::string& row : rows) values.push_back(Value::text(row));
  const Batch batch{static_cast<uint32_t>(rows.size()),
                    {Vector::from_values(TypeId::kText, values)}};
  return {.schema = {{std::move(column), TypeId::kText}},
          .open = [batch](const RunContext&) { return std::make_unique<OneBatch>(batch); }};
}

/// Visits a BoundStatement. `next` is the catalog that a change is made to.
struct Runner {
  Session& session;
  const RunContext& context;
  Catalog& next;

  Outcome operator()(const BoundSelect& select) const {
    Schema schema;
    for (const Column& column : select.query.root->columns()) {
      schema.push_back({column.name, column.type});
    }
    return {.schema = std::move(schema), .open = plan_rows(select.query, context.settings)};
  }

  Outcome operator()(const BoundExplain& request) const {
    const std::string text = explain_query(request, context);
    return text_outcome("QUERY PLAN", request.json ? std::vector{text} : lines_of(text));
  }

  Outcome operator()(const BoundSet& set) const {
    return pointing_at(set.span, [&] {
      session.set(set.name, set.value);
      return Outcome();
    });
  }

  Outcome operator()(const BoundShow& show) const {
    return pointing_at(show.span,
                       [&] { return text_outcome(show.name, {context.settings.get(show.name)}); });
  }

  Outcome operator()(const BoundCreateTable& create) const {
    return {.rows_written = create_table(next, create, context)};
  }

  Outcome operator()(const BoundInsert& insert) const {
    return {.rows_written = insert_rows(next, insert, context)};
  }

  Outcome operator()(const BoundCreateView& create) const {
    create_view(next, create);
    return {};
  }

  Outcome operator()(const BoundDrop& drop) const {
    drop_entries(next, drop);
    return {};
  }
};

template <class... Kinds>
bool is_one_of(const BoundStatement& statement) {
  return (std::holds_alternative<Kinds>(statement) || ...);
}

}  // namespace

Outcome run_statement(const ParsedStatement& statement, std::span<const Value> parameters,
                      Session& session, const RunContext& context) {
  const std::shared_ptr<DatabaseState> database = session.database();
  const BudgetScope scope(session.budget());
  const ZoneScope zone(context.settings.timezone);
  const std::shared_ptr<const Catalog> snapshot = database->catalog();
  BoundStatement bound = bind(statement, *snapshot, context.settings, parameters);
  Catalog next;
  if (is_one_of<BoundSelect, BoundExplain, BoundSet, BoundShow>(bound)) {
    return std::visit(Runner{session, context, next}, bound);
  }

  WriteTurn turn(*database, *context.cancellation);
  const std::shared_ptr<const Catalog> current = database->catalog();
  // Another writer came first, and the statement must see its change.
  if (current != snapshot) bound = bind(statement, *current, context.settings, parameters);
  next = *current;
  Outcome outcome = std::visit(Runner{session, context, next}, bound);
  turn.publish(std::move(next));
  return outcome;
}

}  // namespace swathe::api
