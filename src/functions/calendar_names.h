// The English names of months and weekdays.
#pragma once

#include <span>
#include <string_view>

#include "base/names.h"

namespace swathe {

inline constexpr std::string_view kMonthNames[] = {"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};

/// In the order of weekday().
inline constexpr std::string_view kDayNames[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                 "Friday", "Saturday", "Sunday"};

/// A name's short form is so many of its first letters.
inline constexpr size_t kShortName = 3;

/// Which of the names `word` is, whole or short and in any letter case, or else -1.
inline int find_name(std::span<const std::string_view> names, std::string_view word) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (same_name(word, word.size() == kShortName ? names[i].substr(0, kShortName) : names[i]))
      return static_cast<int>(i);
  }
  return -1;
}

}  // namespace swathe
