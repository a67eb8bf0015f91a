#include "io/parquet/nested_reader.h"

#include <arrow/array/array_base.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include <deque>
#include <utility>

#include "io/arrow/batch.h"
#include "io/parquet/library.h"
#include "io/pieces.h"

namespace swathe {
namespace {

constexpr int64_t kPieceRows = 4096;
constexpr int64_t kReadBytes = 256 << 10;

parquet::ArrowReaderProperties arrow_properties() {
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_batch_size(kPieceRows);
  properties.set_pre_buffer(false);
  properties.set_arrow_extensions_enabled(true);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  return properties;
}

void check(const arrow::Status& status) {
  if (status.ok()) return;
  throw SqlError(status.IsNotImplemented() ? ErrorCode::kNotSupported : ErrorCode::kCorruptData,
                 "{}", status.message());
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

class FileAdapter final : public arrow::io::RandomAccessFile {
 public:
  explicit FileAdapter(const File& file) : file_(file) {}

  arrow::Result<int64_t> GetSize() override { return file_.version().size; }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Seek(int64_t position) override {
    position_ = std::min<uint64_t>(position, file_.version().size);
    return arrow::Status::OK();
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    const Array<uint8_t> bytes = take(size);
    return std::make_shared<SharedBuffer>(bytes, bytes.memory());
  }
  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    const Array<uint8_t> bytes = take(size);
    std::ranges::copy(bytes, static_cast<uint8_t*>(out));
    return bytes.size();
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  Array<uint8_t> take(uint64_t size) {
    size = std::min(size, file_.version().size - position_);
    return file_.read(std::exchange(position_, position_ + size), size);
  }

  const File& file_;
  uint64_t position_ = 0;
};

/// Some decoded rows, for read_pieces().
struct Piece {
  const ArrowFormat& format;
  uint64_t first;
  std::shared_ptr<const ArrowArray> array;

  uint64_t first_row() const { return first; }
  uint64_t end_row() const { return first + array->length; }
  Vector read(uint64_t offset, uint32_t count) const { return convert({offset, count}); }
  Vector pick(uint64_t offset, Rows rows) const {
    return convert({offset, static_cast<uint32_t>(rows.size()), rows.data()});
  }
  Vector convert(const ArrowRows& rows) const {
    return import_values(format, *array, rows, {array});
  }
};

/// Decodes a row group from its start, and keeps the pieces that the window has not passed.
class NestedReader final : public ColumnReader {
 public:
  NestedReader(const File& file, const Footer& footer, int group, size_t column)
      : format_(*footer.columns()[column].nested) {
    const parquet::SchemaDescriptor& schema = *footer.metadata()->schema();
    std::vector<int> leaves;
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      if (schema.GetColumnRoot(leaf) == schema.group_node()->field(column).get()) {
        leaves.push_back(leaf);
      }
    }
    parquet::ReaderProperties properties = reader_properties();
    properties.enable_buffered_stream();
    properties.set_buffer_size(kReadBytes);
    file_ = checked(parquet::arrow::FileReader::Make(
        properties.memory_pool(),
        parquet::ParquetFileReader::Open(std::make_shared<FileAdapter>(file), properties,
                                         footer.metadata()),
        arrow_properties()));
    batches_ = checked(file_->GetRecordBatchReader({group}, leaves));
  }

  Vector read(uint64_t begin, uint32_t size, const Selection* rows) override {
    while (!pieces_.empty() && pieces_.front().end_row() <= begin) pieces_.pop_front();
    return read_pieces(begin, size, rows, [&](uint64_t row) -> const Piece& {
      while (decoded_ <= row) decode_piece(begin);
      return *std::ranges::upper_bound(pieces_, row, {}, &Piece::end_row);
    });
  }

 private:
  /// Keeps the piece unless it ends before row `begin`.
  void decode_piece(uint64_t begin) {
    const std::shared_ptr<arrow::RecordBatch> batch = checked(batches_->Next());
    if (!batch || batch->num_rows() == 0 || batch->num_columns() != 1) {
      fail_corrupt("it has fewer rows than its row group");
    }
    const uint64_t first = std::exchange(decoded_, decoded_ + batch->num_rows());
    if (decoded_ <= begin) return;
    // The reader checks neither text nor that a struct's fields have the same number of rows.
    check(batch->ValidateFull());
    const auto array = std::make_shared<Held<ArrowArray>>();
    check(arrow::ExportArray(*batch->column(0), array.get()));
    pieces_.push_back({format_, first, array});
  }

  const ArrowFormat& format_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::deque<Piece> pieces_;
  uint64_t decoded_ = 0;
};

}  // namespace

void describe_nested_columns(const parquet::FileMetaData& metadata, std::span<FileColumn> columns) {
  if (std::ranges::none_of(columns, [](const FileColumn& c) { return c.leaf < 0; })) return;
  std::shared_ptr<arrow::Schema> schema;
  const arrow::Status status = parquet::arrow::FromParquetSchema(
      metadata.schema(), arrow_properties(), metadata.key_value_metadata(), &schema);
  if (!status.ok() || !std::cmp_equal(schema->num_fields(), columns.size())) return;
  for (int i = 0; i < schema->num_fields(); ++i) {
    Held<ArrowSchema> field;
    if (columns[i].leaf >= 0 || !arrow::ExportField(*schema->field(i), &field).ok()) continue;
    const auto format = std::make_shared<const ArrowFormat>(parse_format(field));
    if (!format->type.is_nested() || format->codes) continue;
    columns[i].format = {ValueFormat::Kind::kNested, format->type};
    columns[i].nested = format;
  }
}

std::unique_ptr<ColumnReader> open_nested(const File& file, const Footer& footer, size_t group,
                                          size_t column) {
  return std::make_unique<NestedReader>(file, footer, static_cast<int>(group), column);
}

}  // namespace swathe
