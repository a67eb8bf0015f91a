#include "io/parquet/pages.h"

#include <arrow/io/interfaces.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include "io/parquet/library.h"
#include "io/parquet/snappy.h"
#include "vector/mask.h"

namespace swathe {
namespace {

void decompress(PageBytes& data) {
  const Array<uint8_t> bytes = decompress_snappy(data.bytes);
  data = {bytes, bytes.memory()};
}

/// Where a column is not nested, a definition level of 1 is a value and 0 is NULL.
Owner decode_validity(Bytes levels, uint32_t count) {
  const HybridDecoder decoder(levels, 1);
  if (decoder.starts_with_run(1, count)) return {};
  const Vector bytes = decoder.decode(count);
  return count_set({bytes.data<uint8_t>(), count}) == count ? nullptr : bytes.slot_memory();
}

/// The deprecated BIT_PACKED encoding, whose highest bit comes first.
Owner decode_legacy_validity(Bytes levels, uint32_t count) {
  return generate_array(
             count, [levels](uint32_t i) -> uint8_t { return levels[i / 8] >> (7 - i % 8) & 1; })
      .memory();
}

/// Takes the levels off the front of `page.values`, which libparquet has decompressed unless the
/// codec is Snappy.
void open_data_page(const parquet::DataPage& header, bool is_snappy, bool nullable, Page& page) {
  if (header.type() == parquet::PageType::DATA_PAGE_V2) {
    const auto& v2 = static_cast<const parquet::DataPageV2&>(header);
    page.values.take(v2.repetition_levels_byte_length());
    const Bytes levels = page.values.take(v2.definition_levels_byte_length());
    if (nullable) page.validity = decode_validity(levels, page.count);
    if (is_snappy && v2.is_compressed()) decompress(page.values);
    return;
  }
  if (is_snappy) decompress(page.values);
  if (!nullable) return;
  const auto& v1 = static_cast<const parquet::DataPageV1&>(header);
  page.validity = v1.definition_level_encoding() == parquet::Encoding::BIT_PACKED
                      ? decode_legacy_validity(page.values.take((page.count + 7) / 8), page.count)
                      : decode_validity(page.values.take_counted(), page.count);
}

}  // namespace

/// The chunk's bytes. Each read from the file reaches far enough to bring the next page's header.
class PageSource::Stream final : public arrow::io::InputStream {
 public:
  Stream(const File& file, uint64_t end) : file_(file), end_(end) {}

  void seek(uint64_t offset) { position_ = offset; }
  uint64_t position() const { return position_; }

  arrow::Result<std::string_view> Peek(int64_t size) override {
    // libparquet asks for far more than most headers need, and asks again if it gets too little.
    const Bytes bytes =
        fetch(size == parquet::kDefaultPageHeaderSize ? kUsualHeader : size, kLeastForHeader);
    return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    const Bytes bytes = fetch(size);
    position_ += bytes.size();
    return std::make_shared<SharedBuffer>(bytes, buffer_.memory());
  }
  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    const Bytes bytes = fetch(size);
    position_ += bytes.size();
    std::ranges::copy(bytes, static_cast<uint8_t*>(out));
    return bytes.size();
  }
  bool supports_zero_copy() const override { return true; }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  static constexpr int64_t kUsualHeader = 1024;
  /// A page that is wanted is likely to be followed by others. One whose header alone is, less so.
  static constexpr uint64_t kLeastForPage = 128 << 10;
  static constexpr uint64_t kLeastForHeader = 8 << 10;

  Bytes fetch(uint64_t size, uint64_t least_read = kLeastForPage) {
    size = std::min(size, end_ - position_);
    if (position_ < buffer_offset_ || position_ + size > buffer_offset_ + buffer_.size()) {
      const uint64_t wanted = std::max(least_read, size + kUsualHeader);
      buffer_ = file_.read(position_, std::min(wanted, end_ - position_));
      buffer_offset_ = position_;
    }
    return {buffer_.data() + (position_ - buffer_offset_), size};
  }

  const File& file_;
  uint64_t end_;
  uint64_t position_ = 0;
  Array<uint8_t> buffer_;
  uint64_t buffer_offset_ = 0;
};

PageSource::PageSource(const File& file, const ChunkLocation& location, const ValueFormat& format)
    : location_(location), format_(format), stream_(std::make_shared<Stream>(file, location.end)) {}

PageSource::~PageSource() = default;

Page PageSource::find(PagePosition from, uint64_t row) {
  // A reader decompresses every page into one buffer, so each page gets a reader of its own.
  stream_->seek(from.offset);
  const auto codec = static_cast<arrow::Compression::type>(location_.codec);
  const bool is_snappy = codec == arrow::Compression::SNAPPY;
  const auto reader = parquet::PageReader::Open(
      stream_, INT64_MAX, is_snappy ? arrow::Compression::UNCOMPRESSED : codec, reader_properties(),
      *format_.descriptor, location_.always_compressed);
  reader->set_data_page_filter([&](const parquet::DataPageStats& header) {
    const bool skip = from.row + header.num_values <= row;
    if (skip) from.row += header.num_values;
    return skip;
  });
  const std::shared_ptr<parquet::Page> found = reader->NextPage();
  if (!found) fail_corrupt("a column has fewer rows than its row group");

  Page page{.first_row = from.row, .next = {stream_->position(), from.row}};
  page.values = {{found->data(), static_cast<size_t>(found->size())}, found->buffer()};
  if (found->type() == parquet::PageType::DICTIONARY_PAGE) {
    const auto& header = static_cast<const parquet::DictionaryPage&>(*found);
    page.is_dictionary = true;
    page.count = header.num_values();
    page.encoding = header.encoding();
    if (is_snappy) decompress(page.values);
    return page;
  }
  const auto& header = static_cast<const parquet::DataPage&>(*found);
  page.count = header.num_values();
  page.encoding = header.encoding();
  page.next.row += page.count;
  if (page.next.row > location_.rows) fail_corrupt("a column has more rows than its row group");
  open_data_page(header, is_snappy, format_.descriptor->max_definition_level() > 0, page);
  return page;
}

uint32_t PageSource::dictionary_size() {
  stream_->seek(location_.begin);
  const auto page = parquet::PageReader::Open(stream_, INT64_MAX, arrow::Compression::UNCOMPRESSED,
                                              reader_properties(), *format_.descriptor)
                        ->NextPage();
  if (!page || page->type() != parquet::PageType::DICTIONARY_PAGE) return 0;
  return static_cast<const parquet::DictionaryPage&>(*page).num_values();
}

}  // namespace swathe
