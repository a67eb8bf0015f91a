#include "functions/text_batches.h"

#include "functions/letter_case.h"
#include "functions/packed_text.h"
#include "functions/string_runs.h"
#include "kernel/text_edit.h"

namespace swathe {
namespace {

// Where a kernel reads only some of each string, copying all of it pays up to these mean sizes.
constexpr size_t kLongestToSlice = 40, kLongestToSearch = 200;

TextInput text_input(const LoopCall& call, size_t input) {
  return {static_cast<const String*>(call.inputs[input]), call.steps[input]};
}

/// Null unless the input is the same for all rows.
template <class T>
const T* constant(const LoopCall& call, size_t input) {
  return call.steps[input] == 0 ? static_cast<const T*>(call.inputs[input]) : nullptr;
}

std::optional<PackedText> pack_first(const LoopCall& call,
                                     size_t longest_mean = PackedText::kLargestSize) {
  const TextInput first = text_input(call, 0);
  return PackedText::pack({&first, 1}, call.size, longest_mean);
}

/// The first input, if the second is a constant that can be searched for in it.
std::optional<PackedText> pack_for_search(const LoopCall& call, size_t longest_mean) {
  const auto* needle = constant<String>(call, 1);
  return needle && PackedText::can_find(*needle) ? pack_first(call, longest_mean) : std::nullopt;
}

/// Whether the first rows all hold the second input in the first bytes that the kernel looks at.
bool finds_at_once(const LoopCall& call) {
  constexpr size_t kSampledRows = 8, kFirstBytes = 8;
  for (size_t row = 0; row < kSampledRows; ++row) {
    const Bytes text = text_input(call, 0)[row], needle = text_input(call, 1)[row];
    const size_t size = std::min<size_t>(text.size, kFirstBytes - 1 + needle.size);
    if (text.first(size).find(needle) == kNotFound) return false;
  }
  return true;
}

/// Makes the rows of `text` the call's results.
bool give_rows(const std::optional<PackedText>& text, const LoopCall& call) {
  if (!text) return false;
  text->unpack(static_cast<String*>(call.output));
  call.arena->retain(text->memory());
  return true;
}

struct Stretch {
  uint32_t begin, end;
};

/// Makes the stretch of `text` that `find(row)` returns each row's result.
void give_parts(const PackedText& text, const LoopCall& call, auto find) {
  vectorized([&text, find, rows = call.size, parts = static_cast<String*>(call.output)] {
    for (size_t row = 0; row < rows; ++row) {
      const auto [begin, end] = find(row);
      parts[row] = text.part(begin, end);
    }
  });
  call.arena->retain(text.memory());
}

/// Takes from `lengths` the bytes of the run's long strings that continue a character.
void discount_continuations(const StringRun& run, const String* strings, int32_t* lengths) {
  constexpr ptrdiff_t kShortestSwept = 512;
  const ptrdiff_t size = run.end - run.begin;
  if (size < kShortestSwept || size > ptrdiff_t{PackedText::kLargestSize}) {
    for (size_t row = run.first_row; row < run.end_row; ++row) {
      check_cancellation_if_long(strings[row].size());
      Length::apply(strings[row], lengths[row]);
    }
    return;
  }
  check_cancellation_if_long(size / 2);
  const Bytes text(run.begin, size);
  if (is_ascii(text)) return;
  const ByteMarks marks = ByteMarks::of_continuations(text);
  vectorized([&marks, run, strings, lengths] {
    for (size_t row = run.first_row; row < run.end_row; ++row) {
      const uint32_t if_long = -uint32_t{!strings[row].is_inline()};
      const uint32_t begin = strings[row].tail() - reinterpret_cast<uintptr_t>(run.begin);
      lengths[row] -= static_cast<int32_t>(
          marks.count_within(begin & if_long, (begin + strings[row].size()) & if_long));
    }
  });
}

bool change_case(const LoopCall& call, LetterCase wanted) {
  const std::optional<PackedText> text = pack_first(call);
  return text && change_case_in_place({text->data(), text->bytes().size}, wanted) &&
         give_rows(text, call);
}

}  // namespace

bool batch_length(const LoopCall& call) {
  const auto [strings, step] = text_input(call, 0);
  if (step == 0) return false;
  auto* const lengths = static_cast<int32_t*>(call.output);
  vectorized([strings, lengths, rows = call.size] {
    for (size_t row = 0; row < rows; ++row) {
      const String string = strings[row];
      const auto continuations = [](uint64_t x) {
        return std::popcount(x & ~(x << 1) & kHighBits);
      };
      const uint32_t in_place = continuations(string.head() >> 32) + continuations(string.tail());
      lengths[row] = static_cast<int32_t>(string.size() - in_place * string.is_inline());
    }
  });
  for_each_run({strings, call.size},
               [&](const StringRun& run) { discount_continuations(run, strings, lengths); });
  return true;
}

bool batch_position(const LoopCall& call) {
  if (finds_at_once(call)) return false;
  const std::optional<PackedText> text = pack_for_search(call, kLongestToSearch);
  if (!text) return false;
  const ByteMarks marks = text->find(*constant<String>(call, 1));
  const auto give = [&](auto count_characters) {
    vectorized([&, rows = call.size, positions = static_cast<int32_t*>(call.output)] {
      for (size_t row = 0; row < rows; ++row) {
        const uint32_t begin = text->begin(row), end = text->end(row);
        const uint32_t at = std::min(marks.next(begin, end), end);
        positions[row] = static_cast<int32_t>((count_characters(begin, at) + 1) * (at < end));
      }
    });
  };
  if (is_ascii(text->bytes())) {
    give([](uint32_t begin, uint32_t end) { return end - begin; });
  } else {
    give(
        [continuations = ByteMarks::of_continuations(text->bytes())](uint32_t begin, uint32_t end) {
          return end - begin - continuations.count_within(begin, end);
        });
  }
  return true;
}

bool batch_split_part(const LoopCall& call) {
  const auto* number = constant<int64_t>(call, 2);
  if (!number || *number == 0) return false;
  const std::optional<PackedText> text = pack_for_search(call, kLongestToSearch);
  if (!text) return false;
  const String& delimiter = *constant<String>(call, 1);
  const ByteMarks marks = text->find(delimiter);
  const Array<uint32_t> places = marks.places();
  give_parts(*text, call, [&, n = *number, skipped = delimiter.size()](size_t row) {
    const uint32_t first = marks.count_before(text->begin(row)), end = text->end(row);
    const int64_t last = marks.count_before(end) - first, wanted = n > 0 ? n - 1 : last + 1 + n;
    const auto part = static_cast<uint32_t>(std::clamp<int64_t>(wanted, 0, last));
    const uint32_t after_delimiter = places[first + part - (part > 0)] + skipped;
    const uint32_t begin = __builtin_unpredictable(part > 0) ? after_delimiter : text->begin(row);
    const uint32_t size = std::min(places[first + part], end) - begin;
    return Stretch{begin, begin + size * (part == wanted)};
  });
  return true;
}

bool batch_substring(const LoopCall& call) {
  const auto *start = constant<int64_t>(call, 1), *count = constant<int64_t>(call, 2);
  // The kernel finds the first four characters in the String itself.
  if (!start || !count || *start < 1 || *count < 0 || *count <= 5 - *start) return false;
  const std::optional<PackedText> text = pack_first(call, kLongestToSlice);
  if (!text || !is_ascii(text->bytes())) return false;
  give_parts(*text, call, [&packed = *text, skipped = *start - 1, most = *count](size_t row) {
    const uint32_t end = packed.end(row);
    const uint32_t begin = packed.begin(row) + std::min<int64_t>(skipped, end - packed.begin(row));
    return Stretch{begin, static_cast<uint32_t>(begin + std::min<int64_t>(most, end - begin))};
  });
  return true;
}

bool batch_reverse(const LoopCall& call) {
  const std::optional<PackedText> text = pack_first(call);
  if (!text || !is_ascii(text->bytes())) return false;
  const uint32_t size = text->bytes().size;
  vectorized([bytes = text->data(), size] { std::reverse(bytes, bytes + size); });
  give_parts(*text, call, [&packed = *text, size](size_t row) {
    return Stretch{size - packed.end(row), size - packed.begin(row)};
  });
  return true;
}

bool batch_replace(const LoopCall& call) {
  const auto* to = constant<String>(call, 2);
  if (!to) return false;
  const std::optional<PackedText> text = pack_for_search(call, PackedText::kLargestSize);
  return text && give_rows(text->replace(*constant<String>(call, 1), *to), call);
}

bool batch_translate(const LoopCall& call) {
  const auto *from = constant<String>(call, 1), *to = constant<String>(call, 2);
  // Only where a byte is put for a byte do the rows stay in their places.
  if (!from || !to || to->size() < from->size() || !is_ascii(*from) || !is_ascii(*to)) return false;
  const std::optional<PackedText> text = pack_first(call);
  if (text) Translate::by_bytes(text->bytes(), *from, *to, text->data());
  return give_rows(text, call);
}

bool batch_upper(const LoopCall& call) { return change_case(call, LetterCase::kUpper); }
bool batch_lower(const LoopCall& call) { return change_case(call, LetterCase::kLower); }

}  // namespace swathe
