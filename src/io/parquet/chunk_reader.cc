#include "io/parquet/chunk_reader.h"

#include <parquet/types.h>

#include "base/simd.h"
#include "io/pieces.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr uint32_t kMaxSharedEntries = 1024;

/// Picking one value out of a page costs about as much as unpacking this many.
constexpr uint32_t kPickCost = 32;

/// For each row, the place of its value among those that are not NULL, of which there must be some.
/// A NULL row gets a neighbour's.
Selection value_places(Mask validity) {
  const Selection places(validity.size());
  const size_t first = std::ranges::find(validity, 1) - validity.begin();
  std::fill_n(places.data(), first + 1, 0);
  running_count(validity.subspan(first + 1), 0, places.data() + first + 1);
  return places;
}

/// Throws unless the codes, read as unsigned, are within a dictionary of `size` entries.
Vector check_codes(Vector codes, uint32_t size) {
  const uint64_t largest = dispatch_integer(codes.physical(), [&]<class T>() -> uint64_t {
    if constexpr (sizeof(T) <= 4) {
      using Code = std::make_unsigned_t<T>;
      return vectorized([all = std::span(codes.data<Code>(), codes.size())] {
        Code max = 0;
        for (const Code code : all) max = code > max ? code : max;
        return max;
      });
    }
    SWATHE_UNREACHABLE();
  });
  if (largest >= size) fail_corrupt("a dictionary code is out of range");
  codes.set_range({0, largest});
  return codes;
}

}  // namespace

ChunkDictionary DictionarySharer::share(const Vector& strings) {
  const uint32_t size = strings.size();
  if (size == 0 || size > kMaxSharedEntries)
    return {nullptr, std::make_shared<const Vector>(strings)};

  const std::lock_guard lock(mutex_);
  bool all_known = strings_ != nullptr;
  const Vector codes = generate_integers(TypeId::kInteger, size, [&](uint32_t i) {
    const auto found = codes_.find(view_of(strings.data<String>()[i]));
    if (found != codes_.end()) return found->second;
    all_known = false;
    return 0;
  });
  if (all_known) return {std::make_shared<const Vector>(codes), strings_};

  codes_.clear();
  strings_ = std::make_shared<const Vector>(own_strings(strings));
  for (uint32_t i = 0; i < size; ++i) codes_.emplace(view_of(strings_->data<String>()[i]), i);
  return {nullptr, strings_};
}

class ChunkReader::DataPage {
 public:
  DataPage(Page page, const ValueFormat& format, const std::optional<ChunkDictionary>& dictionary)
      : page_(std::move(page)),
        format_(format),
        value_count_(has_nulls() ? count_set(validity()) : page_.count) {
    const bool coded = page_.encoding == parquet::Encoding::RLE_DICTIONARY ||
                       page_.encoding == parquet::Encoding::PLAIN_DICTIONARY;
    if (value_count_ == 0) {
      unpacked_ = Vector::constant(Value::null(format.type), page_.count);
    } else if (coded) {
      if (!dictionary) fail_corrupt("a page refers to a dictionary that is not there");
      dictionary_ = &*dictionary;
      const uint32_t width = page_.values.take(1)[0];
      codes_.emplace(page_.values.bytes, width);
    }
  }

  uint64_t first_row() const { return page_.first_row; }
  uint64_t end_row() const { return page_.first_row + page_.count; }
  PagePosition next() const { return page_.next; }

  PageLevels levels_from(uint32_t offset) const {
    const auto from = [offset](const Owner& levels) {
      return levels ? static_cast<const uint8_t*>(levels.get()) + offset : nullptr;
    };
    return {from(page_.repetition), from(page_.definition), page_.count - offset};
  }

  Vector read(uint32_t offset, uint32_t count) {
    if (is_addressable()) return decode_plain(format_, values_from(offset), count);
    return finish(unpacked().slice(offset, count));
  }

  Vector pick(uint32_t offset, Rows rows) {
    if (is_addressable()) return pick_plain(offset, rows);
    const uint32_t span = rows.back() + 1;
    if (codes_ && !unpacked_ && !has_nulls() && rows.size() * kPickCost <= span) {
      return finish(checked(codes_->pick(offset, rows)));
    }
    return finish(gather(unpacked().slice(offset, span), rows));
  }

 private:
  bool has_nulls() const { return page_.validity != nullptr; }
  Mask validity() const { return {static_cast<const uint8_t*>(page_.validity.get()), page_.count}; }

  /// True if each row's value has a known place. Such a page is converted a window at a time, which
  /// stays in the cache.
  bool is_addressable() const {
    return page_.encoding == parquet::Encoding::PLAIN && format_.width > 0 && !has_nulls();
  }

  PageBytes values_from(uint32_t row) const {
    const size_t width = format_.width;
    return {PageBytes(page_.values).take(width * page_.count).subspan(width * row),
            page_.values.owner};
  }

  /// A stored code or a value for each row.
  const Vector& unpacked() {
    if (unpacked_) return *unpacked_;
    Vector values = codes_ ? checked(codes_->decode(value_count_))
                           : decode_values(format_, page_.encoding, page_.values, value_count_);
    if (has_nulls()) {
      values = gather(values, value_places(validity()));
      values.set_validity(page_.validity);
    }
    return unpacked_.emplace(std::move(values));
  }

  Vector pick_plain(uint32_t offset, Rows rows) const {
    const size_t width = format_.width;
    const Owner picked = pick_slots(values_from(offset).bytes.data(), width, rows).memory();
    const Bytes bytes(static_cast<const uint8_t*>(picked.get()), width * rows.size());
    return decode_plain(format_, {bytes, picked}, rows.size());
  }

  Vector checked(Vector codes) const { return check_codes(std::move(codes), dictionary_->size()); }

  /// Looks stored codes up.
  Vector finish(Vector stored) const {
    if (!codes_) return stored;
    const auto& [table, strings] = *dictionary_;
    const Vector found = table ? look_up(table, stored) : narrow(stored);
    return strings ? Vector::encoded(found, strings) : found;
  }

  Page page_;
  const ValueFormat& format_;
  uint32_t value_count_;  ///< Rows that are not NULL.
  const ChunkDictionary* dictionary_ = nullptr;
  std::optional<HybridDecoder> codes_;
  std::optional<Vector> unpacked_;
};

ChunkReader::ChunkReader(const OpenFile& file, const ChunkLocation& location,
                         const ValueFormat& format, DictionarySharer& sharer)
    : format_(format), sharer_(sharer), source_(file, location, format), behind_(source_.start()) {}

ChunkReader::~ChunkReader() = default;

Vector ChunkReader::read(uint64_t begin, uint32_t size, const Selection* rows) {
  drop_before(begin);
  return read_pieces(begin, size, rows, [this](uint64_t row) -> DataPage& { return page_at(row); });
}

PageLevels ChunkReader::levels_from(uint64_t row) {
  const DataPage& page = page_at(row);
  return page.levels_from(row - page.first_row());
}

void ChunkReader::drop_before(uint64_t row) {
  const auto kept =
      std::ranges::find_if(pages_, [row](const auto& page) { return page->end_row() > row; });
  if (kept != pages_.begin()) behind_ = kept[-1]->next();
  pages_.erase(pages_.begin(), kept);
}

ChunkReader::DataPage& ChunkReader::page_at(uint64_t row) {
  const auto after = std::ranges::upper_bound(pages_, row, {}, &DataPage::end_row);
  if (after != pages_.end() && (*after)->first_row() <= row) return **after;

  Page page = source_.find(after == pages_.begin() ? behind_ : after[-1]->next(), row);
  while (page.is_dictionary) {
    load_dictionary(page);
    page = source_.find(behind_, row);
  }
  return **pages_.insert(after, std::make_unique<DataPage>(std::move(page), format_, dictionary_));
}

void ChunkReader::load_dictionary(const Page& page) {
  if (dictionary_ || page.first_row > 0) fail_corrupt("a dictionary page is out of place");
  if (page.encoding != parquet::Encoding::PLAIN &&
      page.encoding != parquet::Encoding::PLAIN_DICTIONARY) {
    fail_corrupt("a dictionary page has an unknown encoding");
  }
  Vector entries = decode_plain(format_, page.values, page.count);
  dictionary_ = format_.kind == ValueFormat::Kind::kString
                    ? sharer_.share(entries)
                    : ChunkDictionary{std::make_shared<const Vector>(std::move(entries))};
  behind_ = page.next;
}

}  // namespace swathe
