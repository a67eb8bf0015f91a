#include "exec/table_sink.h"

#include <map>

#include "storage/table_builder.h"

namespace swathe {
namespace {

class TableSink final : public Sink {
 public:
  TableSink(const Table& table, const RunContext& context)
      : builder_(table, *context.pool, *context.cancellation) {}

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

    void consume(Batch batch) override { writer_->add(std::move(batch)); }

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

  TableBuilder builder_;
  std::mutex mutex_;
  GroupsByMorsel written_;
};

}  // namespace

SourcePtr append_to_table(const SourcePtr& table, const Pipeline& rows, const RunContext& context) {
  SWATHE_CHECK(rows.columns.size() == table->schema().size());
  TableSink sink(table_of(table), context);
  run_pipeline(rows, sink, context);
  return std::move(sink).finish();
}

}  // namespace swathe
