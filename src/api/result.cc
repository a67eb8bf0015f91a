// Result and its chunks: public faces of a ResultState.
#include "swathe/result.h"

#include "api/datum.h"
#include "api/error.h"
#include "api/result_state.h"
#include "functions/zone.h"

namespace swathe {

struct api::ChunkState {
  Schema schema;
  Batch batch;
  std::string zone;

  void check_index(size_t row, size_t column) const {
    if (row < batch.size && column < schema.size()) return;
    throw public_error(
        SqlError(ErrorCode::kInvalidArgument, "no value at row {}, column {}", row, column));
  }
};

size_t Chunk::row_count() const { return state_->batch.size; }

Datum Chunk::value(size_t row, size_t column) const {
  state_->check_index(row, column);
  const ZoneScope in_zone(state_->zone);
  return api::read_datum(state_->batch.columns[column], state_->schema[column].type, row);
}

std::vector<Datum> Chunk::values(size_t column) const {
  state_->check_index(0, column);
  const ZoneScope in_zone(state_->zone);
  std::vector<Datum> values;
  values.reserve(state_->batch.size);
  const Vector& vector = state_->batch.columns[column];
  for (uint32_t row = 0; row < state_->batch.size; ++row) {
    values.push_back(api::read_datum(vector, state_->schema[column].type, row));
  }
  return values;
}

std::optional<std::string> Chunk::text(size_t row, size_t column) const {
  state_->check_index(row, column);
  const Vector& vector = state_->batch.columns[column];
  if (vector.is_null(row)) return std::nullopt;
  const ZoneScope in_zone(state_->zone);
  return api::with_public_errors(
      "", [&] { return format_value(vector.value(state_->schema[column].type, row)); });
}

std::string Chunk::json(size_t row, size_t column) const {
  state_->check_index(row, column);
  const ZoneScope in_zone(state_->zone);
  return api::with_public_errors("", [&] {
    const Type& type = state_->schema[column].type;
    const Value value = state_->batch.columns[column].value(type, row);
    Value json;
    resolve_function("to_json", {&type, 1}, {})->apply_row({&value, 1}, json);
    return json.is_null() ? "null" : json.as_text();
  });
}

bool Result::returns_rows() const { return state_->origin()->outcome.open != nullptr; }

const std::vector<ResultColumn>& Result::columns() const { return state_->columns(); }

std::optional<uint64_t> Result::rows_written() const {
  return state_->origin()->outcome.rows_written;
}

std::optional<Chunk> Result::next() {
  std::optional<Batch> batch = state_->next();
  if (!batch) return std::nullopt;
  return api::with_public_errors("", [&] {
    return Chunk(std::make_shared<const api::ChunkState>(
        api::ChunkState{state_->origin()->outcome.schema, std::move(*batch), state_->zone()}));
  });
}

const std::string& Result::profile_page() const { return state_->origin()->outcome.profile_page; }

void Result::materialize() { state_->materialize(); }

Result Result::rerun() const {
  const auto& origin = state_->origin();
  return api::with_public_errors(*origin->sql, [&] {
    RunContext context = origin->session->begin_statement();
    context.settings.timezone = state_->zone();
    return Result(std::make_shared<api::ResultState>(origin, std::move(context)));
  });
}

}  // namespace swathe
