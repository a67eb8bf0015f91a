#include "exec/aggregate/folder.h"

#include <utility>

#include "exec/aggregate/pieces.h"
#include "vector/key.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

using Kind = Partials::Kind;
using Method = Grouper::Method;

/// For each group of a table that has hardly reduced its input.
constexpr int64_t kRowsToBypass = 32;
constexpr uint32_t kFewestSortedGroups = 64;
/// Whatever the memory, since emptying a table cannot be cancelled at every point.
constexpr uint32_t kMostGroups = 1 << 24, kMostCollected = 1 << 20;

}  // namespace

void Folder::add(const Batch& batch, int64_t position) {
  position_ = position;
  all_rows_ += batch.size;
  if (rows_to_bypass_ > 0) return bypass(batch);
  in_table_.hits += table_.add(batch);
  in_table_.rows += batch.size;
  if (!is_full()) return;
  if (table_.method() == Method::kRuns) return set_groups_aside();
  partition_groups();
}

void Folder::end_morsel() {
  // Collected rows are cheapest to sort into their groups while they are still in the cache.
  const bool has_many = table_.collected() >= kChunkRows / 2;
  if (table_.method() == Method::kRuns) {
    // A few groups cost less to merge than to keep apart, morsel after morsel.
    const uint32_t fewest = has_sorted_ || has_many ? 1 : kFewestSortedGroups;
    if (table_.group_count() >= fewest) set_groups_aside();
  } else if (has_many) {
    partition_groups();
  }
  if (loose_rows_ >= kChunkRows / 2 && layout_.collects())
    partials_.add(Kind::kPartitioned, take_loose_rows(), position_);
}

void Folder::finish() {
  if (table_.group_count() != 0) set_groups_aside();
  if (!loose_.empty()) partials_.add(Kind::kLoose, take_loose_rows(), position_);
}

bool Folder::is_full() {
  if (table_.method() >= Method::kPacked && has_too_many_keys()) return true;
  count_memory(table_.bytes());
  return bytes_ > layout_.table_bytes || table_.group_count() >= kMostGroups ||
         table_.collected() >= kMostCollected;
}

/// A hash table may outgrow the cache if it is about to hold all the keys that there are. How many
/// those are shows in the share of the latest rows that found their groups.
bool Folder::has_too_many_keys() {
  constexpr uint64_t kSampleRows = 1 << 13, kAlways = 1 << 19, kMostKeys = 1 << 22,
                     kRowsPerKey = 16;
  const uint32_t groups = table_.group_count();
  const uint64_t rows = in_table_.rows - sample_.rows;
  if (rows < kSampleRows) return false;
  const uint64_t found = in_table_.hits - std::exchange(sample_, in_table_).hits;
  // A miss in the cache costs less than a row on disk, or than merging the same keys many times.
  const uint64_t most_keys =
      partials_.spills() ? kMostKeys
                         : std::clamp<uint64_t>(all_rows_ / kRowsPerKey, kAlways, kMostKeys);
  return groups + kSampleRows >= kChunkRows && groups * rows > most_keys * found;
}

void Folder::count_memory(uint64_t bytes) {
  if (bytes != bytes_) partials_.count_worker(std::exchange(bytes_, bytes), bytes);
}

HashedRows Folder::take_groups() {
  constexpr std::string_view kNotes[] = {"sorted runs", "direct addressing", "packed keys",
                                         "hashed keys"};
  if (profile_ && layout_.key_count != 0) {
    profile_->note(std::string(kNotes[static_cast<size_t>(table_.method())]));
  }
  in_table_ = sample_ = {};
  count_memory(0);
  return table_.take();
}

void Folder::partition_groups() {
  const uint32_t groups = table_.group_count();
  if (groups > in_table_.rows / 2) rows_to_bypass_ = kRowsToBypass * std::min(groups, kChunkRows);
  partials_.add(Kind::kPartitioned, take_groups(), position_);
}

void Folder::set_groups_aside() {
  const bool in_runs = table_.method() == Method::kRuns && layout_.key_count != 0;
  HashedRows groups = take_groups();
  const std::vector<Vector>& columns = groups.rows.columns;
  const bool sorted = in_runs && is_integer(columns[0].physical()) && !columns[0].validity();
  has_sorted_ |= sorted;
  partials_.add(sorted ? Kind::kSorted : Kind::kDistinct, std::move(groups), position_);
}

void Folder::bypass(const Batch& batch) {
  // Rows from disk hold on to no strings but their own.
  loose_.push_back(layout_.level == 0 ? own_strings(batch) : batch);
  const Array<uint64_t> hashes =
      hash_rows(std::span(batch.columns).first(layout_.key_count), batch.size);
  loose_hashes_.resize(loose_rows_ + batch.size);
  std::ranges::copy(hashes, loose_hashes_.data() + loose_rows_);
  loose_rows_ += batch.size;
  rows_to_bypass_ -= batch.size;
  // Partitioning copies them, and their hashes.
  count_memory(bytes_ + 2 * (held_bytes(loose_.back()) + hashes.size() * sizeof(uint64_t)));
  if (loose_rows_ >= 2 * kChunkRows || bytes_ > layout_.table_bytes || rows_to_bypass_ <= 0)
    partials_.add(Kind::kPartitioned, take_loose_rows(), position_);
}

HashedRows Folder::take_loose_rows() {
  loose_rows_ = 0;
  count_memory(0);
  return {join_pieces(std::exchange(loose_, {})), std::exchange(loose_hashes_, {})};
}

}  // namespace swathe
