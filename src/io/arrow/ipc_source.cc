// Arrow's IPC formats, which Feather is another name for, as a file format.
//
// A file with a footer is read batch by batch as it is scanned, and only in the columns that are
// used. A stream has no index, so it is read through when it is opened, and then held if it is
// small. Nothing in either is trusted until Arrow has validated it.
#include <arrow/c/bridge.h>
#include <arrow/ipc/feather.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include <numeric>
#include <utility>

#include "io/arrow/batch.h"
#include "io/arrow/library.h"
#include "io/extrapolate.h"
#include "io/files/format.h"
#include "io/pieces.h"
#include "io/utf8.h"
#include "memory/charge.h"
#include "storage/sample.h"

namespace swathe {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using FileReaderPtr = std::shared_ptr<arrow::ipc::RecordBatchFileReader>;

constexpr uint64_t kSplitRows = 128 << 10;

/// With no `columns`, all are read.
arrow::ipc::IpcReadOptions read_options(std::vector<int> columns = {}) {
  arrow::ipc::IpcReadOptions options;
  options.memory_pool = arrow_pool();
  options.use_threads = false;
  options.included_fields = std::move(columns);
  return options;
}

FileReaderPtr open_indexed(const InputFile& file, std::vector<int> columns = {}) {
  return checked(arrow::ipc::RecordBatchFileReader::Open(as_arrow_file(file.open()),
                                                         read_options(std::move(columns))));
}

struct Contents {
  std::shared_ptr<arrow::Schema> schema;
  uint64_t rows = 0;
  size_t batch_count = 0;
  std::vector<BatchPtr> held;    ///< All batches, or none if they are read as they are needed.
  std::vector<uint64_t> starts;  ///< In a stream, the offset of each batch.

  void count(const arrow::RecordBatch& batch) {
    check(batch.ValidateFull());
    rows += batch.num_rows();
    ++batch_count;
  }
};

/// Reads the batches of a stream in any order. Its dictionaries must not change.
class StreamSeeker {
 public:
  StreamSeeker(const InputFile& file, std::vector<int> columns)
      : input_(as_arrow_file(file.open())),
        reader_(checked(
            arrow::ipc::RecordBatchStreamReader::Open(input_, read_options(std::move(columns))))),
        first_(checked(reader_->Next())) {}

  BatchPtr read(size_t batch, uint64_t start) {
    if (batch > 0) check(input_->Seek(static_cast<int64_t>(start)));
    BatchPtr found = batch == 0 ? first_ : checked(reader_->Next());
    if (!found) throw SqlError(ErrorCode::kIo, "it changed while it was being read");
    return found;
  }

 private:
  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  std::shared_ptr<arrow::ipc::RecordBatchStreamReader> reader_;
  BatchPtr first_;  ///< The dictionaries are read with it.
};

/// Unless it `must_hold` the batches, it drops them all when memory gets short.
Contents read_stream(const OpenFilePtr& file, bool must_hold, const Cancellation& cancellation) {
  const auto input = as_arrow_file(file);
  const auto reader = checked(arrow::ipc::RecordBatchStreamReader::Open(input, read_options()));
  Contents contents{reader->schema()};
  uint64_t end_of_batches = checked(input->Tell());
  while (BatchPtr batch = checked(reader->Next())) {
    cancellation.check();
    const arrow::ipc::ReadStats seen = reader->stats();
    if (!must_hold && seen.num_dictionary_deltas + seen.num_replaced_dictionaries > 0) {
      contents = {};
      return read_stream(file, true, cancellation);
    }
    const bool holds = contents.held.size() == contents.batch_count;
    contents.count(*batch);
    contents.held.push_back(std::move(batch));
    if (!must_hold && !(holds && has_memory_to_spare())) contents.held.clear();
    contents.starts.push_back(std::exchange(end_of_batches, checked(input->Tell())));
  }
  // A writer that is killed leaves whole batches, and no marker after them.
  const uint64_t end = checked(input->Tell());
  if (end == end_of_batches || file->read(end - 4, 4)[3] != 0) {
    throw SqlError(ErrorCode::kCorruptData, "it is truncated: the stream has no end marker");
  }
  if (end != file->size()) throw SqlError(ErrorCode::kCorruptData, "data follows the stream's end");
  return contents;
}

Contents read_old_feather(const OpenFilePtr& file) {
  ARROW_SUPPRESS_DEPRECATION_WARNING
  const auto reader = checked(arrow::ipc::feather::Reader::Open(as_arrow_file(file)));
  ARROW_UNSUPPRESS_DEPRECATION_WARNING
  std::shared_ptr<arrow::Table> table;
  check(reader->Read(&table));
  check(table->Validate());
  Contents contents{table->schema()};
  for (BatchPtr& batch : checked(arrow::TableBatchReader(*table).ToRecordBatches())) {
    contents.count(*batch);
    contents.held.push_back(std::move(batch));
  }
  return contents;
}

Contents read_contents(const InputFile& file, const Cancellation& cancellation) {
  const OpenFilePtr opened = file.open();
  const std::string magic = opened->head(6);
  if (magic.starts_with("FEA1")) return read_old_feather(opened);
  if (magic != "ARROW1") return read_stream(opened, false, cancellation);
  const FileReaderPtr reader = open_indexed(file);
  const int64_t rows = checked(reader->CountRows());
  if (rows < 0) throw SqlError(ErrorCode::kCorruptData, "it has an impossible number of rows");
  return {reader->schema(), static_cast<uint64_t>(rows),
          static_cast<size_t>(reader->num_record_batches())};
}

class IpcSource final : public Source, public std::enable_shared_from_this<IpcSource> {
 public:
  IpcSource(const InputFile& file, const Cancellation& cancellation)
      : file_(file), contents_(read_contents(file, cancellation)) {
    for (const auto& field : contents_.schema->fields()) {
      if (!is_utf8(field->ToString())) {
        throw SqlError(ErrorCode::kCorruptData, "a column's name is not valid UTF-8");
      }
      Held<ArrowSchema> exported;
      check(arrow::ExportField(*field, &exported));
      formats_.push_back(parse_format(exported));
      schema_.push_back({field->name(), open_type(formats_.back())});
    }
    if (contents_.rows > 0) {
      batches_per_split_ =
          std::max<uint64_t>(1, kSplitRows * contents_.batch_count / contents_.rows);
    }
  }

  const Schema& schema() const override { return schema_; }
  uint64_t row_count() const override { return contents_.rows; }
  size_t split_count() const override {
    return (contents_.batch_count + batches_per_split_ - 1) / batches_per_split_;
  }
  std::unique_ptr<SplitReader> make_reader() const override;
  ColumnStatistics statistics(size_t column) const override {
    return {.range = schema_[column].type.range()};
  }
  Vector sample(size_t column) const override;

 private:
  class Reader;

  InputFile file_;
  Contents contents_;
  Schema schema_;
  std::vector<ArrowFormat> formats_;
  size_t batches_per_split_ = 1;
};

class IpcSource::Reader final : public SplitReader {
 public:
  explicit Reader(std::shared_ptr<const IpcSource> source)
      : source_(std::move(source)), columns_(source_->schema_.size()) {
    included_.resize(columns_.size());
    std::iota(included_.begin(), included_.end(), 0);
  }

  void expect(const ScanHints& hints) override {
    if (!source_->contents_.held.empty()) return;
    included_.assign(hints.columns.begin(), hints.columns.end());
    if (included_.empty()) included_ = {0};  // A batch's length comes with a column.
    std::ranges::sort(included_);
    included_.erase(std::unique(included_.begin(), included_.end()), included_.end());
  }

  void open(size_t split) override {
    open_batches(split * source_->batches_per_split_, source_->batches_per_split_);
  }

  void open_batches(size_t first, size_t count) {
    next_batch_ = first;
    end_batch_ = std::min(first + count, source_->contents_.batch_count);
    begin_ = length_ = size_ = 0;
  }

  uint32_t advance(uint32_t max_rows) override {
    begin_ += size_;
    while (begin_ == length_ && next_batch_ < end_batch_) load(next_batch_++);
    return size_ = std::min<uint64_t>(max_rows, length_ - begin_);
  }

  Vector read(size_t column, const Selection* rows) override {
    const ArrowFormat& format = source_->formats_[column];
    if (rows && rows->empty()) return Vector::from_values(format.type, {});
    try {
      check_supported(format);
      const Column& loaded = exported(column);
      const ArrowRows wanted{begin_, rows ? static_cast<uint32_t>(rows->size()) : size_,
                             rows ? rows->data() : nullptr};
      if (!format.codes) return import_values(format, *loaded.array, wanted, {loaded.array});
      return import_encoded(format, *loaded.array, wanted, loaded.dictionary, {loaded.array});
    } catch (...) {
      rethrow_for_file(source_->file_.path(), source_->schema_[column].name);
    }
  }

 private:
  struct Column {
    std::shared_ptr<const ArrowArray> array;    ///< Null until it is read in this batch.
    std::shared_ptr<const ArrowArray> entries;  ///< What `dictionary` was made from.
    ArrowDictionary dictionary;
  };

  void load(size_t batch) {
    try {
      const std::vector<BatchPtr>& held = source_->contents_.held;
      batch_ = held.empty() ? read_from_file(batch) : held[batch];
      if (held.empty()) check(batch_->ValidateFull());
    } catch (...) {
      rethrow_for_file(source_->file_.path());
    }
    for (Column& column : columns_) column.array = nullptr;
    begin_ = 0;
    length_ = batch_->num_rows();
  }

  BatchPtr read_from_file(size_t batch) {
    const std::vector<uint64_t>& starts = source_->contents_.starts;
    if (starts.empty()) {
      if (!file_) file_ = open_indexed(source_->file_, included_);
      return checked(file_->ReadRecordBatch(static_cast<int>(batch)));
    }
    if (!stream_) stream_.emplace(source_->file_, included_);
    return stream_->read(batch, starts[batch]);
  }

  const Column& exported(size_t place) {
    Column& column = columns_[place];
    if (column.array) return column;
    const auto found = std::ranges::lower_bound(included_, static_cast<int>(place));
    SWATHE_CHECK(found != included_.end() && std::cmp_equal(*found, place));
    const auto array = std::make_shared<Held<ArrowArray>>();
    check(arrow::ExportArray(*batch_->column(found - included_.begin()), array.get()));
    if (array->dictionary &&
        !(column.entries && same_memory(*column.entries, *array->dictionary))) {
      column.dictionary = import_dictionary(source_->formats_[place], *array->dictionary, {array});
      column.entries = {array, array->dictionary};
    }
    column.array = array;
    return column;
  }

  std::shared_ptr<const IpcSource> source_;
  std::vector<int> included_;  ///< The columns that batches have, in order.
  FileReaderPtr file_;
  std::optional<StreamSeeker> stream_;
  BatchPtr batch_;
  std::vector<Column> columns_;
  size_t next_batch_ = 0;
  size_t end_batch_ = 0;
  uint64_t length_ = 0;
  uint64_t begin_ = 0;
  uint32_t size_ = 0;
};

std::unique_ptr<SplitReader> IpcSource::make_reader() const {
  return std::make_unique<Reader>(shared_from_this());
}

Vector IpcSource::sample(size_t column) const {
  constexpr uint32_t kBatches = 4;
  const bool whole = row_count() <= kSampleRows;
  return sample_or_nulls(formats_[column].type, std::min(row_count(), kSampleRows), [&] {
    Reader reader(shared_from_this());
    reader.expect({{column}});
    const Selection batches = spread_rows(contents_.batch_count, whole ? UINT32_MAX : kBatches);
    std::vector<Vector> pieces = {Vector::from_values(formats_[column].type, {})};
    for (const uint32_t batch : batches) {
      reader.open_batches(batch, 1);
      const Selection rows = spread_rows(reader.advance(INT32_MAX),
                                         whole ? kSampleRows : kSampleRows / batches.size());
      pieces.push_back(reader.read(column, &rows));
    }
    return concatenate(pieces);
  });
}

std::vector<SourcePtr> open_ipc(std::span<const InputFile> files, const ReadRequest&,
                                const ReadContext& context) {
  return open_each(files, context, [&](const InputFile& file) {
    return std::make_shared<IpcSource>(file, context.cancellation());
  });
}

}  // namespace

const FileFormat& arrow_format() {
  static const FileFormat kFormat{"Arrow", {"arrow", "arrows", "feather", "ipc"}, {}, open_ipc};
  return kFormat;
}

}  // namespace swathe
