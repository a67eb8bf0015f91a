#include "io/parquet/footer.h"

#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <cmath>
#include <cstring>
#include <list>

#include "memory/budget.h"
#include "memory/cache_account.h"
#include "vector/mask.h"
#include "vector/nested.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

using Kind = ValueFormat::Kind;

class FooterCache {
 public:
  std::shared_ptr<const Footer> find(const FileVersion& version) {
    const std::lock_guard lock(mutex_);
    const auto found = by_version_.find(version);
    if (found == by_version_.end()) return nullptr;
    std::shared_ptr<const Footer> footer = found->second->footer;
    touch(entries_, found->second);
    return footer;
  }

  void add(const std::shared_ptr<const Footer>& footer) {
    Entries added = {{footer}};
    const std::lock_guard lock(mutex_);
    if (by_version_.try_emplace(footer->version(), added.begin()).second) {
      touch(added, added.begin());
    }
  }

 private:
  static constexpr size_t kCapacity = 128 << 20;

  struct Entry {
    std::shared_ptr<const Footer> footer;
    size_t weight = 0;
  };
  using Entries = std::list<Entry>;

  /// Moves the entry to the front, and weighs it again, since a footer grows with use.
  void touch(Entries& from, Entries::iterator entry) {
    entries_.splice(entries_.begin(), from, entry);
    weight_ -= std::exchange(entry->weight, entry->footer->weight());
    weight_ += entry->weight;
    evict_down_to(kCapacity);
  }

  void evict_down_to(size_t most) {
    for (; weight_ > most; entries_.pop_back()) {
      weight_ -= entries_.back().weight;
      by_version_.erase(entries_.back().footer->version());
    }
    account_.set_bytes(weight_);
  }

  ForkSafeMutex mutex_;
  Entries entries_;  ///< The one that was used last comes first.
  std::map<FileVersion, Entries::iterator> by_version_;
  size_t weight_ = 0;
  CacheAccount account_{[this](size_t most) {
    const std::lock_guard lock(mutex_);
    evict_down_to(most);
  }};
};

Array<uint8_t> read_metadata(const OpenFile& file) {
  constexpr uint64_t kTail = 8, kHead = 4;
  const uint64_t size = file.size();
  if (size < kHead + kTail) fail_corrupt("it is too short to be Parquet");
  const Array<uint8_t> tail = file.read(size - kTail, kTail);
  const std::string_view magic(reinterpret_cast<const char*>(tail.data()) + 4, 4);
  if (magic == "PARE") throw SqlError(ErrorCode::kNotSupported, "it is encrypted");
  if (magic != "PAR1") fail_corrupt("it is not Parquet, or it is truncated");
  const auto length = load_unaligned<uint32_t>(tail.data());
  if (length > size - kHead - kTail) fail_corrupt("its footer is longer than the file");
  return file.read(size - kTail - length, length);
}

/// Writers from before the format defined an order for each type compared everything as signed.
bool has_reliable_order(const ValueFormat& format) {
  const bool defined =
      format.descriptor->column_order().get_order() == parquet::ColumnOrder::TYPE_DEFINED_ORDER;
  switch (format.kind) {
    case Kind::kBoolean:
    case Kind::kFloating: return true;
    case Kind::kInteger: return defined || !format.integers.is_unsigned;
    case Kind::kUuid: return defined;
    case Kind::kBigEndianDecimal: return defined && format.width > 0;
    case Kind::kString:
      return defined && !format.descriptor->logical_type()->is_geometry() &&
             !format.descriptor->logical_type()->is_geography();
    default: return false;
  }
}

/// NULL if the bytes are no value of the type. A shortened string is still a bound.
Value decode_bound(const ValueFormat& format, const std::string& stored) {
  if (format.kind == Kind::kString) return Value::text(stored, format.type);
  if (stored.size() != std::max(format.width, 1u)) return {};
  const Array<uint8_t> bytes(stored.size());
  std::memcpy(bytes.data(), stored.data(), stored.size());
  try {
    return decode_plain(format, {bytes, bytes.memory()}, 1).value(format.type, 0);
  } catch (const SqlError&) {
    return {};
  }
}

ChunkClaims read_claims(const parquet::ColumnChunkMetaData& chunk, const ValueFormat& format,
                        uint64_t rows) {
  ChunkClaims claims{.nullable = format.descriptor->max_definition_level() > 0};
  const auto stats = chunk.encoded_statistics();  // Null from writers that got them wrong.
  if (!stats) return claims;
  SplitBounds& bounds = claims.bounds;
  if (stats->has_null_count && claims.nullable) {
    claims.nullable = stats->null_count != 0;
    bounds.all_null = static_cast<uint64_t>(stats->null_count) == rows;
  }
  if (stats->has_min && stats->has_max && !bounds.all_null) {
    bounds = decode_bounds(format, stats->min(), stats->max());
  }
  return claims;
}

/// Unchecked.
ByteRange claimed_bytes(const parquet::ColumnChunkMetaData& chunk) {
  int64_t begin = chunk.data_page_offset();
  if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0) {
    begin = std::min(begin, chunk.dictionary_page_offset());
  }
  const auto first = static_cast<uint64_t>(begin);
  return {first, first + chunk.total_compressed_size()};
}

bool is_all_dictionary(const parquet::ColumnChunkMetaData& chunk) {
  return chunk.has_dictionary_page() &&
         std::ranges::all_of(chunk.encoding_stats(), [](const parquet::PageEncodingStats& pages) {
           return pages.page_type == parquet::PageType::DICTIONARY_PAGE ||
                  pages.encoding == parquet::Encoding::RLE_DICTIONARY ||
                  pages.encoding == parquet::Encoding::PLAIN_DICTIONARY;
         });
}

/// The same rows, in memory of their own.
Vector copy_of(const Vector& rows) {
  const bool is_list = rows.physical() == Physical::kList;
  const Vector copy = gather(flatten(is_list ? compact_lists(rows) : rows), all_rows(rows.size()));
  if (is_list) return with_elements(copy, copy_of(elements_of(copy)));
  if (copy.physical() != Physical::kStruct) return own_strings(copy);
  std::vector<Vector> fields;
  for (const Vector& field : copy.children()) fields.push_back(copy_of(field));
  return with_nulls(Vector::structure(copy.size(), std::move(fields)), copy.validity_memory());
}

}  // namespace

SplitBounds decode_bounds(const ValueFormat& format, const std::string& min,
                          const std::string& max) {
  if (!has_reliable_order(format)) return {};
  const Value low = decode_bound(format, min), high = decode_bound(format, max);
  if (low.is_null() || high.is_null() || compare(low, high) > 0) return {};
  if (!format.type.is_floating()) return {low, high};
  // Statistics leave out NaN, which for us is above every number.
  return std::isnan(high.as_double()) ? SplitBounds{} : SplitBounds{low};
}

std::shared_ptr<const Footer> Footer::of(const InputFile& file) {
  static auto* cache = new FooterCache;  // Never destroyed: its samples are in pooled memory.
  if (auto footer = cache->find(file.version())) return footer;
  const bool is_lasting = file.version().is_lasting();
  auto footer = std::make_shared<const Footer>(file);
  if (is_lasting) cache->add(footer);
  return footer;
}

Footer::Footer(const InputFile& file) : version_(file.version()) {
  const Array<uint8_t> bytes = read_metadata(*file.open());
  metadata_ = parquet::FileMetaData::Make(bytes.data(), static_cast<int64_t>(bytes.size()));
  if (metadata_->is_encryption_algorithm_set()) {
    throw SqlError(ErrorCode::kNotSupported, "it is encrypted");
  }
  columns_ = list_columns(*metadata_);
  if (columns_.empty()) throw SqlError(ErrorCode::kNotSupported, "it has no columns");
  claims_ = std::vector<ColumnClaims>(columns_.size());
  for (int i = 0; i < metadata_->num_row_groups(); ++i) {
    const auto group = metadata_->RowGroup(i);
    if (group->num_columns() != metadata_->num_columns()) {
      fail_corrupt("a row group does not match the schema");
    }
    // count(*) reads no pages, so nothing else would notice a wrong number of rows.
    const int64_t rows = group->num_rows();
    if (rows < 0 || __builtin_add_overflow(row_count_, rows, &row_count_) ||
        (rows > 0 && group->ColumnChunk(0)->num_values() < rows)) {
      fail_corrupt("a row group has an impossible number of rows");
    }
    if (rows > 0) filled_groups_.push_back(i);
    group_rows_.push_back(rows);
  }
  constexpr size_t kBytesPerChunk = 1024;  // What libparquet's structs take, parsed.
  metadata_bytes_ =
      bytes.size() + kBytesPerChunk * (group_rows_.size() + 1) * metadata_->num_columns();
}

size_t Footer::own_column_count() const { return metadata_->schema()->group_node()->field_count(); }

ByteRange Footer::bytes_of(size_t group, int leaf) const {
  const ByteRange bytes = claimed_bytes(*metadata_->RowGroup(group)->ColumnChunk(leaf));
  return bytes.begin <= bytes.end && bytes.end <= version_.size ? bytes : ByteRange{};
}

ChunkLocation Footer::locate(size_t group, size_t column) const {
  const auto chunk = metadata_->RowGroup(group)->ColumnChunk(columns_[column].first_leaf);
  if (!chunk->file_path().empty()) {
    throw SqlError(ErrorCode::kNotSupported, "its data is in another file");
  }
  const auto [begin, end] = claimed_bytes(*chunk);
  if (begin > end || end > version_.size) fail_corrupt("its data lies outside the file");
  using Writer = parquet::ApplicationVersion;
  const Writer& writer = metadata_->writer_version();
  // Early parquet-mr left the dictionary page's header out of the size.
  const uint64_t slack = writer.VersionLt(Writer::PARQUET_816_FIXED_VERSION()) ? 100 : 0;
  const bool is_in_list = columns_[column].format.descriptor->max_repetition_level() > 0;
  return {begin, std::min(end + slack, version_.size),
          is_in_list ? static_cast<uint64_t>(chunk->num_values()) : group_rows_[group],
          chunk->compression(), writer.VersionLt(Writer::PARQUET_CPP_10353_FIXED_VERSION())};
}

const ChunkClaims& Footer::claims(size_t group, size_t column) const {
  ColumnClaims& all = claims_[column];
  all.once.run([&] {
    const FileColumn& source = columns_[column];
    const size_t missing = group_rows_.size() - all.groups.size();  // None after a failed attempt.
    all.groups.resize(group_rows_.size());
    added_bytes_ += missing * sizeof(ChunkClaims);
    if (!source.is_leaf()) return;
    for (size_t i = 0; i < all.groups.size(); ++i) {
      try {
        const auto chunk = metadata_->RowGroup(i)->ColumnChunk(source.first_leaf);
        all.groups[i] = read_claims(*chunk, source.format, group_rows_[i]);
      } catch (const parquet::ParquetException&) {
        continue;  // Damaged statistics claim nothing.
      }
    }
  });
  return all.groups[group];
}

uint32_t Footer::distinct_values(const InputFile& file, size_t group, size_t column) const {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = distinct_values_.try_emplace({group, column}, 0);
  const FileColumn& source = columns_[column];
  if (is_new && is_all_dictionary(*metadata_->RowGroup(group)->ColumnChunk(source.first_leaf))) {
    const OpenFilePtr opened = file.open();
    entry->second = PageSource(*opened, locate(group, column), source.format).dictionary_size();
  }
  return entry->second;
}

Vector Footer::sample(size_t group, size_t column, uint32_t span, uint32_t count,
                      const std::function<Vector()>& make) const {
  const std::lock_guard lock(mutex_);
  const std::tuple key(group, column, span, count);
  if (const auto found = samples_.find(key); found != samples_.end()) return found->second;
  const Vector rows = make();
  const BudgetScope unowned(nullptr);  // The copy outlives the database that asked for it.
  const Vector copy = copy_of(rows);
  added_bytes_ += estimate_bytes({copy.size(), {copy}});
  return samples_[key] = copy;
}

}  // namespace swathe
