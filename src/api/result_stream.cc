// A result as an Arrow stream.
//
// Laying a batch out for Arrow often takes longer than computing it. So the batches that are ready
// are laid out together, on all workers, and kept until they are asked for.
#include <atomic>
#include <cerrno>

#include "api/error.h"
#include "api/result_state.h"
#include "base/cancellation_scope.h"
#include "functions/zone.h"
#include "swathe/result.h"
#include "vector/arrow_abi.h"
#include "vector/arrow_export.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// An array that has not been handed over, or none.
struct KeptArray {
  KeptArray() = default;
  KeptArray(const KeptArray&) = delete;
  ~KeptArray() {
    if (array.release) array.release(&array);
  }

  ArrowArray array{};
};

/// An ArrowArrayStream's private data.
struct ArrowReader {
  std::shared_ptr<api::ResultState> result;
  std::string last_error;
  uint64_t first_kept = 0;  ///< The number of that batch.
  std::vector<KeptArray> kept;

  static ArrowReader& of(ArrowArrayStream* stream) {
    return *static_cast<ArrowReader*>(stream->private_data);
  }

  /// Calls `work(schema)`, and returns an errno code for what it throws.
  template <class Work>
  int attempt(Work work) noexcept {
    try {
      const BudgetScope scope(result->budget());
      const ZoneScope in_zone(result->zone());
      work(result->origin()->outcome.schema);
      return 0;
    } catch (const std::exception&) {
      return keep_error();
    }
  }

  /// For the exception that is being handled.
  int keep_error() noexcept {
    try {
      const Error error = api::current_error("");
      last_error = fmt::format("{} [SQLSTATE {}]", error.what(), error.sqlstate());
      return error.sqlstate() == "53200" ? ENOMEM : EINVAL;
    } catch (const std::bad_alloc&) {
      last_error.clear();
      return ENOMEM;
    }
  }
};

int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
  return ArrowReader::of(stream).attempt(
      [&](const Schema& schema) { export_schema(schema, *out, arrow_zone_name()); });
}

/// SQL's day ends with 24:00:00, and Arrow's just before. Polars would take that time for NULL.
void check_times(const Schema& schema, const Batch& batch) {
  for (size_t i = 0; i < schema.size(); ++i) {
    const Type& type = schema[i].type;
    if (type.id() != TypeId::kTime) continue;
    const int64_t day = kMicrosPerDay * (type.scale() == 9 ? 1000 : 1);
    if (batch.columns[i].range().max < day) continue;
    const Vector times = with_width(flatten(batch.columns[i]), Physical::kInt64);
    for (uint32_t row = 0; row < batch.size; ++row) {
      if (times.data<int64_t>()[row] < day || times.is_null(row)) continue;
      throw SqlError(ErrorCode::kDatetimeOverflow, "the time 24:00:00 is out of range for Arrow")
          .with_hint("cast it to text or to an interval");
    }
  }
}

void lay_out(const Schema& schema, const Batch& batch, ArrowArray& out) {
  check_times(schema, batch);
  export_batch(schema, batch, out);
}

/// Only with memory to spare. One that fails is left out, and fails again in its turn. Constant and
/// shared strings can grow a thousandfold, so it stops at a bound and leaves the rest for later.
void lay_out_ahead(const Schema& schema, const api::ResultState::Upcoming& upcoming,
                   ArrowReader& reader) {
  constexpr uint64_t kBytesPerWorker = 16 << 20;
  try {
    // Other statements may hold all the workers, so the wait for them must be cancellable.
    const CancellationScope watching(upcoming.cancellation.get());
    reader.kept = std::vector<KeptArray>(upcoming.batches.size());
    reader.first_kept = upcoming.number;
    const MemoryBudget& budget = *reader.result->budget();
    const uint64_t before = budget.available();
    const uint64_t least =
        before - std::min(before, kBytesPerWorker * upcoming.pool->thread_count());
    std::atomic<bool> has_stopped = false;
    upcoming.pool->for_each(upcoming.batches.size(), [&](size_t i) {
      const uint64_t available = budget.available();
      if (available < least) has_stopped = true;
      if (!has_stopped && available > budget.limit() / 2)
        lay_out(schema, upcoming.batches[i], reader.kept[i].array);
    });
    while (has_stopped && !reader.kept.empty() && !reader.kept.back().array.release)
      reader.kept.pop_back();
  } catch (const std::exception&) {
    return;
  }
}

int get_next(ArrowArrayStream* stream, ArrowArray* out) {
  ArrowReader& reader = ArrowReader::of(stream);
  return reader.attempt([&](const Schema& schema) {
    *out = {};
    const auto upcoming = reader.result->next_with_preview(reader.first_kept + reader.kept.size());
    if (upcoming.batches.empty()) return;
    if (upcoming.batches.size() > 1) lay_out_ahead(schema, upcoming, reader);
    if (const uint64_t place = upcoming.number - reader.first_kept; place < reader.kept.size())
      std::swap(*out, reader.kept[place].array);
    if (!out->release) lay_out(schema, upcoming.batches[0], *out);
  });
}

const char* get_last_error(ArrowArrayStream* stream) {
  const std::string& error = ArrowReader::of(stream).last_error;
  return error.empty() ? nullptr : error.c_str();
}

void release(ArrowArrayStream* stream) {
  delete &ArrowReader::of(stream);
  stream->release = nullptr;
}

}  // namespace

void Result::to_arrow(ArrowArrayStream& out) {
  ArrowReader* reader = api::with_public_errors("", [&] { return new ArrowReader{state_}; });
  out = {get_schema, get_next, get_last_error, release, reader};
}

}  // namespace swathe
