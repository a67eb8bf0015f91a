// Measures what the machine's memory allows, and prints it as JSON for bench/limits.py.
//
// Usage: machine_limits THREADS STREAM_BYTES TABLE_BYTES...
//
// Each figure is the best of a few runs, with all threads at once. Arrays ask for huge pages, and
// random accesses are independent and prefetched, so that as many misses overlap as can.
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kAccesses = size_t{1} << 23;
constexpr int kRuns = 5;

using Words = std::span<uint64_t>;

class Buffer {
 public:
  explicit Buffer(size_t bytes) : size_(std::max<size_t>(bytes / sizeof(uint64_t), 1)) {
    const size_t whole_pages = (bytes / kHugePage + 1) * kHugePage;
    data_.reset(static_cast<uint64_t*>(std::aligned_alloc(kHugePage, whole_pages)));
    if (!data_) std::abort();
    madvise(data_.get(), whole_pages, MADV_HUGEPAGE);
  }

  Words part(size_t index, size_t parts) const {
    return {data_.get() + size_ / parts * index, size_ / parts};
  }

 private:
  size_t size_;
  std::unique_ptr<uint64_t, decltype(&std::free)> data_{nullptr, std::free};
};

/// The least seconds in which every thread has called `work` with its number.
double least_time(size_t threads, const auto& work) {
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int run = 0; run < kRuns; ++run) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> workers;
    workers.reserve(threads);
    for (size_t i = 0; i < threads; ++i) workers.emplace_back(work, i);
    for (std::thread& worker : workers) worker.join();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

void keep(uint64_t value) { asm volatile("" : : "r"(value) : "memory"); }

/// Each thread touches its own part first, which puts that on its NUMA node.
Buffer filled(size_t bytes, size_t threads) {
  Buffer buffer(bytes);
  least_time(threads, [&](size_t i) { std::ranges::fill(buffer.part(i, threads), 1); });
  return buffer;
}

/// One core reads several streams faster than it reads one.
void read_through(Words words) {
  constexpr size_t kStreams = 4;
  const size_t length = words.size() / kStreams;
  uint64_t sum = 0;
  for (size_t i = 0; i < length; ++i) {
    for (size_t stream = 0; stream < kStreams; ++stream) sum += words[stream * length + i];
  }
  keep(sum);
}

void read_at_random(Words words, uint64_t seed) {
  constexpr uint64_t kAhead = 32;
  const auto word = [&](uint64_t i) {
    uint64_t bits = (seed * kAccesses + i) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93;
    return &words[(bits >> 32) * words.size() >> 32];
  };
  const uint64_t* coming[kAhead];
  for (uint64_t i = 0; i < kAhead; ++i) coming[i] = word(i);
  uint64_t sum = 0;
  for (uint64_t i = kAhead; i < kAccesses + kAhead; ++i) {
    sum += *coming[i % kAhead];
    coming[i % kAhead] = word(i);
    __builtin_prefetch(coming[i % kAhead]);
  }
  keep(sum);
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<size_t> numbers;
  for (int i = 1; i < argc; ++i) numbers.push_back(std::strtoull(argv[i], nullptr, 10));
  if (numbers.size() < 2 || std::ranges::count(numbers, 0) != 0) {
    std::fputs("usage: machine_limits THREADS STREAM_BYTES TABLE_BYTES...\n", stderr);
    return 2;
  }
  const size_t threads = numbers[0];
  const auto bytes = static_cast<double>(numbers[1]);
  const Buffer from = filled(numbers[1], threads);
  const Buffer to = filled(numbers[1], threads);
  const double reading =
      least_time(threads, [&](size_t i) { read_through(from.part(i, threads)); });
  const double copying = least_time(threads, [&](size_t i) {
    const Words part = from.part(i, threads);
    std::memcpy(to.part(i, threads).data(), part.data(), part.size_bytes());
  });
  std::printf(R"({"read": %.0f, "copy": %.0f, "random": [)", bytes / reading, bytes / copying);
  for (size_t place = 2; place < numbers.size(); ++place) {
    const Buffer table = filled(numbers[place], threads);
    const double seconds =
        least_time(threads, [&](size_t i) { read_at_random(table.part(0, 1), i); });
    std::printf("%s%.0f", place == 2 ? "" : ", ",
                static_cast<double>(kAccesses * threads) / seconds);
  }
  std::puts("]}");
}
