// Parquet as a file format.
//
// A row group is a split, or several if it is large. A reader touches a column only when it is
// read.
#include <utility>

#include "io/files/format.h"
#include "io/parquet/chunk_reader.h"
#include "io/parquet/estimates.h"
#include "io/parquet/nested_reader.h"
#include "io/parquet/pruning.h"
#include "memory/charge.h"
#include "storage/paged.h"

namespace swathe {
namespace {

using Kind = ValueFormat::Kind;

/// Larger than other sources' splits, since each reader of a row group decodes its dictionaries.
constexpr uint64_t kSplitRows = 256 << 10;
/// For a file that would otherwise have too few splits to share out.
constexpr uint64_t kLeastSplitRows = 64 << 10;
constexpr uint64_t kFewSplits = 8;
/// Bounds the list of splits, whatever number of rows a footer claims.
constexpr uint64_t kMaxSplitsPerGroup = 1024;

struct Split {
  size_t group;
  uint64_t begin;
  uint64_t end;
};

std::vector<Split> cut_into_splits(const InputFile& file, const Footer& footer) {
  const uint64_t wanted = std::clamp(footer.row_count() / kFewSplits, kLeastSplitRows, kSplitRows);
  // Each reader of a remote row group would fetch it again.
  const uint64_t most = file.is_remote() ? 1 : kMaxSplitsPerGroup;
  std::vector<Split> splits;
  for (const size_t group : footer.filled_groups()) {
    const uint64_t rows = footer.group_rows()[group];
    const uint64_t count = std::clamp<uint64_t>(rows / wanted, 1, most);
    const uint64_t size = (rows + count - 1) / count;
    for (uint64_t begin = 0; begin < rows; begin += size) {
      splits.push_back({group, begin, std::min(begin + size, rows)});
    }
  }
  return splits;
}

/// One for each column's name, for all the files of a table.
class DictionarySharers {
 public:
  DictionarySharer& of(const std::string& column) {
    const std::lock_guard lock(mutex_);
    return sharers_[column];
  }

 private:
  std::mutex mutex_;
  std::map<std::string, DictionarySharer> sharers_;
};

class ParquetSource final : public Source,
                            public Paged,
                            public std::enable_shared_from_this<ParquetSource> {
 public:
  ParquetSource(const InputFile& file, std::shared_ptr<DictionarySharers> sharers,
                bool raw_durations)
      : file_(file),
        footer_(Footer::of(file)),
        footer_charge_(charge(footer_->metadata_bytes())),
        splits_(cut_into_splits(file, *footer_)),
        sharers_(std::move(sharers)) {
    for (size_t i = 0; i < footer_->own_column_count(); ++i) {
      add_column(raw_durations ? footer_->columns()[i].as_ticks.value_or(i) : i);
    }
  }

  const Schema& schema() const override { return schema_; }
  uint64_t row_count() const override { return footer_->row_count(); }
  size_t split_count() const override { return splits_.size(); }
  std::unique_ptr<SplitReader> make_reader() const override;
  SplitBounds bounds(size_t split, size_t column) const override {
    return footer_->claims(splits_[split].group, places_[column]).bounds;
  }
  ColumnStatistics statistics(size_t column) const override {
    return estimate_statistics(file_, *footer_, places_[column]);
  }
  Vector sample(size_t column) const override;

  uint64_t page_bytes(size_t column) const override {
    if (splits_.empty()) return 0;
    uint64_t bytes = 0;
    for (const ByteRange& range : ranges_of(splits_[splits_.size() / 2].group, column)) {
      bytes += range.end - range.begin;
    }
    return bytes;
  }

  SourcePtr with_field(size_t column, size_t field) const override {
    const std::vector<size_t>& fields = stored(column).children;
    auto wider = std::make_shared<ParquetSource>(*this);
    wider->add_column(fields[field]);
    return wider;
  }

 private:
  class Reader;

  const FileColumn& stored(size_t column) const { return footer_->columns()[places_[column]]; }

  /// One for each of the column's leaves.
  std::vector<ByteRange> ranges_of(size_t group, size_t column) const {
    std::vector<ByteRange> ranges(stored(column).leaf_count);
    int leaf = stored(column).first_leaf;
    for (ByteRange& range : ranges) range = footer_->bytes_of(group, leaf++);
    return ranges;
  }

  void add_column(size_t place) {
    places_.push_back(place);
    const FileColumn& column = footer_->columns()[place];
    schema_.push_back({column.name, column.open_type});
  }

  InputFile file_;
  std::shared_ptr<const Footer> footer_;
  Owner footer_charge_;  ///< The cache cannot free a footer that is in use.
  std::vector<Split> splits_;
  std::shared_ptr<DictionarySharers> sharers_;
  Schema schema_;
  std::vector<size_t> places_;  ///< Of each column, in the footer's.
};

class ParquetSource::Reader final : public SplitReader {
 public:
  explicit Reader(std::shared_ptr<const ParquetSource> source)
      : source_(std::move(source)), footer_(*source_->footer_), chunks_(source_->schema_.size()) {}

  void expect(const ScanHints& hints) override {
    hints_ = hints;
    for (ColumnFilter& filter : hints_.filters) filter.column = source_->places_[filter.column];
  }

  void open(size_t split) override { open(source_->splits_[split]); }

  /// Keeps its dictionaries and its place if the split comes later in the same row group.
  void open(const Split& split) {
    if (split.group != group_ || split.begin < begin_) {
      for (auto& chunk : chunks_) chunk.reset();
    }
    if (split.group != group_) {
      group_ = split.group;
      is_fetched_ = false;
      wanted_ =
          rows_to_read(hints_.filters.empty() ? nullptr : file(), footer_, group_, hints_.filters);
    }
    begin_ = split.begin;
    end_ = split.end;
    size_ = 0;
  }

  uint32_t advance(uint32_t max_rows) override {
    begin_ += std::exchange(size_, 0);
    const auto span = std::ranges::upper_bound(wanted_, begin_, {}, &RowSpan::end);
    if (span == wanted_.end() || span->begin >= end_) return 0;
    begin_ = std::max(begin_, span->begin);
    return size_ = std::min<uint64_t>(max_rows, std::min(end_, span->end) - begin_);
  }

  Vector read(size_t column, const Selection* rows) override {
    const FileColumn& stored = source_->stored(column);
    const uint32_t count = rows ? rows->size() : size_;
    if (count == 0) return Vector::from_values(stored.format.type, {});
    try {
      if (!chunks_[column]) chunks_[column] = open_chunk(column);
      return chunks_[column]->read(begin_, size_, count == size_ ? nullptr : rows);
    } catch (...) {
      rethrow_for_file(source_->file_.path(), stored.name);
    }
  }

 private:
  const OpenFilePtr& file() {
    if (!file_) file_ = source_->file_.open();
    return file_;
  }

  /// Fetches all the columns of a remote row group, once one of them is needed.
  void fetch_group() {
    if (!source_->file_.is_remote() || std::exchange(is_fetched_, true)) return;
    std::vector<ByteRange> ranges;
    for (const size_t column : hints_.columns) {
      std::ranges::copy(source_->ranges_of(group_, column), std::back_inserter(ranges));
    }
    file()->prefetch(std::move(ranges));
  }

  std::unique_ptr<ColumnReader> open_chunk(size_t column) {
    const FileColumn& stored = source_->stored(column);
    if (stored.format.kind == Kind::kUnsupported) {
      throw SqlError(ErrorCode::kNotSupported, "{}",
                     stored.leaf_count == 0 ? "its nested type is not supported"
                                            : "decimals of over 38 digits are not supported");
    }
    fetch_group();
    const size_t place = source_->places_[column];
    if (stored.is_leaf()) return open_leaf(place);
    return open_nested(footer_.columns(), place, [this](size_t leaf) { return open_leaf(leaf); });
  }

  std::unique_ptr<ChunkReader> open_leaf(size_t place) {
    const FileColumn& leaf = footer_.columns()[place];
    return std::make_unique<ChunkReader>(*file(), footer_.locate(group_, place), leaf.format,
                                         source_->sharers_->of(leaf.name));
  }

  std::shared_ptr<const ParquetSource> source_;
  const Footer& footer_;
  ScanHints hints_;  ///< Its filters' columns are places in the footer's.
  OpenFilePtr file_;
  std::vector<std::unique_ptr<ColumnReader>> chunks_;
  size_t group_ = SIZE_MAX;
  std::vector<RowSpan> wanted_;
  bool is_fetched_ = false;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint32_t size_ = 0;
};

std::unique_ptr<SplitReader> ParquetSource::make_reader() const {
  return std::make_unique<Reader>(shared_from_this());
}

Vector ParquetSource::sample(size_t column) const {
  Reader reader(shared_from_this());
  return sample_column(file_, *footer_, places_[column],
                       [&](size_t group, uint32_t span, const Selection& rows) {
                         reader.open({group, 0, span});
                         reader.advance(span);
                         return reader.read(column, &rows);
                       });
}

std::vector<SourcePtr> open_parquet(std::span<const InputFile> files, const ReadRequest& request,
                                    const ReadContext& context) {
  const auto sharers = std::make_shared<DictionarySharers>();
  const bool raw_durations = request.options.flag({"raw_durations"}).value_or(false);
  return open_each(files, context, [&](const InputFile& file) {
    return std::make_shared<ParquetSource>(file, sharers, raw_durations);
  });
}

}  // namespace

const FileFormat& parquet_format() {
  static const FileFormat kFormat{
      "Parquet", {"parquet", "parq", "pq"}, {"raw_durations"}, open_parquet};
  return kFormat;
}

}  // namespace swathe
