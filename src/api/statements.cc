#include "api/statements.h"

#include "api/error.h"
#include "api/file_statements.h"
#include "api/queries.h"
#include "api/rejects.h"
#include "api/session_tables.h"
#include "api/statement_scope.h"
#include "api/writes.h"
#include "base/names.h"

namespace swathe::api {
namespace {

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
  return {.schema = {{std::move(column), TypeId::kText}}, .open = replay({batch})};
}

/// Fails a transaction if computing a query's later rows does.
class StreamInTransaction final : public BatchStream {
 public:
  StreamInTransaction(std::unique_ptr<BatchStream> rows, std::weak_ptr<Transaction> transaction)
      : rows_(std::move(rows)), transaction_(std::move(transaction)) {}

  std::optional<Batch> next() override {
    return failing_on_error(transaction_, [&] { return rows_->next(); });
  }

  bool is_ready() const override { return rows_->is_ready(); }

 private:
  std::unique_ptr<BatchStream> rows_;
  std::weak_ptr<Transaction> transaction_;
};

/// Visits a BoundStatement. `next` is the catalog that a change is made to.
struct Runner {
  Session& session;
  const RunContext& context;
  Catalog& next;
  std::string_view sql;
  bool with_profile;

  template <class Change>
  Outcome operator()(Change change) const {
    return write(next, std::move(change), context);
  }

  Outcome operator()(BoundSelect select) const {
    if (with_profile) {
      std::vector<Batch> rows;
      std::string page =
          explain_query({.query = select.query, .analyze = true, .format = BoundExplain::kHtml},
                        sql, context, &rows);
      return {.schema = schema_of(select.query),
              .open = replay(std::move(rows)),
              .profile_page = std::move(page),
              .bound = std::move(select.query)};
    }
    StreamOpener open = plan_rows(select.query, context.settings, session.database()->plan_cache());
    if (const std::weak_ptr<Transaction> transaction = session.transaction();
        !transaction.expired()) {
      open = [rows = std::move(open), transaction](const RunContext& run) {
        return std::make_unique<StreamInTransaction>(rows(run), transaction);
      };
    }
    return {.schema = schema_of(select.query),
            .open = std::move(open),
            .bound = std::move(select.query)};
  }

  Outcome operator()(BoundExplain request) const {
    const std::string text = explain_query(request, sql, context);
    if (request.format != BoundExplain::kText) return text_outcome("QUERY PLAN", {text});
    std::vector<std::string> lines = lines_of(text);
    if (!request.heading.empty()) {
      for (std::string& line : lines) line.insert(0, "  ");
      lines.insert(lines.begin(), request.heading);
    }
    return text_outcome("QUERY PLAN", lines);
  }

  Outcome operator()(BoundSet set) const {
    try {
      if (same_name(set.name, "all") && !set.value) {
        session.reset_all();
      } else {
        session.set(set.name, set.value, set.local);
      }
    } catch (SqlError& error) {
      throw std::move(error).at(set.span);
    }
    return {};
  }

  Outcome operator()(BoundTransaction control) const {
    if (control.kind == BoundTransaction::Kind::kBegin) {
      session.begin(control.mode);
    } else {
      session.end(control.kind == BoundTransaction::Kind::kCommit);
    }
    return {};
  }
};

QueryRunner query_runner(const RunContext& context) {
  return [&context](const Query& query) { return collect_rows(query, context); };
}

BoundStatement bind_in(Session& session, const ParsedStatement& statement, const Catalog& catalog,
                       std::span<const Value> parameters, const RunContext& context) {
  // A stream can be read only once, however often the statement names it.
  std::map<std::string, SourcePtr> found;
  const auto find_table = [&](std::string_view name) {
    SourcePtr& source = found[std::string(name)];
    if (!source) source = session_table(name, session, context);
    return source;
  };
  return swathe::bind(statement, catalog, context.settings, parameters, query_runner(context),
                      find_table);
}

/// Visits a PreparedCommand.
struct PreparedRunner {
  const std::shared_ptr<const std::string>& sql;
  const ParsedStatement& command;
  Session& session;
  const RunContext& context;
  bool with_profile;

  Outcome operator()(const BoundPrepare& request) const {
    PreparedStatement prepared{request.name,      sql,           command.span,
                               request.statement, request.types, microseconds_since_epoch()};
    settle_parameter_types(prepared, [&](std::span<const Value> parameters) {
      return bind_in(session, request.statement, *session.catalog(), parameters, context);
    });
    session.prepared().add(std::move(prepared), request.span);
    return {};
  }

  Outcome operator()(const BoundExecute& request) const {
    const auto prepared = session.prepared().get(request.name, request.span);
    const std::vector<Value> parameters = parameters_for(*prepared, request);
    Outcome outcome = with_public_errors(*prepared->sql, [&] {
      return run_statement(prepared->sql, as_executed(command, prepared->statement), parameters,
                           session, context, with_profile);
    });
    outcome.sql = prepared->sql;
    return outcome;
  }

  Outcome operator()(const BoundDeallocate& request) const {
    if (request.name) {
      session.prepared().remove(*request.name, request.span);
    } else {
      session.prepared().clear();
    }
    return {};
  }
};

}  // namespace

Outcome run_statement(const std::shared_ptr<const std::string>& sql,
                      const ParsedStatement& statement, std::span<const Value> parameters,
                      Session& session, const RunContext& context, bool with_profile) {
  const StatementScope scope(session, context);
  csv::RejectLog rejects;
  if (is_prepared_command(statement)) {
    const PreparedCommand command = bind_prepared_command(
        statement, *session.catalog(), context.settings, parameters, query_runner(context));
    return std::visit(PreparedRunner{sql, statement, session, context, with_profile}, command);
  }
  const std::string_view text = std::string_view(*sql).substr(
      statement.span.begin, statement.span.end - statement.span.begin);
  const auto run = [&](const ParsedStatement& step, const Catalog& catalog, Catalog& next) {
    return std::visit(Runner{session, context, next, text, with_profile},
                      bind_in(session, step, catalog, parameters, context));
  };
  const Effect effect = effect_of(statement);
  Catalog none;
  if (effect == Effect::kControlsTransaction) return run(statement, none, none);
  Outcome outcome;
  if (effect == Effect::kReads) {
    outcome = run(statement, *session.catalog(), none);
    if (rejects.tables().empty()) return outcome;
  }
  session.write(*context.cancellation, [&](Catalog& next) {
    if (effect == Effect::kWrites) {
      for (const ParsedStatement& step : steps_of(statement)) outcome = run(step, next, next);
    }
    store_rejects(rejects, next, context);
  });
  return outcome;
}

}  // namespace swathe::api
