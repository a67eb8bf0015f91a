#include "exec/join/key_coder.h"

#include "exec/integer_set.h"
#include "vector/key.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {

JoinKeyCoder::JoinKeyCoder(std::span<const Vector> build_keys, std::vector<bool> nulls_equal)
    : nulls_equal_(std::move(nulls_equal)) {
  for (size_t i = 0; i < build_keys.size(); ++i) {
    const Vector& key = build_keys[i];
    if (!key.validity()) nulls_equal_[i] = false;
    exact_ &= is_integer(key.physical()) && Range::of<int64_t>().contains(key.range()) &&
              !nulls_equal_[i];
    domains_.push_back({key.range()});
  }
  if (exact_ && build_keys.size() > 1) {
    packing_ = KeyPacking::plan(domains_);
    exact_ = packing_.has_value();
  }
}

Vector JoinKeyCoder::encode(std::span<const Vector> keys, uint32_t size) const {
  if (keys.empty()) return flatten(Vector::constant(Value::bigint(0), size));
  if (is_identity()) return as_words(keys[0]);
  return packing_ ? pack(keys, size) : hash(keys, size);
}

Vector JoinKeyCoder::pack(std::span<const Vector> keys, uint32_t size) const {
  std::vector<Vector> flat;
  Owner valid;
  for (const Vector& encoded : keys) {
    const Range& domain = domains_[flat.size()].range;
    const Vector& key = flat.emplace_back(flatten(encoded));
    valid = both_valid(valid, key.validity_memory(), size);
    if (domain.contains(key.range())) continue;
    const Array<uint8_t> within(size, 1);
    IntegerSet(domain).keep_members(key, 0, within.data());
    valid = both_valid(valid, within.memory(), size);
  }
  Vector words = packing_->pack(flat);
  if (valid) words.set_range(measure_range(words));
  words.set_validity(std::move(valid));
  return words;
}

Vector JoinKeyCoder::hash(std::span<const Vector> keys, uint32_t size) const {
  Vector words = Vector::view(Physical::kInt64, size, hash_rows(keys, size).memory());
  Owner valid;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (nulls_equal_[i] || !keys[i].validity()) continue;
    const Vector key = keys[i].is_constant() ? flatten(keys[i]) : keys[i];
    valid = both_valid(valid, key.validity_memory(), size);
  }
  words.set_validity(std::move(valid));
  return words;
}

}  // namespace swathe
