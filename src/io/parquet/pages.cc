#include "io/parquet/pages.h"

#include <arrow/io/interfaces.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include <bit>

#include "io/arrow/library.h"
#include "io/parquet/long_page.h"
#include "vector/mask.h"

namespace swathe {
namespace {

/// If `may_cut` and the data is long, only its start is decompressed, and the reader is returned.
std::optional<SnappyReader> decompress(PageBytes& data, bool may_cut = false) {
  SnappyReader reader(std::exchange(data, {}));
  if (!may_cut || reader.size() < 4 * SnappyReader::kPiece) {
    data = reader.read_all();
    return std::nullopt;
  }
  reader.refill(data, 4);
  return reader;
}

/// A byte for each level.
Owner decode_levels(Bytes data, int highest, uint32_t count) {
  return HybridDecoder(data, std::bit_width<uint8_t>(highest)).decode(count).slot_memory();
}

/// The deprecated BIT_PACKED encoding, whose highest bit comes first.
Owner take_legacy_levels(PageBytes& data, int highest, uint32_t count) {
  const uint64_t width = std::bit_width<uint8_t>(highest);
  const Bytes bits = data.take((count * width + 7) / 8);
  const auto level_at = [=](uint32_t i) {
    uint8_t level = 0;
    for (uint64_t at = i * width; at < (i + 1) * width; ++at) {
      level = level << 1 | (bits[at / 8] >> (7 - at % 8) & 1);
    }
    return level;
  };
  return generate_array(count, level_at).memory();
}

/// A row has a value if its definition level is the highest.
void set_definition(Page& page, const Owner& levels, int highest) {
  const auto* in = static_cast<const uint8_t*>(levels.get());
  const auto has_value = [in, highest](uint32_t i) -> uint8_t { return in[i] == highest; };
  const Owner valid = highest == 1 ? levels : generate_array(page.count, has_value).memory();
  if (count_set({static_cast<const uint8_t*>(valid.get()), page.count}) == page.count) return;
  page.definition = levels;
  page.validity = valid;
}

void decode_definition(Page& page, Bytes data, int highest) {
  if (HybridDecoder(data, std::bit_width<uint8_t>(highest)).starts_with_run(highest, page.count))
    return;
  set_definition(page, decode_levels(data, highest, page.count), highest);
}

/// Takes the levels off the front of `page.values`, which libparquet has decompressed unless the
/// codec is Snappy. Returns a reader if the values are to be cut up as a LongPage.
std::optional<SnappyReader> open_data_page(const parquet::DataPage& header, bool is_snappy,
                                           const parquet::ColumnDescriptor& column, Page& page) {
  const int repeats = column.max_repetition_level(), highest = column.max_definition_level();
  const bool may_cut = page.encoding == parquet::Encoding::PLAIN && repeats == 0 &&
                       column.physical_type() == parquet::Type::BYTE_ARRAY;
  if (header.type() == parquet::PageType::DATA_PAGE_V2) {
    const auto& v2 = static_cast<const parquet::DataPageV2&>(header);
    const Bytes repetition = page.values.take(v2.repetition_levels_byte_length());
    const Bytes definition = page.values.take(v2.definition_levels_byte_length());
    if (repeats > 0) page.repetition = decode_levels(repetition, repeats, page.count);
    if (highest > 0) decode_definition(page, definition, highest);
    return is_snappy && v2.is_compressed() ? decompress(page.values, may_cut) : std::nullopt;
  }
  const auto& v1 = static_cast<const parquet::DataPageV1&>(header);
  const bool is_legacy =
      highest > 0 && v1.definition_level_encoding() == parquet::Encoding::BIT_PACKED;
  std::optional<SnappyReader> reader =
      is_snappy ? decompress(page.values, may_cut && !is_legacy) : std::nullopt;
  if (repeats > 0) {
    page.repetition = v1.repetition_level_encoding() == parquet::Encoding::BIT_PACKED
                          ? take_legacy_levels(page.values, repeats, page.count)
                          : decode_levels(page.values.take_counted(), repeats, page.count);
  }
  if (is_legacy) {
    set_definition(page, take_legacy_levels(page.values, highest, page.count), highest);
  } else if (highest > 0) {
    if (reader) reader->refill(page.values, counted_size(page.values.bytes));
    decode_definition(page, page.values.take_counted(), highest);
  }
  return reader;
}

}  // namespace

const parquet::ReaderProperties& reader_properties() {
  static const auto* properties = [] {
    auto* made = new parquet::ReaderProperties(arrow_pool());
    made->set_page_checksum_verification(true);
    return made;
  }();
  return *properties;
}

/// The chunk's bytes. Each read from the file reaches far enough to bring the next page's header.
class PageSource::Stream final : public arrow::io::InputStream {
 public:
  Stream(const OpenFile& file, uint64_t end) : file_(file), end_(end) {}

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

  const OpenFile& file_;
  uint64_t end_;
  uint64_t position_ = 0;
  Array<uint8_t> buffer_;
  uint64_t buffer_offset_ = 0;
};

PageSource::PageSource(const OpenFile& file, const ChunkLocation& location,
                       const ValueFormat& format)
    : location_(location), format_(format), stream_(std::make_shared<Stream>(file, location.end)) {}

PageSource::~PageSource() = default;

Page PageSource::find(PagePosition from, uint64_t row) {
  if (long_page_ && long_page_->is_ahead(row)) return long_page_->cut_at(row);
  long_page_ = nullptr;
  const PagePosition earlier = from;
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
  std::optional<SnappyReader> rest = open_data_page(header, is_snappy, *format_.descriptor, page);
  if (!rest) return page;
  long_page_ = std::make_unique<LongPage>(std::move(page), earlier, std::move(*rest));
  return long_page_->cut_at(row);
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
