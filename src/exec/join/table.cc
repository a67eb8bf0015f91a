#include "exec/join/table.h"

#include "exec/collect.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Text from a table up to this size leaves the join as codes, for later steps to work on.
constexpr uint32_t kMostDictionaryRows = 1 << 17;

}  // namespace

JoinTable::JoinTable(const Pipeline& input, std::span<const size_t> key_positions,
                     std::vector<bool> nulls_equal, bool with_rows, const RunContext& context) {
  rows_ = concatenate(collect(input, context), context.tasks());
  if (rows_.size == 0) return;
  for (Vector& column : rows_.columns) {
    column = make_durable(std::move(column));
    const bool as_codes = column.is_flat() && column.physical() == Physical::kString &&
                          !column.validity() && size() <= kMostDictionaryRows;
    dictionaries_.push_back(as_codes ? std::make_shared<const Vector>(column) : nullptr);
  }
  for (const size_t position : key_positions) keys_.push_back(rows_.columns[position]);
  coder_.emplace(keys_, std::move(nulls_equal));
  const Vector words = encode_keys(context);
  const Range range = coder_->is_exact() ? measure_range(words, context) : Range{};
  index_ = KeyBitmap::suits(range, size(), context.settings)
               ? make_direct_index(words, range, with_rows || !coder_->is_exact(), context)
               : make_hash_index(words, context);
}

Vector JoinTable::encode_keys(const RunContext& context) const {
  if (coder_->is_identity()) return coder_->encode(keys_, size());
  std::vector<Batch> parts(chunk_count(size()));
  context.tasks().for_each_chunk(size(), [&](RowRange chunk) {
    const Batch keys = slice({size(), keys_}, chunk.begin, chunk.size());
    parts[chunk.index] = {keys.size, {coder_->encode(keys.columns, keys.size)}};
  });
  return concatenate(std::move(parts), context.tasks()).columns[0];
}

Vector JoinTable::fetch(size_t column, const Selection& rows) const {
  if (!dictionaries_[column]) return gather(rows_.columns[column], rows);
  return Vector::encoded(Vector::view(Physical::kInt32, rows.size(), rows.memory()),
                         dictionaries_[column]);
}

std::shared_ptr<BuildKeys> JoinTable::offer_key(size_t key) const {
  if (!Range::of<int64_t>().contains(keys_[key].range())) return nullptr;
  return std::make_shared<BuildKeys>(as_words(keys_[key]),
                                     coder_->is_identity() ? index_->word_set() : nullptr);
}

}  // namespace swathe
