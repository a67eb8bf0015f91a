// The functions that take a regular expression. The first argument of each is the text to search,
// and the second the pattern.
#include "functions/regex/regex.h"
#include "functions/row_function.h"
#include "functions/text_topics.h"
#include "functions/unicode.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

constexpr FunctionInfo kLike{
    "regexp_like",
    "`regexp_like(text, pattern[, flags])` tests for a match, as `~` does. `~*` ignores case, and "
    "`!~` and `!~*` are their opposites. [patterns.md](patterns.md) has the syntax.",
    "regexp_like('swathe', '^s.*E$', 'i')", "true"};
constexpr FunctionInfo kFullMatch{"regexp_full_match", "Tests whether the whole text matches.",
                                  "regexp_full_match('swathe', 'w.*')", "false"};
constexpr FunctionInfo kSimilar{
    "similar_to", "`SIMILAR TO`: a LIKE pattern that may also have choices, brackets and counts.",
    "similar_to('abc', '%(b|d)_')", "true"};
constexpr FunctionInfo kSubstring{
    "substring",
    "The first group of the first match, or the match if there are no groups, or NULL. With an "
    "escape character, the part between the escaped quotes of a SIMILAR TO pattern.",
    "substring('order 1234' FROM '[0-9]+')", "1234"};
constexpr FunctionInfo kReplace{
    "regexp_replace",
    "`(text, pattern, replacement[, start[, n]][, flags])` replaces the first match, or the nth, "
    "or all if n is 0 or the flags have `g`. `\\1` to `\\9` stand for groups, and `\\&` for the "
    "match.",
    "regexp_replace('Ada Lovelace', '(\\w+) (\\w+)', '\\2, \\1')", "Lovelace, Ada"};
constexpr FunctionInfo kCount{"regexp_count",
                              "`(text, pattern[, start[, flags]])` counts the matches.",
                              "regexp_count('banana', 'an')", "2"};
constexpr FunctionInfo kPosition{
    "regexp_instr",
    "`(text, pattern[, start[, n[, after[, flags[, group]]]]])` gives the position of the nth "
    "match, or that after it if `after` is 1; or 0.",
    "regexp_instr('banana', 'an', 1, 2)", "4"};
constexpr FunctionInfo kNthMatch{
    "regexp_substr", "`(text, pattern[, start[, n[, flags[, group]]]])` is the nth match, or NULL.",
    "regexp_substr('a1b22c333', '\\d+', 1, 2)", "22"};
constexpr FunctionInfo kExtract{
    "regexp_extract",
    "`(text, pattern[, group][, flags])` gives the first match or a group of it, or empty text.",
    "regexp_extract('a1b22', '([a-z])(\\d\\d)', 2)", "22"};
constexpr FunctionInfo kExtractAll{"regexp_extract_all", "The same for every match, as a list.",
                                   "regexp_extract_all('a1b22', '\\d+')::text", "{1,22}"};
constexpr FunctionInfo kGroups{
    "regexp_match",
    "`(text, pattern[, flags])` lists the groups of the first match, or the match itself if there "
    "are none; or gives NULL.",
    "regexp_match('k=v', '(.)=(.)')::text", "{k,v}"};
constexpr FunctionInfo kAllGroups{
    "regexp_matches_list",
    "A list of those lists, for every match if the flags have `g`. `regexp_matches` gives them as "
    "rows.",
    "regexp_matches_list('k=v,a=b', '(.)=(.)', 'g')::text", "{{k,v},{a,b}}"};
constexpr FunctionInfo kSplit{"regexp_split_to_array",
                              "`(text, pattern[, flags])` lists the parts between the matches.",
                              "regexp_split_to_array('a, b,c', ',\\s*')::text", "{a,b,c}"};

constexpr std::string_view kDefaultEscape = "\\";

/// Where the flags are, for a function in which they follow any integers.
size_t flags_index(const Row& row, size_t first) {
  while (first < row.size() && row.type(first).id() != TypeId::kText) ++first;
  return first;
}

// Each function gets its Regex from one of these.
using RegexReader = Regex& (*)(const Row&);

template <size_t kFirstOption = 2>
Regex& any_regex(const Row& row) {
  return Regex::get(Regex::kPosix, row.text(1), row.text_or(flags_index(row, kFirstOption), ""));
}

Regex& whole_regex(const Row& row) {
  return Regex::get(Regex::kWhole, row.text(1), row.text_or(2, ""));
}

Regex& single_regex(const Row& row) {
  const std::string_view flags = row.text_or(flags_index(row, 2), "");
  if (flags.find('g') != flags.npos)
    throw RowError{ErrorCode::kInvalidArgument, "the flag g is not allowed"};
  return Regex::get(Regex::kPosix, row.text(1), flags);
}

Regex& similar_regex(const Row& row) {
  return Regex::get(Regex::kSimilar, row.text(1), row.text_or(2, kDefaultEscape));
}

[[noreturn, gnu::noinline]] void throw_too_small(std::string_view name, int64_t least) {
  throw RowError{ErrorCode::kInvalidArgument, fmt::format("{} must be at least {}", name, least)};
}

/// An optional integer argument, which is at least `least` and is that by default.
int64_t at_least(int64_t least, const Row& row, size_t i, std::string_view name) {
  if (i >= row.size() || row.type(i).id() == TypeId::kText) return least;
  if (row.get<int64_t>(i) < least) throw_too_small(name, least);
  return row.get<int64_t>(i);
}

/// What is worked out once for a batch whose pattern and options are constants.
struct Prepared {
  Regex* regex;
  Array<uint8_t> sifted;  ///< May be empty.
};

/// Steps through the matches that do not overlap.
class Matches {
 public:
  /// `start` counts characters from 1.
  Matches(const Row& row, RegexReader reader, int64_t start = 1)
      : Matches(row, static_cast<const Prepared*>(row.prepared()), reader) {
    if (start == 1 || from_ > 0) return;
    const bool beyond = start - 1 > count_characters(bytes_of(text_));
    from_ = skip_characters(bytes_of(text_), start - 1) + beyond;
  }

  const Regex& regex() const { return regex_; }

  bool next() {
    if (from_ > text_.size() || !regex_.find(text_, from_)) return false;
    from_ = regex_.end();
    if (regex_.begin() == from_)
      from_ += from_ == text_.size() ? 1 : character_size(bytes_of(text_.substr(from_)));
    return true;
  }
  bool skip_to(int64_t n) {
    while (n > 0 && next()) --n;
    return n == 0;
  }

  std::optional<std::string_view> group(int64_t number) const {
    if (number > regex_.group_count() || !regex_.took_part(number)) return std::nullopt;
    return text_.substr(regex_.begin(number), regex_.end(number) - regex_.begin(number));
  }
  /// The same, where the match counts as group 1 of a pattern that has none.
  std::optional<std::string_view> group_or_match(int64_t number) const {
    return group(number == 1 && regex_.group_count() == 0 ? 0 : number);
  }

 private:
  Matches(const Row& row, const Prepared* prepared, RegexReader reader)
      : regex_(prepared ? *prepared->regex : reader(row)), text_(row.text(0)) {
    if (prepared && !prepared->sifted.empty() && prepared->sifted[row.index()] == kHasNoMatch)
      from_ = UINT32_MAX;
  }

  Regex& regex_;
  std::string_view text_;
  uint32_t from_ = 0;
};

void add_or_null(std::optional<std::string_view> part, RowResult& out) {
  part ? out.add_part(*part) : out.add_null();
}

template <RegexReader kRegex>
void test(const Row& row, RowResult& out) {
  out.add_integer(kRegex(row).matches(row.text(0)));
}

template <RegexReader kRegex>
void first_group(const Row& row, RowResult& out) {
  Matches matches(row, kRegex);
  add_or_null(matches.next() ? matches.group_or_match(1) : std::nullopt, out);
}

void append_replacement(std::string_view replacement, const Matches& matches, TextBuffer& out) {
  for (size_t i = 0; i < replacement.size(); ++i) {
    const char next = replacement[i] == '\\' && i + 1 < replacement.size() ? replacement[i + 1] : 0;
    if (next == '&' || (next >= '1' && next <= '9')) {
      out += matches.group(next == '&' ? 0 : next - '0').value_or("");
      ++i;
    } else {
      out += replacement[i];
      i += next == '\\';
    }
  }
}

[[gnu::flatten]] void replace(const Row& row, RowResult& out) {
  const int64_t start = at_least(1, row, 3, "the start"), given = at_least(0, row, 4, "n");
  Matches matches(row, any_regex<3>, start);
  const Regex& regex = matches.regex();
  const int64_t n = flags_index(row, 3) > 4 ? given : !regex.is_global();
  const std::string_view text = row.text(0);
  if (!matches.skip_to(std::max<int64_t>(n, 1))) return out.add_part(text);
  const std::string_view replacement = row.text(2);
  // The usual way to extract a group needs no copy.
  if (n != 0 && regex.end() - regex.begin() == text.size() && replacement.size() == 2 &&
      replacement[0] == '\\' && replacement[1] >= '1' && replacement[1] <= '9')
    return out.add_part(matches.group(replacement[1] - '0').value_or(""));
  TextBuffer& result = out.scratch();
  size_t copied = 0;
  do {
    result += text.substr(copied, regex.begin() - copied);
    append_replacement(replacement, matches, result);
    copied = regex.end();
  } while (n == 0 && matches.next());
  out.add_copy(result += text.substr(copied));
}

void count_matches(const Row& row, RowResult& out) {
  const int64_t start = at_least(1, row, 2, "the start");
  Matches matches(row, single_regex, start);
  int64_t count = 0;
  while (matches.next()) ++count;
  out.add_integer(count);
}

/// For the arguments (text, pattern, start, n, ..., group), with the last at `group_index`.
std::optional<std::string_view> nth_group(const Row& row, size_t group_index) {
  const int64_t start = at_least(1, row, 2, "the start"), n = at_least(1, row, 3, "n"),
                group = at_least(0, row, group_index, "the group");
  Matches matches(row, single_regex, start);
  return matches.skip_to(n) ? matches.group_or_match(group) : std::nullopt;
}

void nth_match(const Row& row, RowResult& out) { add_or_null(nth_group(row, 5), out); }

void nth_position(const Row& row, RowResult& out) {
  const int64_t after = row.integer_or(4, 0);
  if (after != 0 && after != 1) throw RowError{ErrorCode::kInvalidArgument, "after must be 0 or 1"};
  const std::optional<std::string_view> part = nth_group(row, 6);
  if (!part) return out.add_integer(0);
  const char* const text = row.text(0).data();
  out.add_integer(count_characters(Bytes(text, part->data() + after * part->size() - text)) + 1);
}

void extract(const Row& row, RowResult& out) {
  const int64_t group = at_least(0, row, 2, "the group");
  Matches matches(row, single_regex);
  out.add_part(matches.next() ? matches.group(group).value_or("") : "");
}

void extract_all(const Row& row, RowResult& out) {
  const int64_t group = at_least(0, row, 2, "the group");
  for (Matches matches(row, single_regex); matches.next();) add_or_null(matches.group(group), out);
}

void add_groups(const Matches& matches, RowResult& out) {
  for (uint32_t group = 1; group <= std::max(matches.regex().group_count(), 1U); ++group)
    add_or_null(matches.group_or_match(group), out);
}

void list_groups(const Row& row, RowResult& out) {
  Matches matches(row, single_regex);
  matches.next() ? add_groups(matches, out) : out.set_null();
}

void list_all_groups(const Row& row, RowResult& out) {
  for (Matches matches(row, any_regex); matches.next();) {
    add_groups(matches, out);
    out.end_inner_list();
    if (!matches.regex().is_global()) break;
  }
}

void split(const Row& row, RowResult& out) {
  Matches matches(row, single_regex);
  const Regex& regex = matches.regex();
  const std::string_view text = row.text(0);
  size_t begin = 0;
  while (matches.next()) {
    // An empty match at either end of the text, or just after another match, splits nothing.
    if (regex.begin() == text.size() || regex.end() == begin) continue;
    out.add_part(text.substr(begin, regex.begin() - begin));
    begin = regex.end();
  }
  out.add_part(text.substr(begin));
}

class RegexFunction : public RowFunction {
 public:
  RegexFunction(const FunctionInfo& info, std::vector<Type> parameters, Type result, RowCode code,
                RegexReader reader)
      : RowFunction(info, std::move(parameters), std::move(result), std::move(code)),
        reader_(reader) {}

  /// It cannot if all but the text are constants that work on some text, and the search is linear.
  bool can_fail(std::span<const Bounds> arguments) const override {
    std::vector<Vector> sample{Vector::constant(Value::text(""), 1)};
    for (const Bounds& argument : arguments.subspan(1)) {
      if (!argument.constant || argument.constant->is_null()) return true;
      sample.push_back(Vector::constant(*argument.constant, 1));
    }
    std::vector<RowFault> faults;
    RowFunction::apply(sample, 1, faults);
    return !faults.empty() || !regex_for(sample).is_linear();
  }

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    Regex* const regex = size > 1 ? constant_regex(arguments) : nullptr;
    if (!regex) return RowFunction::apply(arguments, size, faults);
    const Vector text = flatten(arguments[0]);
    const Prepared prepared{regex, sift_if_useful(*regex, {text.data<String>(), size})};
    return apply_prepared(arguments, size, faults, &prepared);
  }

 protected:
  /// Null unless all but the text are constants, and valid.
  Regex* constant_regex(std::span<const Vector> arguments) const {
    const auto is_known = [](const Vector& x) { return x.is_constant() && !x.is_null(0); };
    try {
      return std::ranges::all_of(arguments.subspan(1), is_known) ? &regex_for(arguments) : nullptr;
    } catch (const RowError&) {
      return nullptr;  // Going row by row finds which of them fault.
    }
  }

 private:
  Regex& regex_for(std::span<const Vector> constants) const {
    return reader_(Row(constants, signature().parameters, 0));
  }

  /// Rows with a match are searched anyway, so the first ones tell whether enough have none.
  static Array<uint8_t> sift_if_useful(Regex& regex, std::span<const String> strings) {
    const Array<uint8_t> sample = regex.sift(strings.first(std::min<size_t>(strings.size(), 64)));
    if (sample.size() == strings.size()) return sample;
    const bool useful = 3 * std::ranges::count(sample, kHasNoMatch) > std::ssize(sample);
    return useful ? regex.sift(strings) : Array<uint8_t>();
  }

  RegexReader reader_;
};

/// With a constant pattern, searches only the rows that sifting leaves open.
class RegexTest final : public RegexFunction {
 public:
  using RegexFunction::RegexFunction;

  Vector apply(std::span<const Vector> arguments, uint32_t size,
               std::vector<RowFault>& faults) const override {
    try {
      if (Regex* const regex = size > 1 ? constant_regex(arguments) : nullptr)
        return test_all(*regex, flatten(arguments[0]));
    } catch (const RowError&) {
      // Going row by row finds which of them fault.
    }
    return RowFunction::apply(arguments, size, faults);
  }

 private:
  static Vector test_all(Regex& regex, const Vector& text) {
    const std::span<const String> strings(text.data<String>(), text.size());
    const Array<uint8_t> matches = regex.sift(strings);
    for (uint32_t i = 0; i < strings.size(); ++i) {
      if (matches[i] == kMayHaveMatch)
        matches[i] = !text.is_null(i) && regex.matches(view_of(strings[i]));
    }
    Vector result = Vector::booleans(matches);
    result.set_validity(text.validity_memory());
    return result;
  }
};

template <RegexReader kRegex>
void add_test(Registry& registry, const FunctionInfo& info) {
  add_row_function<RegexTest>(registry, info, std::vector<Type>(3, TypeId::kText), 2,
                              TypeId::kBoolean, {test<kRegex>}, kRegex);
}

}  // namespace

void add_regular_expressions(Registry& registry) {
  const Type text = TypeId::kText, number = TypeId::kBigInt, list = Type::list(text);
  const auto add = [&](const FunctionInfo& info, const std::vector<Type>& parameters,
                       size_t required, const Type& result, const RowCode& code,
                       RegexReader reader = single_regex) {
    add_row_function<RegexFunction>(registry, info, parameters, required, result, code, reader);
  };
  constexpr RowCode::Nulls kOrNull = RowCode::kMayGiveNull;
  registry.begin_topic("Regular expressions");
  add_test<single_regex>(registry, kLike);
  add_test<whole_regex>(registry, kFullMatch);
  add_test<similar_regex>(registry, kSimilar);
  add(kSubstring, {text, text}, 2, text, {first_group<single_regex>, kOrNull});
  add(kSubstring, {text, text, text}, 3, text, {first_group<similar_regex>, kOrNull},
      similar_regex);
  add(kReplace, {text, text, text, text}, 3, text, {replace}, any_regex<3>);
  add(kReplace, {text, text, text, number, number, text}, 4, text, {replace}, any_regex<3>);
  add(kCount, {text, text, number, text}, 2, TypeId::kInteger, {count_matches});
  add(kPosition, {text, text, number, number, number, text, number}, 2, TypeId::kInteger,
      {nth_position});
  add(kNthMatch, {text, text, number, number, text, number}, 2, text, {nth_match, kOrNull});
  add(kExtract, {text, text, text}, 3, text, {extract});
  add(kExtract, {text, text, number, text}, 2, text, {extract});
  add(kExtractAll, {text, text, number, text}, 2, list, {extract_all});
  add(kGroups, {text, text, text}, 2, list, {list_groups, kOrNull});
  add(kAllGroups, {text, text, text}, 2, Type::list(list), {list_all_groups}, any_regex);
  add(kSplit, {text, text, text}, 2, list, {split});
  registry.add_alias("string_split_regex", kSplit.name);
  registry.add_alias("str_split_regex", kSplit.name);
}

}  // namespace swathe
