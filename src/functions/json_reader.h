// Checks JSON text, and walks through text that has been checked.
//
// Values are stretches of the text itself, so numbers keep their digits, and whatever is not asked
// for is only skipped. Nothing here reads outside the text, valid or not.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernel/pace.h"

namespace swathe {

/// For text that is UTF-8. Numbers may have any size, and values may nest 1,000 deep.
bool is_valid_json(std::string_view text);

enum class JsonKind : uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

/// Without the spaces at both ends. The functions below take values in that form.
std::string_view trim_json(std::string_view text);

JsonKind json_kind(std::string_view value);

/// What a string value stands for: a part of `value`, or, if it has escapes, all of `buffer`.
std::string_view json_string(std::string_view value, std::string& buffer);

/// Goes through the elements of an array, or the members of an object.
class JsonItems {
 public:
  explicit JsonItems(std::string_view container)
      : text_(container), is_object_(container.starts_with('{')) {}

  /// Moves to the next item. False if there is none.
  bool next();
  /// A string value, with its quotes.
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

 private:
  std::string_view text_;
  size_t at_ = 1;
  bool is_object_;
  std::string_view key_;
  std::string_view value_;
  Pace pace_;
};

size_t count_json_items(std::string_view container);

/// A step of a path as an array's index, if it is an integer.
std::optional<int64_t> parse_json_index(std::string_view text);

// These give an empty view if there is no such value, or if the container is of another kind.

/// Of members with the same key the last one counts, so the search stops early only if `unique`.
std::string_view json_member(std::string_view object, std::string_view key, bool unique);
/// The first element is number 0, and the last one is also number -1.
std::string_view json_element(std::string_view array, int64_t index);

}  // namespace swathe
