#include "io/utf8.h"

#include <arrow/util/utf8.h>
#include <gtest/gtest.h>

#include <array>
#include <string>

namespace swathe {
namespace {

/// Both sides of every boundary that UTF-8 draws between bytes.
constexpr auto kBytes = std::to_array<uint8_t>({0x00, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf,
                                                0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xec, 0xed,
                                                0xee, 0xef, 0xf0, 0xf1, 0xf3, 0xf4, 0xf5, 0xff});

TEST(Utf8, LongTextAgreesWithArrowOnEveryFourBytes) {
  arrow::util::InitializeUTF8();
  constexpr size_t kCount = kBytes.size();
  std::string four(4, 0), text(300, 'a');
  for (size_t number = 0; number < kCount * kCount * kCount * kCount; ++number) {
    for (size_t i = 0, rest = number; i < 4; ++i, rest /= kCount) {
      four[i] = static_cast<char>(kBytes[rest % kCount]);
    }
    const bool expected = arrow::util::ValidateUTF8(four);
    for (const size_t at : {0, 1, 65, 295, 296}) {
      text.replace(at, 4, four);
      ASSERT_EQ(is_utf8(text), expected) << testing::PrintToString(four) << " at " << at;
      text.replace(at, 4, "aaaa");
    }
  }
}

TEST(Utf8, CharactersMayStraddleAnyPlace) {
  for (const std::string character : {"é", "€", "😀"}) {
    for (size_t before = 0; before < 8300; ++before) {
      for (const size_t after : {0, 1, 200}) {
        const std::string start(before, 'a'), end(after, 'a');
        ASSERT_TRUE(is_utf8(start + character + end)) << before;
        ASSERT_FALSE(is_utf8(start + character.substr(1) + end)) << before;
        ASSERT_FALSE(is_utf8(start + character.substr(0, character.size() - 1) + end)) << before;
      }
    }
  }
}

}  // namespace
}  // namespace swathe
