#include "io/arrow/import.h"

#include <cstring>
#include <numeric>
#include <utility>

#include "base/simd.h"
#include "kernel/uuid.h"
#include "vector/arrow_abi.h"
#include "vector/concatenate.h"
#include "vector/mask.h"
#include "vector/nested.h"
#include "vector/padded_string.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

using Layout = ArrowFormat::Layout;

constexpr std::string_view kMismatch = "an array does not match its type";

Array<uint8_t> read_bits(const void* buffer, ArrowRows rows) {
  const auto* bits = static_cast<const uint8_t*>(buffer);
  if (!rows.picked) return expand_bits(bits, rows.first, rows.count);
  return generate_array(
      rows.count, [=](uint32_t i) -> uint8_t { return bits[rows[i] / 8] >> rows[i] % 8 & 1; });
}

/// Copies slots of `kWords` words each, with zeros where they are not valid.
template <class Word, size_t kWords = 1>
void copy_valid(const char* from, Mask valid, char* to) {
  vectorized([from, to, valid] {
    for (size_t i = 0; i < valid.size(); ++i) {
      const auto keep = static_cast<Word>(-Word{valid[i]});
      for (size_t k = 0; k < kWords; ++k) {
        const size_t at = (i * kWords + k) * sizeof(Word);
        const Word word = load_unaligned<Word>(from + at) & keep;
        std::memcpy(to + at, &word, sizeof word);
      }
    }
  });
}

Owner with_nulls_zeroed(const char* slots, size_t width, Mask valid) {
  const Array<char> zeroed(valid.size() * width);
  switch (width) {
    case 1: copy_valid<uint8_t>(slots, valid, zeroed.data()); break;
    case 2: copy_valid<uint16_t>(slots, valid, zeroed.data()); break;
    case 4: copy_valid<uint32_t>(slots, valid, zeroed.data()); break;
    case 8: copy_valid<uint64_t>(slots, valid, zeroed.data()); break;
    case 16: copy_valid<uint64_t, 2>(slots, valid, zeroed.data()); break;
    case 32: copy_valid<uint64_t, 4>(slots, valid, zeroed.data()); break;
    default: SWATHE_UNREACHABLE();
  }
  return zeroed.memory();
}

/// The rows' values side by side, with zeros where `valid`, if given, says NULL.
Owner read_slots(const void* buffer, size_t width, ArrowRows rows, const uint8_t* valid,
                 const Owner& owner) {
  const char* first = static_cast<const char*>(buffer) + rows.first * width;
  Owner slots = rows.picked ? pick_slots(first, width, Rows(rows.picked, rows.count)).memory()
                            : Owner(owner, first);
  if (!valid) return slots;
  return with_nulls_zeroed(static_cast<const char*>(slots.get()), width, {valid, rows.count});
}

template <class Offset>
Vector read_offset_strings(const ArrowArray& array, ArrowRows rows) {
  const auto* offsets = static_cast<const char*>(array.buffers[1]);
  const auto* bytes = static_cast<const char*>(array.buffers[2]);
  if (rows.count == 0) return Vector::allocate(Physical::kString, 0);
  const int64_t end =
      load_unaligned<Offset>(offsets + (array.offset + array.length) * sizeof(Offset));
  return generate(rows.count, [=](uint32_t i) {
    const auto begin = load_unaligned<Offset>(offsets + rows[i] * sizeof(Offset));
    const uint64_t size = load_unaligned<Offset>(offsets + (rows[i] + 1) * sizeof(Offset)) - begin;
    if (size > INT32_MAX) throw SqlError(ErrorCode::kLimitExceeded, "a string exceeds 2 GiB");
    const bool is_padded = end - begin >= String::kInlineSize;
    return is_padded ? padded_string(bytes + begin, size) : String(bytes + begin, size);
  });
}

/// Copies views as two words each, with zeros for NULL and after the end of a short string. Returns
/// the largest size.
uint64_t copy_views(const char* views, const uint8_t* valid, std::span<uint64_t> words) {
  return vectorized([views, valid, out = words.data(), count = words.size() / 2] {
    const auto low_bytes = [](uint64_t word, int64_t bytes) {
      return bytes >= 8 ? word : bytes <= 0 ? 0 : word & ((uint64_t{1} << 8 * bytes) - 1);
    };
    int64_t largest = 0;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t head =
          load_unaligned<uint64_t>(views + 16 * i) & -uint64_t{valid ? valid[i] : 1u};
      const int64_t size = static_cast<uint32_t>(head);
      const auto tail = load_unaligned<uint64_t>(views + 16 * i + 8);
      out[2 * i] = low_bytes(head, size + 4);
      out[2 * i + 1] = low_bytes(tail, size - 4);
      largest = size > largest ? size : largest;
    }
    return largest;
  });
}

/// A view is a String, but for a buffer's number and an offset in place of the pointer.
Vector read_view_strings(const ArrowArray& array, const char* views, uint32_t count,
                         const uint8_t* valid) {
  const Array<uint64_t> words(size_t{2} * count);
  if (copy_views(views, valid, words) > String::kInlineSize) {
    const void* const* const buffers = array.buffers;
    for (uint64_t *word = words.data(), *const end = words.end(); word != end; word += 2) {
      // No branch on the size, which would be mispredicted. A short string looks at buffer 1.
      const uint64_t is_long = -uint64_t{static_cast<uint32_t>(word[0]) > String::kInlineSize};
      const void* buffer = buffers[1 + ((static_cast<uint32_t>(word[1]) + 1) & is_long)];
      const uint64_t pointer = reinterpret_cast<uintptr_t>(buffer) + (word[1] >> 32);
      word[1] = (pointer & is_long) | (word[1] & ~is_long);
    }
  }
  return Vector::view(Physical::kString, count, words.memory());
}

Interval load_interval(const ArrowFormat& format, const char* slot) {
  const auto word = [slot](size_t i) { return load_unaligned<int32_t>(slot + 4 * i); };
  switch (format.layout) {
    case Layout::kMonths: return {word(0), 0, 0};
    case Layout::kDaysAndMillis: return {0, word(0), word(1) * int64_t{1000}};
    case Layout::kMonthsDaysAndNanos:
      return {word(0), word(1),
              duration_of(load_unaligned<int64_t>(slot + 8), 1'000'000'000).micros};
    default: return duration_of(load_unaligned<int64_t>(slot), format.ticks_per_second);
  }
}

Vector read_fixed(const ArrowFormat& format, uint32_t count, const Owner& slots) {
  const auto* in = static_cast<const char*>(slots.get());
  const size_t width = format.width;
  switch (format.layout) {
    case Layout::kInteger: {
      const Vector integers = import_integers(format.integers, format.type, count, slots);
      const bool shared = integers.data<char>() == in && width <= 8;
      return shared ? integers : narrow(integers);
    }
    case Layout::kDecimal256:  // With at most 38 digits, the upper half only repeats the sign.
      return generate_integers(format.type, count,
                               [=](size_t i) { return load_unaligned<Int128>(in + i * width); });
    case Layout::kDateMillis:
      return generate_integers(format.type, count, [=](size_t i) {
        constexpr int64_t kMillisPerDay = kMicrosPerDay / 1000;
        const auto millis = load_unaligned<int64_t>(in + i * width);
        return millis / kMillisPerDay - (millis % kMillisPerDay < 0);
      });
    case Layout::kFloating: return view_slots(physical_for(format.type), count, slots);
    case Layout::kUuid:
      return generate_integers(format.type, count,
                               [=](size_t i) { return load_uuid(in + i * width); });
    case Layout::kHalf: return import_halves(count, in);
    default:
      return generate(count, [&](size_t i) { return load_interval(format, in + i * width); });
  }
}

Vector read_values(const ArrowFormat& format, const ArrowArray& array, ArrowRows rows,
                   const uint8_t* valid, const Owner& owner) {
  switch (format.layout) {
    case Layout::kBits: return Vector::booleans(read_bits(array.buffers[1], rows));
    case Layout::kOffsetString:
      return format.width == 4 ? read_offset_strings<int32_t>(array, rows)
                               : read_offset_strings<int64_t>(array, rows);
    case Layout::kViewString: {
      const Owner views = read_slots(array.buffers[1], format.width, rows, nullptr, owner);
      return read_view_strings(array, static_cast<const char*>(views.get()), rows.count, valid);
    }
    case Layout::kFixedString:
      return generate(rows.count, [&, in = static_cast<const char*>(array.buffers[1])](uint32_t i) {
        return String(in + rows[i] * format.width, format.width);
      });
    default:
      if (format.type.is_floating()) valid = nullptr;
      return read_fixed(format, rows.count,
                        read_slots(array.buffers[1], format.width, rows, valid, owner));
  }
}

[[noreturn]] void fail_malformed(std::string_view problem) {
  throw SqlError(ErrorCode::kCorruptData, "{}", problem);
}

/// Throws unless all are below `size`.
Vector read_codes(const ArrowFormat& format, const ArrowArray& codes, const ArrowRows& rows,
                  int64_t size, const StringHeap& memory) {
  const auto width = static_cast<uint32_t>(width_of(format.codes->physical));
  const Vector found =
      import_values({Layout::kInteger, TypeId::kBigInt, width, *format.codes}, codes, rows, memory);
  if (!Range{0, size - 1}.contains(found.range()))
    fail_malformed("a dictionary code is out of range");
  return found;
}

/// A field of a struct, or the elements of lists. Of a dictionary it reads only the entries used.
Vector read_child(const ArrowFormat& format, const ArrowArray& array, const ArrowRows& rows,
                  const StringHeap& memory) {
  if (rows.count == 0) return Vector::from_values(format.type, {});
  if (format.codes.has_value() != (array.dictionary != nullptr)) fail_malformed(kMismatch);
  if (!format.codes) return import_values(format, array, rows, memory);
  const int64_t size = std::min<int64_t>(array.dictionary->length, INT32_MAX);
  if (size == 0) return Vector::constant(Value::null(format.type), rows.count);
  const Vector codes = with_width(read_codes(format, array, rows, size, memory), Physical::kInt32);
  return import_values(format, *array.dictionary,
                       {0, rows.count, codes.data<uint32_t>(), codes.validity_memory()}, memory);
}

/// Where a list's elements begin and end.
std::pair<int64_t, int64_t> locate_list(const ArrowFormat& format, const ArrowArray& array,
                                        uint64_t row) {
  if (format.layout == Layout::kFixedList) return {row * format.width, (row + 1) * format.width};
  const auto number = [&](int buffer, uint64_t at) -> uint64_t {
    const char* slot = static_cast<const char*>(array.buffers[buffer]) + at * format.width;
    return format.width == 4 ? load_unaligned<int32_t>(slot) : load_unaligned<int64_t>(slot);
  };
  const uint64_t begin = number(1, row);
  return {begin, format.layout == Layout::kList ? number(1, row + 1) : begin + number(2, row)};
}

/// Reads only the elements that the rows use, since others may hold anything.
Vector read_lists(const ArrowFormat& format, const ArrowArray& array, const ArrowRows& rows,
                  const StringHeap& memory) {
  const auto* valid = static_cast<const uint8_t*>(rows.enclosing.get());
  const Array<ListEntry> entries(rows.count, {});
  const Array<int64_t> begins(rows.count);
  int64_t first = INT64_MAX, last = 0;
  uint32_t total = 0;
  bool consecutive = true;
  for (uint32_t i = 0; i < rows.count; ++i) {
    if (valid && !valid[i]) continue;
    const auto [begin, end] = locate_list(format, array, rows[i]);
    if (begin == end) continue;
    if (begin < 0 || end < begin || end > array.children[0]->length) {
      fail_malformed("a list lies outside its elements");
    }
    consecutive &= total == 0 || begin == last;
    first = std::min(first, begins[i] = begin), last = std::max(last, end);
    entries[i] = {total, checked_row_count(end - begin)};
    total = checked_row_count(total + (end - begin));
  }
  ArrowRows used{static_cast<uint64_t>(first), total};
  Selection picked;
  if (!consecutive) {
    checked_row_count(last - first);
    picked = Selection(total);
    used.picked = picked.data();
    for (uint32_t i = 0; i < rows.count; ++i) {
      const auto [offset, size] = entries[i];
      if (size > 0) std::iota(&picked[offset], &picked[offset + size], begins[i] - first);
    }
  }
  const Vector elements = read_child(format.children[0], *array.children[0], used, memory);
  if (format.type.id() == TypeId::kMap && field_of(elements, 0).validity()) {
    fail_malformed("a map has a NULL key");
  }
  return Vector::list(entries, elements);
}

Vector read_nested(const ArrowFormat& format, const ArrowArray& array, const ArrowRows& rows,
                   const StringHeap& memory) {
  if (!std::cmp_equal(array.n_children, format.children.size())) fail_malformed(kMismatch);
  if (format.layout != Layout::kStruct) return read_lists(format, array, rows, memory);
  std::vector<Vector> fields;
  for (const ArrowFormat& field : format.children) {
    const ArrowArray& child = *array.children[fields.size()];
    if (child.length < array.offset + array.length) fail_malformed(kMismatch);
    fields.push_back(read_child(field, child, rows, memory));
  }
  return Vector::structure(rows.count, std::move(fields));
}

}  // namespace

Vector import_values(const ArrowFormat& format, const ArrowArray& array, ArrowRows rows,
                     const StringHeap& memory) {
  if (format.layout == Layout::kNull) return Vector::constant(Value::null(format.type), rows.count);
  rows.first += array.offset;
  Owner validity = rows.enclosing;
  if (array.null_count != 0 && array.buffers[0]) {
    validity = both_valid(validity, read_bits(array.buffers[0], rows).memory(), rows.count);
  }
  const auto* valid = static_cast<const uint8_t*>(validity.get());
  if (valid && count_set({valid, rows.count}) == rows.count) validity = nullptr, valid = nullptr;

  rows.enclosing = validity;
  Vector values = format.type.is_nested() ? read_nested(format, array, rows, memory)
                                          : read_values(format, array, rows, valid, memory.owner);
  values.set_validity(validity);
  if (values.physical() == Physical::kString) values.set_heap(memory);
  if (format.type.id() == TypeId::kJson) check_json(values);
  return values;
}

ArrowDictionary import_dictionary(const ArrowFormat& format, const ArrowArray& values,
                                  const StringHeap& memory) {
  if (values.length > INT32_MAX) {
    throw SqlError(ErrorCode::kLimitExceeded, "a dictionary has over {} entries", INT32_MAX);
  }
  const auto size = static_cast<uint32_t>(values.length);
  Vector entries = flatten(size == 0 ? Vector::constant(Value::null(format.type), 1)
                                     : import_values(format, values, {0, size}, memory));
  Owner validity = entries.validity_memory();
  entries.set_validity(nullptr);
  return {std::make_shared<const Vector>(std::move(entries)), std::move(validity)};
}

Vector import_encoded(const ArrowFormat& format, const ArrowArray& codes, ArrowRows rows,
                      const ArrowDictionary& dictionary, const StringHeap& memory) {
  const uint32_t size = dictionary.entries->size();
  Vector found = narrow(read_codes(format, codes, rows, size, memory));
  if (dictionary.validity) {
    const auto entry_is_valid =
        std::make_shared<const Vector>(Vector::view(Physical::kInt8, size, dictionary.validity));
    const Vector valid = flatten(Vector::encoded(found, entry_is_valid));
    found.set_validity(both_valid(found.validity_memory(), valid.slot_memory(), rows.count));
  }
  return Vector::encoded(found, dictionary.entries);
}

}  // namespace swathe
