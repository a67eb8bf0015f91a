// A row group is a split, or several if it is large. A reader has one file open at a time, and
// touches a column only when it is read.
#include "io/parquet_source.h"

#include "io/parquet/chunk_reader.h"
#include "io/parquet/estimates.h"
#include "io/parquet/nested_reader.h"

namespace swathe {
namespace {

using Kind = ValueFormat::Kind;

/// Larger than other sources' splits, since each reader of a row group decodes its dictionaries.
constexpr uint64_t kSplitRows = 256 << 10;
/// Bounds the list of splits, whatever number of rows a footer claims.
constexpr uint64_t kMaxSplitsPerGroup = 1024;

struct Split {
  const RowGroup* group;
  uint64_t begin;
  uint64_t end;
};

class ParquetSource final : public Source, public std::enable_shared_from_this<ParquetSource> {
 public:
  explicit ParquetSource(const std::vector<std::string>& paths)
      : data_(paths), sharers_(data_.schema.size()) {
    for (const RowGroup& group : data_.groups) {
      const uint64_t count = std::clamp<uint64_t>(group.rows / kSplitRows, 1, kMaxSplitsPerGroup);
      const uint64_t size = (group.rows + count - 1) / count;
      for (uint64_t begin = 0; begin < group.rows; begin += size) {
        splits_.push_back({&group, begin, std::min(begin + size, group.rows)});
      }
    }
  }

  const Schema& schema() const override { return data_.schema; }
  uint64_t row_count() const override { return data_.rows; }
  size_t split_count() const override { return splits_.size(); }
  std::unique_ptr<SplitReader> make_reader() const override;
  SplitBounds bounds(size_t split, size_t column) const override {
    return splits_[split].group->claims(column).bounds;
  }
  ColumnStatistics statistics(size_t column) const override {
    return estimate_statistics(data_, column);
  }
  Vector sample(size_t column) const override;

 private:
  class Reader;

  Dataset data_;
  std::vector<Split> splits_;
  mutable std::vector<DictionarySharer> sharers_;
};

class ParquetSource::Reader final : public SplitReader {
 public:
  explicit Reader(std::shared_ptr<const ParquetSource> source)
      : source_(std::move(source)), chunks_(source_->schema().size()) {}

  void open(size_t split) override { open(source_->splits_[split]); }

  /// Keeps its dictionaries and its place if the split comes later in the same row group.
  void open(const Split& split) {
    if (split.group != group_ || split.begin < begin_) {
      for (auto& chunk : chunks_) chunk.reset();
    }
    if (group_ && group_->file != split.group->file) file_.reset();
    group_ = split.group;
    begin_ = split.begin;
    end_ = split.end;
    size_ = 0;
  }

  uint32_t advance(uint32_t max_rows) override {
    begin_ += size_;
    return size_ = std::min<uint64_t>(max_rows, end_ - begin_);
  }

  Vector read(size_t column, const Selection* rows) override {
    const Field& field = source_->schema()[column];
    const uint32_t count = rows ? rows->size() : size_;
    if (count == 0) return Vector::from_values(field.type, {});
    if (group_->file->column(column).format.kind == Kind::kNull) {
      return Vector::constant(Value::null(field.type), count);
    }
    if (!file_) file_.emplace(group_->file->path);
    try {
      if (!chunks_[column]) chunks_[column] = open_chunk(column);
      return chunks_[column]->read(begin_, size_, count == size_ ? nullptr : rows);
    } catch (...) {
      rethrow_for_file(group_->file->path, field.name);
    }
  }

 private:
  std::unique_ptr<ColumnReader> open_chunk(size_t column) const {
    const DatasetFile& file = *group_->file;
    const FileColumn& stored = file.column(column);
    if (stored.format.kind == Kind::kUnsupported) {
      throw SqlError(ErrorCode::kNotSupported, "{}",
                     stored.leaf < 0 ? "its nested type is not supported"
                                     : "decimals of over 38 digits are not supported");
    }
    if (file_->version() != file.footer->version()) {
      throw SqlError(ErrorCode::kIo, "it changed while it was being read");
    }
    if (stored.nested)
      return open_nested(*file_, *file.footer, group_->index, file.columns[column]);
    return std::make_unique<ChunkReader>(*file_,
                                         file.footer->locate(group_->index, file.columns[column]),
                                         stored.format, source_->sharers_[column]);
  }

  std::shared_ptr<const ParquetSource> source_;
  const RowGroup* group_ = nullptr;
  std::optional<File> file_;
  std::vector<std::unique_ptr<ColumnReader>> chunks_;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  uint32_t size_ = 0;
};

std::unique_ptr<SplitReader> ParquetSource::make_reader() const {
  return std::make_unique<Reader>(shared_from_this());
}

Vector ParquetSource::sample(size_t column) const {
  Reader reader(shared_from_this());
  return sample_column(data_, column, [&](size_t group, uint32_t span, const Selection& rows) {
    reader.open({&data_.groups[group], 0, span});
    reader.advance(span);
    return reader.read(column, &rows);
  });
}

}  // namespace

SourcePtr open_parquet(std::span<const std::string> patterns) {
  if (patterns.empty()) throw SqlError(ErrorCode::kInvalidArgument, "the list of files is empty");
  return std::make_shared<ParquetSource>(expand_paths(patterns));
}

}  // namespace swathe
