// Splits the text of a list, struct or map into its outermost parts. A part that is itself nested
// is left as text, for the cast to its own type.
#include "base/names.h"
#include "functions/nested_text.h"
#include "functions/text_reader.h"

namespace swathe {
namespace {

bool is_one_of(char c, std::string_view set) { return std::ranges::count(set, c) > 0; }

/// What has a meaning within a container.
struct Syntax {
  char close;
  std::string_view quotes;
  std::string_view openers;  ///< Of containers within it.
  std::string_view closers;
  bool is_strict;  ///< Quotes and brackets may not occur in the middle of a part.
};

constexpr Syntax kBraces{'}', "\"", "{", "}", true};
constexpr Syntax kBrackets{']', "\"'", "{[(", "}])", false};
constexpr Syntax kPairs{'}', "\"'", "{[(", "}])", false};

class Splitter {
 public:
  /// `inside` follows the opening bracket, and has no spaces at its end.
  Splitter(std::string_view inside, TextParts& parts) : rest_(inside), parts_(parts) {}

  /// `nests` says whether a part may be in brackets.
  bool split_elements(const Syntax& syntax, bool nests) {
    return split(syntax, [&] { return read_part(syntax, ",", nests, parts_.values); });
  }

  bool split_pairs() {
    return split(kPairs, [&] {
      const bool whole = read_part(kPairs, ",=:", true, parts_.keys) && (take('=') || take(':')) &&
                         read_part(kPairs, ",", true, parts_.values);
      if (parts_.keys.size() > parts_.values.size()) parts_.values.add_null();
      return whole;
    });
  }

  /// PostgreSQL's form for a row: spaces count, and a field with nothing in it is NULL.
  bool split_fields() {
    TextColumn& out = parts_.values;
    do {
      const size_t before = rest_.size();
      for (bool quoted = false; !rest_.empty() && (quoted || !is_one_of(rest_[0], ",)"));) {
        if (take('"') && !(quoted && rest_.starts_with('"'))) {
          quoted = !quoted;
        } else if (!copy_character(out)) {
          return false;
        }
      }
      rest_.size() == before ? out.add_null() : out.end_value();
      parts_.keys.add_null();
    } while (take(','));
    return rest_ == ")";
  }

 private:
  template <class ReadItem>
  bool split(const Syntax& syntax, ReadItem read_item) {
    skip_spaces();
    if (take(syntax.close)) return rest_.empty();
    do {
      if (!read_item()) return false;
    } while (take(','));
    return take(syntax.close) && rest_.empty();
  }

  bool read_part(const Syntax& syntax, std::string_view ends, bool nests, TextColumn& out) {
    skip_spaces();
    if (rest_.empty()) return false;
    const bool read = is_one_of(rest_[0], syntax.quotes)    ? read_quoted(out)
                      : is_one_of(rest_[0], syntax.openers) ? nests && read_container(syntax, out)
                                                            : read_bare(syntax, ends, out);
    skip_spaces();
    return read;
  }

  bool read_quoted(TextColumn& out) {
    const char quote = next();
    while (!take(quote)) {
      if (!copy_character(out)) return false;
    }
    out.end_value();
    return true;
  }

  /// A single quote starts a quotation only at the start of a part, since it is also an apostrophe.
  bool read_container(const Syntax& syntax, TextColumn& out) {
    const std::string_view all = rest_;
    size_t depth = 0;
    char quote = 0, last = 0;
    do {
      if (rest_.empty()) return false;
      const char c = next();
      if (c == '\\' && !rest_.empty()) {
        next();
      } else if (quote != 0) {
        if (c == quote) quote = 0;
      } else if (is_one_of(c, syntax.quotes) && (c == '"' || is_one_of(last, "{[(,:="))) {
        quote = c;
      } else {
        depth += is_one_of(c, syntax.openers), depth -= is_one_of(c, syntax.closers);
      }
      if (!TextReader::is_space(c)) last = c;
    } while (depth > 0);
    out.add(all.substr(0, all.size() - rest_.size()));
    return true;
  }

  bool read_bare(const Syntax& syntax, std::string_view ends, TextColumn& out) {
    size_t kept = 0;  // All but the spaces at the end.
    bool escaped = false;
    while (!rest_.empty() && rest_[0] != syntax.close && !is_one_of(rest_[0], ends)) {
      const char c = rest_[0];
      if (syntax.is_strict && (c == '"' || c == '{')) return false;
      if (!copy_character(out)) return false;
      escaped |= c == '\\';
      if (!TextReader::is_space(c)) kept = out.pending().size();
    }
    out.truncate(kept);
    const bool is_null = kept == 4 && !escaped && same_name(out.pending(), "NULL");
    is_null ? out.add_null() : out.end_value();
    return kept > 0;
  }

  /// One character, or the one after a backslash.
  bool copy_character(TextColumn& out) {
    take('\\');
    if (rest_.empty()) return false;
    out << next();
    return true;
  }

  char next() { return std::exchange(rest_, rest_.substr(1))[0]; }
  bool take(char c) { return rest_.starts_with(c) && (next(), true); }
  void skip_spaces() {
    while (!rest_.empty() && TextReader::is_space(rest_[0])) next();
  }

  std::string_view rest_;
  TextParts& parts_;
};

bool split(char open, Splitter splitter, const Type& to) {
  if (is_list(to) && open == '[') return splitter.split_elements(kBrackets, true);
  if (is_struct(to) && open == '(') return splitter.split_fields();
  if (open != '{') return false;
  return is_list(to) ? splitter.split_elements(kBraces, element_of(to).is_nested())
                     : splitter.split_pairs();
}

}  // namespace

bool split_nested_text(std::string_view text, const Type& to, TextParts& parts) {
  text = TextReader(text).rest();
  const bool whole = !text.empty() && split(text[0], {text.substr(1), parts}, to);
  parts.keys.truncate(0);
  parts.values.truncate(0);
  return whole;
}

}  // namespace swathe
