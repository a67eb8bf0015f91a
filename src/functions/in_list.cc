// `x IN (constants...)`.
//
// A few constants are compared one after another, in SIMD lanes for integers. More integers in a
// compact range become a bitmap. Anything else goes in a hash set.
#include <bit>

#include "functions/kernel_function.h"
#include "kernel/hash.h"
#include "kernel/order.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Constants that one pass over the rows compares with.
constexpr size_t kGroup = 4;
/// So many bytes of compares for each row cost about as much as one look-up.
constexpr size_t kMostComparedBytes = 64;
constexpr size_t kMostComparedStrings = 8;
constexpr UInt128 kLargestBitmap = 1 << 20;

template <class T>
void compare_integers(const T* x, size_t size, std::span<const Int128> values, uint8_t* found) {
  for (size_t first = 0; first < values.size(); first += kGroup) {
    const auto at = [&](size_t i) {
      return static_cast<T>(values[std::min(first + i, values.size() - 1)]);
    };
    vectorized([=, a = at(0), b = at(1), c = at(2), d = at(3)] {
      for (size_t i = 0; i < size; ++i)
        found[i] |= (x[i] == a) | (x[i] == b) | (x[i] == c) | (x[i] == d);
    });
  }
}

/// An inline string is its two words, so this needs no branch.
void compare_inline_strings(const String* x, size_t size, std::span<const String> values,
                            uint8_t* found) {
  for (size_t first = 0; first < values.size(); first += kGroup) {
    std::array<uint64_t, kGroup> heads, tails;
    for (size_t i = 0; i < kGroup; ++i) {
      const String& value = values[std::min(first + i, values.size() - 1)];
      heads[i] = value.head(), tails[i] = value.tail();
    }
    vectorized([=] {
      for (size_t i = 0; i < size; ++i) {
        bool any = false;
#pragma unroll
        for (size_t v = 0; v < kGroup; ++v)
          any |= ((x[i].head() ^ heads[v]) | (x[i].tail() ^ tails[v])) == 0;
        found[i] |= any;
      }
    });
  }
}

bool is_before(const Value& a, const Value& b) { return compare(a, b) < 0; }

class InList final : public TotalFunction {
 public:
  /// `values` are sorted and distinct, and none is NULL.
  InList(Signature signature, std::vector<Value> values, bool has_null)
      : TotalFunction(std::move(signature)), values_(std::move(values)), has_null_(has_null) {
    if (type().is_nested()) return;
    slots_ = Vector::from_values(type(), values_);
    if (type().is_integer_backed()) {
      for (const Value& value : values_) integers_.push_back(value.as_integer());
      if (slots_.range().span() < kLargestBitmap) build_bitmap();
    }
    build_hash_set();
  }

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    if (type().is_nested()) return apply_by_rows(*this, arguments.first(1), size, faults);
    const Vector x = flatten(arguments[0]);
    const Array<uint8_t> found(size, 0);
    dispatch_scalar(x.physical(),
                    [&]<class T>() { search(x.data<T>(), size, x.range(), found.data()); });
    Vector result = Vector::booleans(found);
    result.set_validity(
        both_valid(x.validity_memory(), has_null_ ? found.memory() : nullptr, size));
    return result;
  }

  Fault apply_row(std::span<const Value> arguments, Value& result) const override {
    const bool found = std::ranges::binary_search(values_, arguments[0], is_before);
    result = arguments[0].is_null() || (has_null_ && !found) ? Value::null(TypeId::kBoolean)
                                                             : Value::boolean(found);
    return Fault::kNone;
  }

  Range result_range(std::span<const Bounds> arguments) const override {
    return {0, !type().is_integer_backed() || !integers_within(arguments[0].range).empty()};
  }

 private:
  const Type& type() const { return signature().parameters[0]; }

  std::span<const Int128> integers_within(const Range& range) const {
    if (range.empty()) return {};
    return {std::ranges::lower_bound(integers_, range.min),
            std::ranges::upper_bound(integers_, range.max)};
  }

  void build_bitmap() {
    // One more bit, which stays clear, stands for everything outside.
    bitmap_.resize((slots_.range().span() + 1) / 64 + 1);
    for (const Int128 x : integers_) {
      const auto bit = static_cast<uint64_t>(x - slots_.range().min);
      bitmap_[bit / 64] |= uint64_t{1} << bit % 64;
    }
  }

  void build_hash_set() {
    buckets_.resize(std::bit_ceil(4 * values_.size() + 1));
    for (uint32_t i = 0; i < values_.size(); ++i) {
      size_t at = values_[i].hash() & (buckets_.size() - 1);
      while (buckets_[at] != 0) at = (at + 1) & (buckets_.size() - 1);
      buckets_[at] = i + 1;
    }
  }

  template <class T>
  void search(const T* x, size_t size, const Range& range, uint8_t* found) const {
    if constexpr (SignedInteger<T>) {
      if constexpr (sizeof(T) <= 8) {
        const std::span<const Int128> possible = integers_within(range);
        if (possible.size() * sizeof(T) <= kMostComparedBytes)
          return compare_integers(x, size, possible, found);
        if (!bitmap_.empty() && Range::of<int64_t>().contains(slots_.range()))
          return test_bitmap(x, size, found);
      }
      probe(x, size, integers_.data(), found);
    } else {
      if constexpr (std::is_same_v<T, String>) {
        const std::span<const String> strings(slots_.data<String>(), slots_.size());
        if (strings.size() <= kMostComparedStrings &&
            std::ranges::all_of(strings, &String::is_inline)) {
          return compare_inline_strings(x, size, strings, found);
        }
      }
      probe(x, size, slots_.data<T>(), found);
    }
  }

  template <class T>
  void test_bitmap(const T* x, size_t size, uint8_t* __restrict found) const {
    const auto base = static_cast<uint64_t>(slots_.range().min);
    const auto outside = static_cast<uint64_t>(slots_.range().span()) + 1;
    const uint64_t* words = bitmap_.data();
    for (size_t i = 0; i < size; ++i) {
      const uint64_t bit = std::min(static_cast<uint64_t>(int64_t{x[i]}) - base, outside);
      found[i] = words[bit / 64] >> bit % 64 & 1;
    }
  }

  template <class T, class Key>
  void probe(const T* x, size_t size, const Key* keys, uint8_t* __restrict found) const {
    const size_t mask = buckets_.size() - 1;
    for (size_t i = 0; i < size; ++i) {
      size_t at = hash_value(x[i]) & mask;
      while (buckets_[at] != 0 && !is_equal<Key>(keys[buckets_[at] - 1], x[i]))
        at = (at + 1) & mask;
      found[i] = buckets_[at] != 0;
    }
  }

  std::vector<Value> values_;
  bool has_null_;
  Vector slots_;
  std::vector<Int128> integers_;
  std::vector<uint64_t> bitmap_;
  std::vector<uint32_t> buckets_;  ///< A value's position plus one, or 0 if empty.
};

}  // namespace

FunctionPtr make_in_list(const Type& type, std::vector<Value> values) {
  // The constants may be passed again after x, so that plans can show them. They are not read.
  Signature signature{.name = "in",
                      .parameters = std::vector(values.size() + 1, type),
                      .result = TypeId::kBoolean,
                      .cost = type.is_integer_backed() ? 3 : 10};
  const bool has_null = std::erase_if(values, std::mem_fn(&Value::is_null)) > 0;
  signature.strict = !has_null;
  std::ranges::sort(values, is_before);
  const auto same = [](const Value& a, const Value& b) { return compare(a, b) == 0; };
  values.erase(std::unique(values.begin(), values.end(), same), values.end());
  return std::make_shared<const InList>(std::move(signature), std::move(values), has_null);
}

}  // namespace swathe
