#include "exec/table_sink.h"

#include <map>

#include "storage/table_builder.h"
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

void enforce_constraints(const CatalogEntry& table, Batch& batch) {
  for (size_t column = 0; column < table.constraints.size(); ++column) {
    const auto& [not_null, max_length] = table.constraints[column];
    const std::string& name = table.source->schema()[column].name;
    Vector& values = batch.columns[column];
    if (not_null && has_null(values)) {
      throw SqlError(ErrorCode::kNotNullViolation,
                     "NULL in column \"{}\" of table \"{}\" violates its NOT NULL constraint", name,
                     table.name);
    }
    if (max_length) values = limit_length(values, *max_length, name);
  }
}

class TableSink final : public Sink {
 public:
  TableSink(const CatalogEntry& table, const RunContext& context)
      : table_(table),
        builder_(dynamic_cast<const Table&>(*table.source), *context.pool, *context.cancellation) {}

  std::unique_ptr<Lane> make_lane() override { return std::make_unique<WriterLane>(*this); }

  SourcePtr finish() && {
    std::vector<RowGroupPtr> ordered;
    for (auto& [morsel, groups] : written_) std::ranges::move(groups, std::back_inserter(ordered));
    return std::move(builder_).finish(std::move(ordered));
  }

 private:
  using GroupsByMorsel = std::map<MorselId, std::vector<RowGroupPtr>>;

  class WriterLane final : public Lane {
   public:
    explicit WriterLane(TableSink& sink) : sink_(sink), writer_(sink.builder_.make_writer()) {}

    void begin_morsel(MorselId morsel, uint32_t node) override {
      morsel_ = morsel;
      writer_->set_node(node);
    }

    void consume(Batch batch) override {
      enforce_constraints(sink_.table_, batch);
      writer_->add(std::move(batch));
    }

    void end_morsel() override {
      std::vector<RowGroupPtr> groups = writer_->flush();
      if (!groups.empty()) written_.emplace(morsel_, std::move(groups));
    }

    void finish() override {
      sink_.builder_.retire(*writer_);
      const std::lock_guard lock(sink_.mutex_);
      sink_.written_.merge(written_);
    }

   private:
    TableSink& sink_;
    std::unique_ptr<GroupWriter> writer_;
    MorselId morsel_;
    GroupsByMorsel written_;
  };

  const CatalogEntry& table_;
  TableBuilder builder_;
  std::mutex mutex_;
  GroupsByMorsel written_;
};

}  // namespace

SourcePtr append_to_table(const CatalogEntry& table, const Pipeline& rows,
                          const RunContext& context) {
  SWATHE_CHECK(rows.columns.size() == table.source->schema().size());
  TableSink sink(table, context);
  run_pipeline(rows, sink, context);
  return std::move(sink).finish();
}

}  // namespace swathe
