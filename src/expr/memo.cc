#include "expr/memo.h"

#include <cstring>

#include "base/simd.h"
#include "expr/byte_lookup.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

// The bits of an entry's state.
constexpr uint8_t kTrue = 1, kNull = 2, kUnknown = 4, kWanted = 8;

uint8_t any_bits(const Array<uint8_t>& states) {
  return vectorized([from = states.data(), size = states.size()] {
    uint8_t bits = 0;
    for (size_t i = 0; i < size; ++i) bits |= from[i];
    return bits;
  });
}

/// The rows whose state has none of `bits`.
RowMask rows_without(const Array<uint8_t>& states, uint8_t bits) {
  const Array<uint8_t> rows(states.size());
  vectorized([=, from = states.data(), size = states.size(), to = rows.data()] {
    for (size_t i = 0; i < size; ++i) to[i] = (from[i] & bits) == 0;
  });
  return RowMask(rows);
}

bool same_bytes(const void* a, const void* b, size_t size) {
  return a == b || (a && b && std::memcmp(a, b, size) == 0);
}

Vector as_codes(const Array<uint32_t>& rows, uint32_t limit) {
  Vector codes = Vector::view(Physical::kInt32, rows.size(), rows.memory());
  codes.set_range({0, limit});
  return codes;
}

}  // namespace

bool DictionaryMemo::accepts(std::span<const Vector> inputs) {
  const Vector& first = inputs[0];
  return std::ranges::all_of(inputs, [&](const Vector& input) {
    return input.is_dictionary() && input.dictionary()->size() > 0 &&
           input.dictionary()->size() < INT32_MAX &&
           input.dictionary()->size() == first.dictionary()->size() &&
           input.slot_physical() == first.slot_physical() &&
           same_bytes(input.validity(), first.validity(), first.size()) &&
           same_bytes(input.data<void>(), first.data<void>(),
                      first.size() * width_of(first.slot_physical()));
  });
}

DictionaryMemo::Results DictionaryMemo::look_up(std::span<const Vector> inputs,
                                                const Compute& compute) {
  if (!std::ranges::equal(inputs, dictionaries_, {}, &Vector::dictionary)) start_over(inputs);
  Vector codes = inputs[0].codes();
  if (codes.validity()) {
    const RowMask valid(codes.validity_memory(), codes.size());
    codes.set_validity(nullptr);
    codes = choose(valid, codes, Vector::constant(Value::bigint(null_entry_), codes.size()));
  }
  const bool is_boolean = type_.id() == TypeId::kBoolean;
  Array<uint8_t> states = look_up_bytes(states_, codes);
  uint8_t bits = any_bits(states);
  if (bits & kUnknown) {
    learn(codes, states.data(), compute);
    states = look_up_bytes(states_, codes);
    bits = any_bits(states);
  }

  Results results;
  if (is_boolean) {
    results.values = (bits <= kTrue ? RowMask(states) : ~rows_without(states, kTrue)).as_booleans();
  } else if (values_.size() == 0) {
    results.values = Vector::constant(Value::null(type_), codes.size());
  } else {
    results.values = values_for(unknown_count_ == 0 && keeps_null_ ? inputs[0].codes() : codes);
  }
  if (!results.values.is_constant()) {
    results.values.set_validity(bits > kTrue ? rows_without(states, kNull | kUnknown).memory()
                                             : nullptr);
  }
  if (bits & kUnknown) results.failed = ~rows_without(states, kUnknown);
  return results;
}

void DictionaryMemo::start_over(std::span<const Vector> inputs) {
  dictionaries_.clear();  // So that it is not half set up if memory runs out.
  null_entry_ = unknown_count_ = inputs[0].dictionary()->size();
  states_ = Array<uint8_t>(null_entry_ + 1, kUnknown);
  if (keeps_null_) states_[null_entry_] = kNull;
  if (type_.id() != TypeId::kBoolean) positions_ = Array<uint32_t>(null_entry_ + 1, 0);
  values_ = {};
  by_entry_ = nullptr;
  for (const Vector& input : inputs) dictionaries_.push_back(input.dictionary());
}

void DictionaryMemo::learn(const Vector& codes, const uint8_t* row_states, const Compute& compute) {
  Selection entries(codes.size());
  uint32_t count = 0;
  dispatch_integer(codes.physical(), [&]<class Code>() {
    for (uint32_t row = 0; row < codes.size(); ++row) {
      if (!(row_states[row] & kUnknown)) continue;
      const auto entry = static_cast<uint32_t>(codes.data<Code>()[row]);
      entries[count] = entry;
      count += !(states_[entry] & kWanted);
      states_[entry] |= kWanted;
    }
  });
  entries.resize(count);
  for (const uint32_t entry : entries) states_[entry] = kUnknown;
  remember(entries, compute(inputs_for(entries)));
}

std::vector<Vector> DictionaryMemo::inputs_for(const Selection& entries) const {
  Vector codes = as_codes(entries, null_entry_ - 1);
  if (const auto* null = std::ranges::find(entries, null_entry_); null != entries.end()) {
    const Selection harmless(entries.size());
    std::ranges::replace_copy(entries, harmless.begin(), null_entry_, 0);
    const Array<uint8_t> valid(entries.size(), 1);
    valid[null - entries.begin()] = 0;
    codes = null_outside(as_codes(harmless, null_entry_ - 1), RowMask(valid));
  }
  std::vector<Vector> inputs;
  for (const auto& dictionary : dictionaries_) inputs.push_back(Vector::encoded(codes, dictionary));
  return inputs;
}

void DictionaryMemo::remember(const Selection& entries, const Results& results) {
  if (results.failed) {
    const Selection succeeded = select_set((~results.failed).bytes());
    if (succeeded.empty()) return;
    return remember(keep_set(entries, (~results.failed).bytes()),
                    {gather(results.values, succeeded)});
  }
  Vector values = flatten(results.values);
  const RowMask is_true = positions_.empty() ? true_rows(values) : RowMask();
  const uint32_t first = values_.size();
  if (!is_true) {
    Vector slots = values;
    slots.set_validity(nullptr);
    values_.append(slots);
    by_entry_ = nullptr;
  }
  for (uint32_t i = 0; i < entries.size(); ++i) {
    states_[entries[i]] = values.is_null(i) ? kNull : is_true ? is_true.data()[i] : 0;
    if (!is_true) positions_[entries[i]] = first + i;
    unknown_count_ -= entries[i] != null_entry_;
  }
}

Vector DictionaryMemo::values_for(const Vector& codes) {
  if (unknown_count_ > 0) {
    const auto positions = std::make_shared<const Vector>(as_codes(positions_, values_.size() - 1));
    const Vector rows = flatten(Vector::encoded(codes, positions));
    return gather(values_.view(), {rows.data<uint32_t>(), rows.size()});
  }
  if (!by_entry_) {
    const Rows entries(positions_.data(), null_entry_ + (keeps_null_ ? 0 : 1));
    by_entry_ = std::make_shared<const Vector>(gather(values_.view(), entries));
  }
  // Strings stay encoded, so that what follows can work on codes too.
  const Vector encoded = Vector::encoded(codes, by_entry_);
  return encoded.physical() == Physical::kString ? encoded : flatten(encoded);
}

}  // namespace swathe
