#include "exec/aggregate/accumulator.h"

#include <limits>
#include <utility>

#include "base/simd.h"
#include "kernel/fold.h"
#include "vector/mask.h"
#include "vector/prefetch.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// Flat slots of type T, with `neutral` in place of each NULL.
template <class T>
Vector without_nulls(const Vector& flat, T neutral) {
  if (!flat.validity()) return flat;
  Vector result = Vector::allocate(flat.physical(), flat.size());
  vectorized([neutral, from = flat.data<T>(), valid = flat.validity(),
              to = result.mutable_data<T>(), size = size_t{flat.size()}] {
    for (size_t i = 0; i < size; ++i) {
      const T value = from[i];
      to[i] = valid[i] ? value : neutral;
    }
  });
  return result;
}

/// Folds `value_at(i)` into `states[groups[i]]`.
template <class Update, class State, class ValueAt>
void fold_rows(ValueAt value_at, const uint32_t* __restrict groups, size_t size,
               std::span<State> states, State neutral) {
  // With few groups, each update would wait for the one before. So rows take turns among copies.
  constexpr size_t kCopies = 4, kFewGroups = 64;
  size_t i = 0;
  if (states.size() <= kFewGroups && size >= 16 * states.size()) {
    State copies[kCopies][kFewGroups];
    for (State* copy : copies) std::fill_n(copy, states.size(), neutral);
    for (; i + kCopies <= size; i += kCopies) {
#pragma unroll
      for (size_t c = 0; c < kCopies; ++c)
        Update::update(copies[c][groups[i + c]], value_at(i + c));
    }
    for (const State* copy : copies) {
      for (size_t group = 0; group < states.size(); ++group) {
        Update::update(states[group], copy[group]);
      }
    }
  }
  State* __restrict to = states.data();
  for_each_access(
      size - i, states.size_bytes(), [=](size_t k) { return to + groups[i + k]; },
      [=](size_t k) { Update::update(to[groups[i + k]], value_at(i + k)); });
}

template <class Update, class State, class T>
void fold_slots(const T* values, const uint32_t* groups, size_t size, std::span<State> states,
                State neutral) {
  if constexpr (SignedInteger<State> && sizeof(State) <= 8) {
    if (states.size() == 1) {
      states[0] = vectorized([=, state = states[0]]() mutable {
        for (size_t i = 0; i < size; ++i) Update::update(state, static_cast<State>(values[i]));
        return state;
      });
      return;
    }
  }
  fold_rows<Update>([values](size_t i) { return static_cast<State>(values[i]); }, groups, size,
                    states, neutral);
}

/// With a tight range, in the narrowest width.
template <class T>
Vector integer_results(const Array<T>& states) {
  Vector results = Vector::view(states);
  results.set_range(measure_range(results));
  return with_width(results, narrowest(results.range()));
}

UInt128 magnitude(const Range& range) {
  return std::max<UInt128>(range.min < 0 ? -UInt128(range.min) : 0, std::max<Int128>(range.max, 0));
}

/// Adds the halves of fewer than 2^32 words apart, which vectorizes.
template <class T>
Int128 wide_sum(const T* values, size_t size) {
  return vectorized([=] {
    uint64_t lows = 0;
    int64_t highs = 0;
    for (size_t i = 0; i < size; ++i) {
      lows += static_cast<uint32_t>(values[i]);
      highs += int64_t{values[i]} >> 32;
    }
    return Int128{highs} * (int64_t{1} << 32) + lows;
  });
}

/// Sums in 64 bits for as long as the inputs' ranges prove that enough, and then in 128. That
/// cannot overflow, since the rows that a sum starts from have at most 64 bits each.
class IntegerSum final : public Accumulator {
  uint64_t bytes() const override { return bytes_of(narrow_, wide_); }

  void update(const Vector& input, const uint32_t* groups, uint32_t group_count) override {
    if (wide_.empty() && !stays_narrow(input)) {
      wide_ = Array<Int128>(narrow_.size());
      std::ranges::copy(narrow_, wide_.data());
      wide_.resize(group_count, 0);
      narrow_ = {};
    }
    if (wide_.empty()) return add_to(narrow_, input, groups, group_count);
    add_to(wide_, input, groups, group_count);
  }

  Vector results(const uint8_t* /*seen*/) override {
    return wide_.empty() ? integer_results(narrow_) : integer_results(wide_);
  }

  bool stays_narrow(const Vector& input) {
    constexpr UInt128 kLimit = kMax<int64_t>;
    const auto growth = [&](const Range& range) {
      return std::min(magnitude(range), kLimit + 1) * input.size();
    };
    UInt128 added = growth(input.range());
    if (added > kLimit / 64) added = growth(measure_range(flatten(input)));
    if (bound_ + added > kLimit) {
      bound_ = magnitude(measure_range(Vector::view(narrow_)));
      if (bound_ + added > kLimit / 2) return false;
    }
    bound_ += added;
    return true;
  }

  template <class State>
  static void add_to(Array<State>& sums, const Vector& input, const uint32_t* groups,
                     uint32_t group_count) {
    sums.resize(group_count, 0);
    if (input.is_constant()) {
      const auto value = static_cast<State>(input.is_null(0) ? 0 : input.range().min);
      if (value == 0 || group_count == 1) return SumFold::update(sums[0], value * input.size());
      return fold_rows<SumFold, State>([value](size_t) { return value; }, groups, input.size(),
                                       sums, 0);
    }
    const Vector flat = flatten(input);
    dispatch_integer(flat.physical(), [&]<class T>() {
      const Vector values = without_nulls<T>(flat, 0);
      if constexpr (sizeof(State) > 8 && sizeof(T) <= 8) {
        if (group_count == 1)
          return SumFold::update(sums[0], wide_sum(values.data<T>(), values.size()));
      }
      fold_slots<SumFold, State>(values.data<T>(), groups, values.size(), sums, 0);
    });
  }

  Array<int64_t> narrow_;
  Array<Int128> wide_;
  UInt128 bound_ = 0;  ///< No narrow sum is further from zero.
};

class FloatSum final : public Accumulator {
  uint64_t bytes() const override { return bytes_of(sums_); }

  void update(const Vector& input, const uint32_t* groups, uint32_t group_count) override {
    // Negative zero is the only number that changes no sum.
    sums_.resize(group_count, -0.0);
    const Vector flat = flatten(input);
    const auto add = [&]<class T>(T neutral) {
      const Vector values = without_nulls(flat, neutral);
      fold_slots<SumFold, double>(values.data<T>(), groups, values.size(), sums_, neutral);
    };
    if (flat.physical() == Physical::kFloat) return add(-0.0F);
    add(-0.0);
  }

  Vector results(const uint8_t* /*seen*/) override { return Vector::view(sums_); }

  Array<double> sums_;
};

/// A fold of numbers whose state is one more of them. A group starts at the value that is neutral.
template <class Update, class T>
class NumberFold final : public Accumulator {
 public:
  explicit NumberFold(T neutral) : neutral_(neutral) {}

 private:
  uint64_t bytes() const override { return bytes_of(states_); }

  void update(const Vector& input, const uint32_t* groups, uint32_t group_count) override {
    states_.resize(group_count, neutral_);
    Vector values = flatten(input);
    if constexpr (SignedInteger<T>) values = with_width(values, physical_of<T>());
    values = without_nulls(values, neutral_);
    fold_slots<Update, T>(values.data<T>(), groups, values.size(), states_, neutral_);
  }

  Vector results(const uint8_t* seen) override {
    for (size_t i = 0; seen && i < states_.size(); ++i) states_[i] = seen[i] ? states_[i] : 0;
    if constexpr (SignedInteger<T>) return integer_results(states_);
    return Vector::view(states_);
  }

  const T neutral_;
  Array<T> states_;
};

/// min or max of strings or intervals.
template <bool kGreatest, class T>
class WideExtreme final : public Accumulator {
  enum : uint8_t { kEmpty, kOwned, kFromThisBatch };

  uint64_t bytes() const override { return bytes_of(states_, status_) + copied_bytes_; }

  void update(const Vector& input, const uint32_t* groups, uint32_t group_count) override {
    states_.resize(group_count, T{});
    status_.resize(group_count, kEmpty);
    const Vector flat = flatten(input);
    const T* values = flat.data<T>();
    const uint8_t* valid = flat.validity();
    T* states = states_.data();
    uint8_t* status = status_.data();
    const Selection changed(flat.size());
    uint32_t change_count = 0;
    for (uint32_t i = 0, size = flat.size(); i < size; ++i) {
      prefetch_ahead(values, i, size);
      if (valid && !valid[i]) continue;
      const uint32_t group = groups[i];
      T& state = states[group];
      if (status[group] != kEmpty &&
          !(kGreatest ? is_less(state, values[i]) : is_less(values[i], state))) {
        continue;
      }
      state = values[i];
      changed[change_count] = group;
      change_count += std::exchange(status[group], kFromThisBatch) != kFromThisBatch;
    }
    for (uint32_t i = 0; i < change_count; ++i) status[changed[i]] = kOwned;
    if constexpr (std::is_same_v<T, String>)
      keep_strings({changed.data(), change_count}, flat.heap());
  }

  void keep_strings(Rows groups, const StringHeap& heap) {
    if (groups.empty()) return;
    if (heap.durable) return strings_.retain(heap.owner);
    for (const uint32_t group : groups) {
      String& state = states_[group];
      if (state.is_inline()) continue;
      copied_bytes_ += state.size();
      state = copy_string(view_of(state), strings_);
    }
  }

  Vector results(const uint8_t* /*seen*/) override {
    Vector results = Vector::view(states_);
    results.set_heap({strings_.owner(), copied_bytes_ == 0});
    // Most of the copies may have been beaten since.
    const bool is_wasteful =
        copied_bytes_ != 0 && copied_bytes_ > 2 * estimate_bytes({0, {results}});
    return is_wasteful ? own_strings(results) : results;
  }

  Array<T> states_;
  Array<uint8_t> status_;
  Arena strings_;
  uint64_t copied_bytes_ = 0;
};

template <class Update, class T>
std::unique_ptr<Accumulator> make_number_extreme() {
  constexpr bool kIsMin = std::is_same_v<Update, MinFold>;
  using Limits = std::numeric_limits<T>;
  if constexpr (SignedInteger<T>) {
    return std::make_unique<NumberFold<Update, T>>(kIsMin ? kMax<T> : kMin<T>);
  } else {
    return std::make_unique<NumberFold<Update, T>>(kIsMin ? Limits::quiet_NaN()
                                                          : -Limits::infinity());
  }
}

template <class Update>
std::unique_ptr<Accumulator> make_extreme(const Type& type) {
  constexpr bool kGreatest = std::is_same_v<Update, MaxFold>;
  if (type.is_nested()) return make_nested_extreme(kGreatest, type);
  switch (physical_for(type)) {
    case Physical::kInt64: return make_number_extreme<Update, int64_t>();
    case Physical::kInt128: return make_number_extreme<Update, Int128>();
    case Physical::kFloat: return make_number_extreme<Update, float>();
    case Physical::kDouble: return make_number_extreme<Update, double>();
    case Physical::kString: return std::make_unique<WideExtreme<kGreatest, String>>();
    case Physical::kInterval: return std::make_unique<WideExtreme<kGreatest, Interval>>();
    default: return make_number_extreme<Update, int32_t>();
  }
}

}  // namespace

void Accumulator::add(const Vector& input, const uint32_t* groups, uint32_t group_count) {
  if (input.validity() || !seen_.empty()) {
    if (seen_.empty()) seen_.resize(group_count_, 1);
    seen_.resize(group_count, 0);
    uint8_t* seen = seen_.data();
    const size_t size = input.size();
    if (const uint8_t* valid = input.is_constant() ? nullptr : input.validity()) {
      if (group_count > 64 || count_set(seen_) < group_count) {
        // Stores alone need not wait for each other. A NULL's goes past the end, into the padding.
        for (size_t i = 0; i < size; ++i)
          seen[std::min(groups[i] | (valid[i] - 1U), group_count)] = 1;
      }
    } else if (!input.is_null(0)) {
      for (size_t i = 0; i < size; ++i) seen[groups[i]] = 1;
    }
  }
  group_count_ = group_count;
  update(input, groups, group_count);
}

Vector Accumulator::finish() {
  const bool has_nulls = count_set(seen_) < seen_.size();
  Vector vector = results(has_nulls ? seen_.data() : nullptr);
  if (has_nulls) vector.set_validity(seen_.memory());
  return vector;
}

std::unique_ptr<Accumulator> make_accumulator(Fold fold, const Type& type) {
  switch (fold) {
    case Fold::kIntegerSum: return std::make_unique<IntegerSum>();
    case Fold::kFloatSum: return std::make_unique<FloatSum>();
    case Fold::kMin: return make_extreme<MinFold>(type);
    case Fold::kMax: return make_extreme<MaxFold>(type);
    case Fold::kBitAnd: return std::make_unique<NumberFold<BitAndFold, int64_t>>(-1);
    case Fold::kBitOr: return std::make_unique<NumberFold<BitOrFold, int64_t>>(0);
    case Fold::kBitXor: return std::make_unique<NumberFold<BitXorFold, int64_t>>(0);
    case Fold::kProduct: return std::make_unique<NumberFold<ProductFold, double>>(1);
    case Fold::kMoments: return make_moments_accumulator(type);
    case Fold::kSketch: return make_sketch_accumulator();
    case Fold::kCollect: return make_list_accumulator();
  }
  SWATHE_UNREACHABLE();
}

}  // namespace swathe
