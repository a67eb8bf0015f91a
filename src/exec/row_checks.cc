#include "exec/row_checks.h"

#include "exec/expression_steps.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// The bytes that the first `count` characters of UTF-8 text take up.
size_t bytes_of_characters(std::string_view text, uint32_t count) {
  for (size_t at = 0; at < text.size(); ++at) {
    const bool starts_character = (text[at] & 0xc0) != 0x80;
    if (starts_character && count-- == 0) return at;
  }
  return text.size();
}

bool has_null(const Vector& vector) {
  if (vector.is_constant() || !vector.validity()) return vector.is_null(0);
  return count_set({vector.validity(), vector.size()}) < vector.size();
}

/// As in the SQL standard, text that is too long only by spaces is cut instead of refused.
Vector limit_length(const Vector& input, uint32_t max_length, const std::string& name) {
  const Vector texts = flatten(input);
  std::optional<Vector> cut;
  for (uint32_t row = 0; row < texts.size(); ++row) {
    const std::string_view text = view_of(texts.data<String>()[row]);
    if (text.size() <= max_length || texts.is_null(row)) continue;
    const size_t kept = bytes_of_characters(text, max_length);
    if (kept == text.size()) continue;
    if (text.find_first_not_of(' ', kept) != std::string_view::npos) {
      throw SqlError(ErrorCode::kTextTooLong,
                     "value too long for column \"{}\", which holds at most {} characters", name,
                     max_length);
    }
    if (!cut) cut = gather(texts, all_rows(texts.size()));
    cut->mutable_data<String>()[row] = String(text.data(), kept);
  }
  return cut.value_or(input);
}

/// Such as `a = 1, b = NULL`, for the columns that a check reads.
std::string failing_values(const RowCheck& check, std::span<const Column> columns,
                           const Batch& batch, uint32_t row) {
  std::string text;
  for (const ColumnId id : columns_of(*check.fails)) {
    const size_t place = std::ranges::find(columns, id, &Column::id) - columns.begin();
    text += fmt::format("{}{} = {}", text.empty() ? "the row has " : ", ", columns[place].name,
                        shown_in_error(batch.columns[place].value(columns[place].type, row)));
  }
  return text;
}

void check_column(const CatalogEntry& table, size_t column, Vector& values) {
  const ColumnConstraints& constraints = table.constraints[column];
  const std::string& name = table.source->schema()[column].name;
  if (constraints.max_length) values = limit_length(values, *constraints.max_length, name);
  if (constraints.not_null && has_null(values)) {
    throw SqlError(ErrorCode::kNotNullViolation,
                   "NULL in column \"{}\" of table \"{}\" violates its NOT NULL constraint", name,
                   table.name);
  }
}

}  // namespace

std::string shown_in_error(const Value& value) {
  return value.is_null() ? "NULL" : fmt::format("{:.60}", format_value(value));
}

void add_row_checks(Pipeline& pipeline, const CatalogEntry& table, const NewRows& rows,
                    const RunContext& context) {
  const std::vector<Column>& columns = rows.query.root->columns();
  std::vector<ProgramPtr> programs;
  for (const RowCheck& check : rows.checks) {
    programs.push_back(compile({check.fails}, columns, context));
  }
  const auto check_batch = [&table, &rows, &columns, programs](Batch batch) {
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      check_column(table, rows.columns[i], batch.columns[i]);
    }
    for (size_t i = 0; i < programs.size(); ++i) {
      const Selection failed = Evaluator(programs[i]).select(batch);
      if (failed.empty()) continue;
      throw SqlError(ErrorCode::kCheckViolation,
                     "a row of table \"{}\" violates the check constraint \"{}\"", table.name,
                     rows.checks[i].name)
          .with_hint(failing_values(rows.checks[i], columns, batch, failed[0]));
    }
    return batch;
  };
  pipeline.add_step(make_map_step(check_batch), pipeline.columns);
}

}  // namespace swathe
