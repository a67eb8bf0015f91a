#include "exec/key_packing.h"

#include "base/simd.h"
#include "vector/reshape.h"

namespace swathe {

std::optional<KeyPacking> KeyPacking::plan(std::span<const KeyDomain> domains) {
  constexpr UInt128 kMost = kMax<int64_t>;
  KeyPacking packing;
  packing.digits_.resize(domains.size());
  for (size_t i = domains.size(); i-- > 0;) {
    const UInt128 span = domains[i].range.span();
    if (span >= kMost) return std::nullopt;
    const UInt128 word_count = (span + 1 + domains[i].nullable) * packing.word_count_;
    if (word_count > kMost) return std::nullopt;
    packing.digits_[i] = {domains[i], packing.word_count_};
    packing.word_count_ = static_cast<uint64_t>(word_count);
  }
  return packing;
}

template <class Word>
Vector KeyPacking::pack_as(std::span<const Vector> keys) const {
  const size_t size = keys[0].size();
  Vector words = Vector::allocate(physical_of<std::make_signed_t<Word>>(), size);
  Word* to = words.mutable_data<Word>();
  std::fill_n(to, size, 0);
  for (size_t k = 0; k < keys.size(); ++k) {
    const Vector key = flatten(keys[k]);
    const auto& [domain, weight] = digits_[k];
    dispatch_integer(key.physical(), [&]<class T>() {
      vectorized([to, size, from = key.data<T>(),
                  valid = domain.nullable ? key.validity() : nullptr,
                  min = static_cast<Word>(domain.range.min), weight = static_cast<Word>(weight),
                  null_digit = static_cast<Word>(domain.range.span() + 1)] {
        if (valid) {
          for (size_t i = 0; i < size; ++i) {
            const Word digit = static_cast<Word>(from[i]) - min;
            to[i] += (valid[i] ? digit : null_digit) * weight;
          }
        } else {
          for (size_t i = 0; i < size; ++i) to[i] += (static_cast<Word>(from[i]) - min) * weight;
        }
      });
    });
  }
  words.set_range({0, Int128{word_count_} - 1});
  return words;
}

Vector KeyPacking::pack(std::span<const Vector> keys) const {
  return word_count_ <= kMax<int32_t> ? pack_as<uint32_t>(keys) : pack_as<uint64_t>(keys);
}

}  // namespace swathe
