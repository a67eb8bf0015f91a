#include "exec/scan/test.h"

#include "base/simd.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kEnoughRows = 1024;
constexpr double kUselessShare = 0.75;
constexpr uint32_t kRestWindows = 64;

void keep_where_set(const uint8_t* other, std::span<uint8_t> mask) {
  vectorized([other, to = mask.data(), size = mask.size()] {
    for (size_t i = 0; i < size; ++i) to[i] &= other[i];
  });
}

}  // namespace

ScanTest::ScanTest(const ScanCondition& condition, FusedLoop* compiled) : condition_(&condition) {
  if (condition.predicate) predicate_ = std::make_unique<Predicate>(condition.predicate, compiled);
}

void ScanTest::run(ScanWindow& window) {
  if (rest_ > 0) {
    --rest_;
    return;
  }
  if (condition_->cutoff && !condition_->cutoff->is_set()) return;
  tested_ += window.survivors();
  if (!decide_by_size(window)) test_values(window);
  passed_ += window.survivors();
  if (condition_->optional && tested_ >= kEnoughRows && passed_ > kUselessShare * tested_) {
    rest_ = kRestWindows;
  }
  if (tested_ > 64 * kEnoughRows || rest_ > 0) tested_ /= 2, passed_ /= 2;
}

bool ScanTest::decide_by_size(ScanWindow& window) const {
  const std::optional<SizeCondition>& size = condition_->text_size;
  return size && window.test_sizes(condition_->source_columns[0], size->sizes) &&
         (size->is_enough || window.survivors() == 0);
}

void ScanTest::test_values(ScanWindow& window) {
  const std::span<uint8_t> mask = window.begin_test(condition_->cost);
  if (predicate_) {
    test_predicate(window, mask);
  } else if (condition_->cutoff) {
    condition_->cutoff->keep_within(window.read(condition_->source_columns[0]), mask);
  } else {
    const StoredIntegers stored = window.read_stored(condition_->source_columns[0]);
    SetProfile* profile = condition_->set_profile.get();
    const auto start = profile ? Clock::now() : Clock::time_point();
    test_membership(stored, mask);
    if (profile) profile->add_batch(mask.size(), Clock::now() - start);
  }
  window.end_test();
}

void ScanTest::test_predicate(ScanWindow& window, std::span<uint8_t> mask) {
  Batch input{static_cast<uint32_t>(mask.size())};
  for (const size_t column : condition_->source_columns) {
    input.columns.push_back(window.read(column));
  }
  keep_where_set(predicate_->test(input).data<uint8_t>(), mask);
}

void ScanTest::test_membership(const StoredIntegers& stored, std::span<uint8_t> mask) {
  const auto& [offsets, base] = stored;
  if (condition_->rules_out({offsets.range().min + base, offsets.range().max + base})) {
    return static_cast<void>(std::ranges::fill(mask, 0));
  }
  if (offsets.is_dictionary() && offsets.dictionary()->size() <= 8 * mask.size()) {
    if (offsets.dictionary() != dictionary_) test_entries(offsets.dictionary(), base);
    return keep_where_set(true_mask(Vector::encoded(offsets.codes(), members_)).data(), mask);
  }
  keep_members(offsets, base, mask);
}

void ScanTest::test_entries(const std::shared_ptr<const Vector>& dictionary, int64_t base) {
  const Array<uint8_t> members(dictionary->size(), 1);
  keep_members(*dictionary, base, members);
  members_ = std::make_shared<const Vector>(Vector::booleans(members));
  dictionary_ = dictionary;
}

void ScanTest::keep_members(const Vector& offsets, int64_t base, std::span<uint8_t> mask) const {
  const Vector flat = Range::of<int64_t>().contains(condition_->set->range()) ? as_words(offsets)
                                                                              : flatten(offsets);
  condition_->set->keep_members(flat, base, mask.data());
  if (flat.validity()) keep_where_set(flat.validity(), mask);
}

}  // namespace swathe
