// Sets of Unicode code points, as a regular expression names them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace swathe {

inline constexpr int32_t kLastCodePoint = 0x10ffff;

class CharSet {
 public:
  struct Run {
    int32_t first, last;

    bool operator==(const Run&) const = default;
  };

  CharSet() = default;
  CharSet(int32_t first, int32_t last) : runs_{{first, last}} {}
  explicit CharSet(std::vector<Run> runs);

  /// A class such as "alpha" or "word", or null if there is none of that name.
  static const CharSet* named(std::string_view name);

  /// Ascending, with gaps between them.
  const std::vector<Run>& runs() const { return runs_; }
  bool contains(int32_t code) const;
  bool is_everything() const { return runs_.size() == 1 && runs_[0] == Run{0, kLastCodePoint}; }
  /// The text of the only character, if there is exactly one.
  std::optional<std::string> only_character() const;

  CharSet united(const CharSet& other) const;
  CharSet inverted() const;
  CharSet in_any_case() const;

 private:
  std::vector<Run> runs_;
};

}  // namespace swathe
