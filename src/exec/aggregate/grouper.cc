#include "exec/aggregate/grouper.h"

#include "base/simd.h"
#include "kernel/hash.h"
#include "vector/key.h"
#include "vector/mask.h"
#include "vector/reshape.h"
#include "vector/stretches.h"

namespace swathe {
namespace {

template <class F>
decltype(auto) dispatch_packed(const Vector& words, F&& f) {
  return words.physical() == Physical::kInt32 ? f(words.data<int32_t>()) : f(words.data<int64_t>());
}

/// Marks the words, of which there are some, that differ from the one before.
Array<uint8_t> run_starts(const Vector& words) {
  const Array<uint8_t> starts(words.size());
  dispatch_packed(words, [&](auto* slots) {
    vectorized([slots, to = starts.data(), size = starts.size()] {
      for (size_t i = 1; i < size; ++i) to[i] = slots[i] != slots[i - 1];
    });
  });
  starts[0] = 1;
  return starts;
}

/// Calls `enter` with all the words, or with the first of each run of equal ones if those are few.
/// Within a run, each entry would have to wait for the one before.
Grouping enter_by_runs(const Vector& words, auto enter) {
  const Array<uint8_t> starts = run_starts(words);
  if (count_set(starts) > words.size() / 2) return enter(words);
  const Selection first_of_run = select_set(starts);
  const Grouping runs = enter(gather(words, first_of_run));
  const Grouping grouping{Array<uint32_t>(words.size()), runs.first_rows};
  running_count(starts, -1, grouping.groups.data());
  translate(grouping.groups, runs.groups);
  translate(grouping.first_rows, first_of_run);
  return grouping;
}

/// For each of flat 32-bit `places`, one less than what `table` has there. False if any has zero.
bool look_up(const Array<uint32_t>& table, const Vector& places, uint32_t* groups) {
  const uint32_t *slots = places.data<uint32_t>(), *from = table.data();
  uint32_t all_bits = 0;
  for_each_access(
      places.size(), table.size() * sizeof(uint32_t), [=](size_t i) { return from + slots[i]; },
      [&](size_t i) { all_bits |= groups[i] = from[slots[i]] - 1; });
  return static_cast<int32_t>(all_bits) >= 0;
}

/// Whether it is worth keeping an array with a place for each entry of the key's dictionary.
bool repeats_entries(const Vector& key) {
  return key.is_dictionary() && key.dictionary()->size() <= uint64_t{16} * key.size();
}

/// What a key tries if another has taken its hash.
uint64_t next_hash(uint64_t hash) { return hash_word(hash + 1); }

/// With some more on each side that has to grow. That is little at first, when a shuffled key has
/// shown most of its range already, and later half of it, so that a drifting key repacks rarely.
Range grown_to_hold(const Range& range, const Range& more, uint8_t& times_grown) {
  constexpr uint8_t kSmallSteps = 2;
  if (range.empty()) return more;
  Range both = range.unite(more);
  if (!Range::of<int64_t>().contains(both)) return both;
  const auto slack = static_cast<Int128>(both.span() / (times_grown < kSmallSteps ? 64 : 2));
  times_grown += times_grown < kSmallSteps;
  if (both.min < range.min) both.min -= slack;
  if (both.max > range.max) both.max += slack;
  return both;
}

}  // namespace

/// Turns the values of one key into small integers, by way of their dictionaries.
class Grouper::Numbering {
 public:
  explicit Numbering(uint64_t most_bytes) : most_bytes_(most_bytes) {
    values_.method_ = Method::kGeneral;
  }

  uint64_t bytes() { return values_.bytes(); }

  /// None if numbering this vector would be no quicker than hashing its rows.
  std::optional<Vector> number_cheaply(const Vector& key) {
    credit_ += key.size() / 4;
    if (key.is_constant()) return number(flatten(key.slice(0, 1))).repeat(0, key.size());
    if (!key.is_dictionary() || values_.group_count() > kMostValues) return std::nullopt;
    if (key.dictionary() != dictionary_) {
      const uint64_t entries = key.dictionary()->size();
      if (entries > credit_ || bytes() + entries * kBytesPerValue > most_bytes_)
        return std::nullopt;
      credit_ -= entries;
      translate(key.dictionary());
    }
    return translation_ ? Vector::encoded(key.codes(), translation_) : key.codes();
  }

  Vector number(const Vector& key) {
    const Array<uint32_t> groups = values_.assign({&key, 1}, key.size());
    Vector numbers = Vector::view(Physical::kInt32, key.size(), groups.memory());
    numbers.set_range({0, values_.group_count() - 1});
    numbers.set_validity(key.validity_memory());
    return numbers;
  }

 private:
  static constexpr uint32_t kMostValues = 1 << 18;
  static constexpr uint32_t kBytesPerValue = WordTable::kBytesPerWord + 2 * sizeof(String);

  void translate(const std::shared_ptr<const Vector>& dictionary) {
    const Vector numbers = number(*dictionary);
    const uint32_t* slots = numbers.data<uint32_t>();
    const bool unchanged =
        std::ranges::equal(Rows(slots, numbers.size()), all_rows(numbers.size()));
    translation_ =
        unchanged ? nullptr
                  : std::make_shared<const Vector>(with_width(numbers, narrowest(numbers.range())));
    dictionary_ = dictionary;
  }

  const uint64_t most_bytes_;
  Grouper values_{1, false};
  uint64_t credit_ = 1 << 13;  ///< How many more entries it is worth translating.
  std::shared_ptr<const Vector> dictionary_;
  std::shared_ptr<const Vector> translation_;  ///< Null if codes are their own numbers.
};

Grouper::Grouper(size_t key_count, bool direct_addressing, uint64_t spare_bytes)
    : direct_addressing_(direct_addressing),
      spare_bytes_(spare_bytes),
      keys_(key_count),
      numberings_(key_count),
      domains_(key_count),
      times_grown_(key_count) {}

Grouper::~Grouper() = default;

Array<uint32_t> Grouper::assign(std::span<const Vector> keys, uint32_t size,
                                std::span<const uint64_t> hashes) {
  if (keys.empty()) {
    group_count_ = 1;
    if (direct_.size() < size) direct_ = Array<uint32_t>(size, 0);
    return direct_;
  }
  const std::optional<Vector> words = method_ == Method::kGeneral ? std::nullopt : pack(keys);
  if (!words) {
    if (method_ != Method::kGeneral) rebuild_index(Method::kGeneral);
    if (!hashes.empty()) return assign_hashed(keys, hashes);
    if (keys.size() == 1 && repeats_entries(keys[0])) return assign_by_codes(keys[0]);
    return assign_hashed(keys, hash_rows(keys, size));
  }
  std::optional<Grouping> grouping;
  if (method_ == Method::kRuns) grouping = assign_runs(*words);
  if (!grouping) {
    if (method_ == Method::kRuns || (method_ == Method::kPacked && suits_direct())) {
      rebuild_index(suits_direct() ? Method::kDirect : Method::kPacked);
    }
    grouping = assign_words(*words);
  }
  add_groups(keys, grouping->first_rows);
  return grouping->groups;
}

uint64_t Grouper::bytes() {
  if (measured_groups_ < group_count_) {
    key_bytes_ += estimate_bytes({0, stored_keys(measured_groups_, group_count_)});
    measured_groups_ = group_count_;
  }
  uint64_t bytes = 2 * key_bytes_ + (direct_.size() + groups_of_codes_.size()) * sizeof(uint32_t);
  if (method_ >= Method::kPacked) bytes += uint64_t{group_count_} * WordTable::kBytesPerWord;
  for (const std::unique_ptr<Numbering>& numbering : numberings_) {
    if (numbering) bytes += numbering->bytes();
  }
  return bytes;
}

Grouper::Keys Grouper::take_keys() {
  Keys keys{stored_keys(0, group_count_)};
  if (method_ == Method::kGeneral && !has_collided_) keys.hashes = table_.clear();
  dictionary_ = nullptr;
  groups_of_codes_ = {};
  has_collided_ = false;
  keys_ = std::vector<VectorBuilder>(keys_.size());
  key_bytes_ = measured_groups_ = group_count_ = 0;
  if (method_ == Method::kRuns) domains_.assign(domains_.size(), {});
  if (!keys_.empty()) rebuild_index(method_ == Method::kDirect ? Method::kPacked : method_);
  return keys;
}

std::optional<std::vector<Vector>> Grouper::as_integers(std::span<const Vector> keys, bool must) {
  std::vector<Vector> integers;
  for (const Vector& key : keys) {
    if (is_integer(key.physical())) {
      integers.push_back(key);
      continue;
    }
    std::unique_ptr<Numbering>& numbering = numberings_[integers.size()];
    if (!numbering) numbering = std::make_unique<Numbering>(spare_bytes_ / 2 / keys.size());
    std::optional<Vector> numbers = must ? numbering->number(key) : numbering->number_cheaply(key);
    if (!numbers) return std::nullopt;
    integers.push_back(std::move(*numbers));
  }
  return integers;
}

/// True if any domain had to change.
bool Grouper::widen_domains(std::span<const Vector> integers) {
  bool changed = false;
  for (size_t k = 0; k < integers.size(); ++k) {
    const Vector& key = integers[k];
    KeyDomain& domain = domains_[k];
    if (key.validity() && !domain.nullable) changed = domain.nullable = true;
    if (!domain.range.empty() && domain.range.contains(key.range())) continue;
    // A vector's range may be far wider than its values.
    const Range seen = key.range().span() < 1 << 24 ? key.range() : measure_range(flatten(key));
    if (!domain.range.empty() && domain.range.contains(seen)) continue;
    domain.range = numberings_[k] ? domain.range.unite(seen)
                                  : grown_to_hold(domain.range, seen, times_grown_[k]);
    changed = true;
  }
  return changed;
}

std::optional<Vector> Grouper::pack(std::span<const Vector> keys) {
  const std::optional<std::vector<Vector>> integers = as_integers(keys, false);
  if (!integers) return std::nullopt;
  if (widen_domains(*integers)) {
    packing_ = KeyPacking::plan(domains_);
    if (!packing_) return std::nullopt;
    rebuild_index(method_ == Method::kRuns ? method_
                  : suits_direct()         ? Method::kDirect
                                           : Method::kPacked);
  }
  return packing_->pack(*integers);
}

bool Grouper::suits_direct() const {
  constexpr uint64_t kAlways = 1 << 15, kMost = 1 << 24;
  // Once a hash table is about to outgrow the cache, even the largest array is quicker.
  constexpr uint32_t kManyGroups = 48 << 10;
  const uint64_t most =
      group_count_ >= kManyGroups ? kMost : std::max(uint64_t{128} * group_count_, kAlways);
  return direct_addressing_ &&
         packing_->word_count() <= std::min(most, spare_bytes_ / 2 / sizeof(uint32_t));
}

void Grouper::rebuild_index(Method method) {
  method_ = method;
  last_word_ = -1;
  table_.clear();
  direct_ =
      method == Method::kDirect ? Array<uint32_t>(packing_->word_count(), 0) : Array<uint32_t>();
  if (method == Method::kGeneral) std::ranges::fill(numberings_, nullptr);
  if (group_count_ == 0) return;
  if (method >= Method::kPacked) table_.reserve(group_count_);
  if (method == Method::kGeneral) return index_hashes();
  const auto words_of = [&](uint32_t begin, uint32_t end) {
    return packing_->pack(*as_integers(stored_keys(begin, end), true));
  };
  if (method == Method::kRuns) {
    last_word_ = dispatch_packed(words_of(group_count_ - 1, group_count_),
                                 [](auto* slots) { return int64_t{slots[0]}; });
    return;
  }
  for_each_stretch(group_count_,
                   [&](uint32_t begin, uint32_t end) { enter_words(words_of(begin, end), begin); });
}

/// Enters the existing groups, whose keys all differ, under the hashes that assign_hashed() tries.
void Grouper::index_hashes() {
  bool all_differ = true;
  for_each_stretch(group_count_, [&](uint32_t begin, uint32_t end) {
    const std::vector<Vector> keys = stored_keys(begin, end);
    const Array<uint64_t> hashes = hash_rows(keys, end - begin);
    hashes_tell_keys(keys, hashes);
    all_differ &= table_.assign(hashes).first_rows.size() == hashes.size();
  });
  if (all_differ) return;
  has_collided_ = true;
  table_.clear();
  for_each_stretch(group_count_, [&](uint32_t begin, uint32_t end) {
    for (uint64_t hash : hash_rows(stored_keys(begin, end), end - begin)) {
      while (table_.assign({&hash, 1}).first_rows.empty()) hash = next_hash(hash);
    }
  });
}

std::optional<Grouping> Grouper::assign_runs(const Vector& words) {
  return dispatch_packed(words, [&](auto* slots) -> std::optional<Grouping> {
    const size_t size = words.size();
    const Array<uint8_t> starts(size);
    const bool descends = vectorized([=, to = starts.data()] {
      uint8_t any = 0;
      for (size_t i = 1; i < size; ++i) {
        to[i] = slots[i] != slots[i - 1];
        any |= slots[i] < slots[i - 1];
      }
      return any != 0;
    });
    if (descends || slots[0] < last_word_) return std::nullopt;
    starts[0] = slots[0] != last_word_;
    last_word_ = slots[size - 1];
    Grouping grouping{Array<uint32_t>(size), select_set(starts)};
    running_count(starts, group_count_ - 1, grouping.groups.data());
    return grouping;
  });
}

Grouping Grouper::assign_words(const Vector& words) {
  if (method_ == Method::kDirect) {
    // Most batches bring no new group, and then this is all there is to do.
    const Array<uint32_t> groups(words.size());
    if (look_up(direct_, words, groups.data())) return {groups};
    const Array<uint8_t> is_missing = mask_found(groups, false);
    if (count_set(is_missing) < groups.size() / 2) {
      const Selection rows = select_set(is_missing);
      return with_missing(groups, rows, enter_words(gather(words, rows), group_count_));
    }
  }
  return enter_by_runs(words, [&](const Vector& some) { return enter_words(some, group_count_); });
}

Grouping Grouper::enter_hashes(const Vector& hashes) {
  table_.reserve(expected_groups_);
  return table_.assign({hashes.data<uint64_t>(), hashes.size()});
}

Grouping Grouper::enter_words(const Vector& words, uint32_t next_group) {
  const uint32_t size = words.size();
  if (method_ == Method::kPacked)
    return enter_hashes(
        Vector::view(Physical::kInt64, size, hash_rows({&words, 1}, size).memory()));
  Grouping grouping{Array<uint32_t>(size), Selection(size)};
  const uint32_t* slots = words.data<uint32_t>();
  uint32_t* direct = direct_.data();
  uint32_t* groups = grouping.groups.data();
  uint32_t* first_rows = grouping.first_rows.data();
  uint32_t added = 0;
  for (size_t i = 0; i < size; ++i) {
    const uint32_t held = direct[slots[i]];
    const uint32_t is_new = held == 0;
    first_rows[added] = i;
    added += is_new;
    const uint32_t group_plus_one = held | (-is_new & (next_group + added));
    direct[slots[i]] = group_plus_one;
    groups[i] = group_plus_one - 1;
  }
  grouping.first_rows.resize(added);
  return grouping;
}

Array<uint32_t> Grouper::assign_by_codes(const Vector& key) {
  // A vector of NULLs may have an empty dictionary, and a domain must not be empty.
  const uint32_t null_code = std::max(key.dictionary()->size(), 1U);
  if (key.dictionary() != dictionary_) {
    groups_of_codes_ = Array<uint32_t>(null_code + 1, 0);
    dictionary_ = key.dictionary();
  }
  const KeyDomain domain{{0, Int128{null_code} - 1}, key.validity() != nullptr};
  const Vector codes = KeyPacking::plan({&domain, 1})->pack(std::array{key.codes()});
  const Array<uint32_t> groups(key.size());
  if (look_up(groups_of_codes_, codes, groups.data())) return groups;
  const Selection rows = select_set(mask_found(groups, false));
  if (rows.empty()) return groups;
  const Vector unknown = flatten(gather(key, rows));
  const Array<uint32_t> found = assign_hashed({&unknown, 1}, hash_rows({&unknown, 1}, rows.size()));
  for (size_t i = 0; i < rows.size(); ++i)
    groups_of_codes_[codes.data<uint32_t>()[rows[i]]] = (groups[rows[i]] = found[i]) + 1;
  return groups;
}

/// True while the only key is a word, whose hash is a bijection, and none has had the hash of NULL.
bool Grouper::hashes_tell_keys(std::span<const Vector> keys, std::span<const uint64_t> hashes) {
  const Vector& key = keys[0];
  hashes_are_exact_ &= keys.size() == 1 && key.physical() <= Physical::kInt64;
  if (!hashes_are_exact_) return false;
  const size_t like_null =
      vectorized([hashes] { return std::count(hashes.begin(), hashes.end(), kNullHash); });
  const Vector flat = key.is_constant() ? flatten(key) : key;
  const size_t nulls = key.validity() ? key.size() - count_set({flat.validity(), key.size()}) : 0;
  return hashes_are_exact_ = like_null == nulls;
}

/// The rows whose keys are not those of their groups.
Selection Grouper::find_strangers(std::span<const Vector> keys, const Grouping& grouping) const {
  const uint32_t size = grouping.groups.size();
  Batch rows{size, {keys.begin(), keys.end()}};
  Selection places, groups = grouping.groups;
  if (grouping.first_rows.size() > size / 4) {
    const Array<uint8_t> is_later(size, 1);
    for (const uint32_t row : grouping.first_rows) is_later[row] = 0;
    places = select_set(is_later);
    groups = keep_set(groups, is_later);
    rows = gather(rows, places);
  }
  const Array<uint8_t> same(rows.size, 1);
  for (size_t k = 0; k < keys.size(); ++k)
    clear_where_different(rows.columns[k], gather(keys_[k].view(), groups), same.data());
  if (count_set(same) == rows.size) return {};
  return places.empty() ? select_set(inverted(same)) : keep_set(places, inverted(same));
}

Array<uint32_t> Grouper::assign_hashed(std::span<const Vector> keys,
                                       std::span<const uint64_t> hashes) {
  const uint32_t size = hashes.size();
  const Grouping grouping =
      enter_by_runs(Vector::view(Physical::kInt64, size, Owner(Owner(), hashes.data())),
                    [&](const Vector& some) { return enter_hashes(some); });
  add_groups(keys, grouping.first_rows);
  if (hashes_tell_keys(keys, hashes) || grouping.first_rows.size() == size) return grouping.groups;
  const Selection rows = find_strangers(keys, grouping);
  if (rows.empty()) return grouping.groups;

  // Some keys share all 64 bits of their hash with another.
  has_collided_ = true;
  const Array<uint64_t> rehashed(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) rehashed[i] = next_hash(hashes[rows[i]]);
  const Array<uint32_t> groups =
      assign_hashed(gather(Batch{size, {keys.begin(), keys.end()}}, rows).columns, rehashed);
  for (size_t i = 0; i < rows.size(); ++i) grouping.groups[rows[i]] = groups[i];
  return grouping.groups;
}

void Grouper::add_groups(std::span<const Vector> keys, const Selection& rows) {
  if (rows.empty()) return;
  for (size_t k = 0; k < keys.size(); ++k) {
    keys_[k].append(rows.size() == keys[k].size() ? keys[k] : gather(keys[k], rows));
  }
  group_count_ = checked_row_count(uint64_t{group_count_} + rows.size());
}

std::vector<Vector> Grouper::stored_keys(uint32_t begin, uint32_t end) const {
  std::vector<Vector> keys;
  for (const VectorBuilder& key : keys_) keys.push_back(key.view().slice(begin, end - begin));
  return keys;
}

}  // namespace swathe
