// Work that is done once, even after a failure or from several threads.
#include "base/once.h"

#include <gtest/gtest.h>

#include <new>
#include <thread>
#include <vector>

namespace swathe {
namespace {

TEST(Once, StartsAgainAfterAFailure) {
  Once once;
  int runs = 0;
  EXPECT_THROW(once.run([] { throw std::bad_alloc(); }), std::bad_alloc);
  once.run([&] { ++runs; });
  once.run([&] { ++runs; });
  EXPECT_EQ(runs, 1);
}

TEST(Once, EveryThreadSeesTheFinishedWork) {
  Once once;
  int runs = 0;
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      once.run([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        ++runs;
      });
      EXPECT_EQ(runs, 1);
    });
  }
}

}  // namespace
}  // namespace swathe
