// Snappy data is its length and then a series of elements. Each starts with a tag byte, and is
// either a literal or a copy of earlier output.
//
// In columns of numbers and short strings, elements are a few bytes long and their kinds alternate
// unpredictably, so the time goes into finding each next tag. Here a vector loop first works out,
// for every byte of a block, how long the next two elements would be if that byte were a tag. One
// load then leads two tags on, and one 16-byte move, without a branch on the kind, does an element.
// Text has many longer elements. Once a page has shown that, its moves are of 64 bytes.
// Moves may run into the padding after the input and the output.
#include "io/parquet/snappy.h"

#include <cstring>
#include <utility>

#include "base/simd.h"
#include "io/parquet/snappy_steps.h"

namespace swathe {
namespace {

enum Kind : uint8_t { kLiteral, kShortCopy, kCopy, kLongCopy };

constexpr size_t kMove = 16;
constexpr size_t kLongestCopy = 64;
static_assert(kLongestCopy <= kPadding);
constexpr size_t kLongestInTag = 60;  // A longer literal's length follows its tag.
/// Leaving the quick path so often costs more than longer moves do.
constexpr size_t kMissesPerBlock = 12;
/// The format lets a copy reach further back than this, but the usual compressors do not.
constexpr size_t kReach = 64 << 10;
constexpr uint64_t kMaxRatio = 22;  // Three bytes can stand for 64.

constexpr uint32_t length_of(uint32_t tag) {
  return (tag & 3) == kShortCopy ? (tag >> 2 & 7) + 4 : (tag >> 2) + 1;
}

/// A copy's distance is the word after its tag, masked, plus a bias. The quick path takes only
/// distances of at least the length, so the tags that it cannot do get 0, and literals their
/// length.
struct Tags {
  uint32_t length[256], mask[256], bias[256];
};

template <size_t kSize>
constexpr Tags kTags = [] {
  Tags tags{};
  for (uint32_t tag = 0; tag < 256; ++tag) {
    tags.length[tag] = length_of(tag);
    if (length_of(tag) > std::min(kSize, (tag & 3) == kLiteral ? kLongestInTag : kLongestCopy))
      continue;
    if ((tag & 3) == kLiteral) tags.bias[tag] = length_of(tag);
    if ((tag & 3) == kShortCopy) tags.mask[tag] = 0xff, tags.bias[tag] = tag >> 5 << 8;
    if ((tag & 3) == kCopy) tags.mask[tag] = 0xffff;
  }
  return tags;
}();

size_t distance_at(const Tags& tags, const uint8_t* tag) {
  return (load_unaligned<uint32_t>(tag + 1) & tags.mask[*tag]) + tags.bias[*tag];
}

bool is_quick(const Tags& tags, const uint8_t* tag) {
  return distance_at(tags, tag) >= tags.length[*tag];
}

[[noreturn]] void fail() { fail_corrupt("a page's Snappy data is damaged"); }

void move(uint8_t* to, const uint8_t* from) { std::memmove(to, from, kMove); }

uint64_t take_number(const uint8_t*& in, size_t bytes) {
  return load_unaligned<uint64_t>(std::exchange(in, in + bytes)) & ((uint64_t{1} << 8 * bytes) - 1);
}

/// The source may overlap the target, and then repeats.
void copy_earlier(uint8_t* out, size_t distance, size_t length) {
  if (distance >= length) {
    std::memmove(out, out - distance, kLongestCopy);
    return;
  }
  if (distance == 8) {
    // A value that repeats. Reading it back from each copy would wait for that store.
    const auto value = load_unaligned<uint64_t>(out - 8);
    for (size_t i = 0; i < kLongestCopy; i += 8) std::memcpy(out + i, &value, 8);
    return;
  }
  const uint8_t* const end = out + length;
  for (; distance < kMove && out < end; out += distance, distance *= 2) move(out, out - distance);
  for (; out < end; out += kMove) move(out, out - distance);
}

struct Place {
  const uint8_t* in;
  uint8_t* out;
};

/// Does one element of any kind and length, or stays at it if it is not within `output`.
[[gnu::noinline]] Place decode_element(Place at, Bytes input, std::span<uint8_t> output) {
  auto [in, out] = at;
  const uint32_t tag = *in++, kind = tag & 3;
  auto length = static_cast<int64_t>(length_of(tag));
  if (kind == kLiteral && length_of(tag) > kLongestInTag)
    length = take_number(in, length - kLongestInTag) + 1;
  if (length > output.data() + output.size() - out) return at;
  if (kind == kLiteral) {
    if (length > input.data() + input.size() - in) fail();
    std::memcpy(out, in, length);
    return {in + length, out + length};
  }
  const uint64_t distance = kind == kShortCopy ? tag >> 5 << 8 | take_number(in, 1)
                                               : take_number(in, kind == kCopy ? 2 : 4);
  if (distance == 0) fail();
  if (std::cmp_greater(distance, out - output.data())) return at;
  copy_earlier(out, distance, length);
  return {in, out + length};
}

/// Does the elements whose tags are in the next block, with moves of `kSize` bytes. Adds to
/// `missed` those that only longer moves would have kept on the quick path.
template <size_t kSize>
[[gnu::always_inline]] inline Place decode_block(Place at, Bytes input, std::span<uint8_t> output,
                                                 size_t& missed) {
  const uint8_t* const block = at.in;
  const size_t size = std::min<size_t>(SnappySteps::kBlock, input.data() + input.size() - block);
  SnappySteps steps;
  steps.measure({block, size}, kSize);
  uint8_t* out = at.out;
  const auto do_quickly = [&](const uint8_t* tag) __attribute__((always_inline)) {
    const size_t length = kTags<kSize>.length[*tag], distance = distance_at(kTags<kSize>, tag);
    if (distance < length || distance > static_cast<size_t>(out - output.data()) ||
        out >= output.data() + output.size()) [[unlikely]] {
      return false;
    }
    std::memmove(out, __builtin_unpredictable((*tag & 3) == kLiteral) ? tag + 1 : out - distance,
                 kSize);
    out += length;
    return true;
  };
  size_t i = 0;
  // Where this loop lies within a cache line changes its speed by a sixth.
  [[clang::code_align(64)]] while (i < size) {
    const size_t third = i + steps.two[i];
    if (do_quickly(block + i)) [[likely]] {
      i += steps.one[i];
      if (i >= size) break;
      if (do_quickly(block + i)) [[likely]] {
        i = third;
        continue;
      }
    }
    const Place next = decode_element({block + i, out}, input, output);
    if (next.in == block + i) break;
    if constexpr (kSize < kLongestCopy) missed += is_quick(kTags<kLongestCopy>, block + i);
    i = next.in - block;
    out = next.out;
  }
  return {block + i, out};
}

/// Goes on to the end of the input, or to an element that cannot be done within `output`.
Place decode(Place at, Bytes input, std::span<uint8_t> output) {
  return vectorized([=]() mutable {
    // The first blocks have some credit, since they say little about the rest.
    size_t missed = 0, allowed = 4 * kMissesPerBlock;
    for (const uint8_t* last = nullptr; at.in < input.data() + input.size() && at.in != last;) {
      last = at.in;
      if (missed < allowed) {
        at = decode_block<kMove>(at, input, output, missed);
        allowed += kMissesPerBlock;
      } else {
        at = decode_block<kLongestCopy>(at, input, output, missed);
      }
    }
    return at;
  });
}

}  // namespace

SnappyReader::SnappyReader(PageBytes compressed) : elements_(std::move(compressed)) {
  const size_t most = kMaxRatio * elements_.bytes.size();
  // A v2 page of NULLs may have no bytes at all.
  for (int shift = 0; most > 0; shift += 7) {
    if (elements_.bytes.empty() || shift > 28) fail();
    const uint8_t byte = elements_.take(1)[0];
    size_ |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  if (size_ > most) fail();
  next_ = elements_.bytes.data();
}

PageBytes SnappyReader::read_all() const {
  const Bytes input = elements_.bytes;
  const Array<uint8_t> output(size_);
  const Place at = decode({input.data(), output.data()}, input, output);
  if (at.in != input.data() + input.size() || at.out != output.end()) fail();
  return {output, output.memory()};
}

void SnappyReader::refill(PageBytes& rest, uint64_t least) {
  const size_t kept = rest.bytes.size();
  if (kept >= least || done_ == size_) return;
  const Bytes earlier = piece_.bytes.last(std::min(piece_.bytes.size(), std::max(kept, kReach)));
  const size_t room = earlier.size() + std::min(size_ - done_, least + kPiece);
  // The last element may end after the room, and padding must still follow it.
  const Array<uint8_t> output(room + kLongestCopy);
  uint8_t* const fresh = std::ranges::copy(earlier, output.data()).out;
  const Place at = decode({next_, fresh}, elements_.bytes, {output.data(), room});
  next_ = at.in;
  done_ += at.out - fresh;
  piece_ = {{output.data(), at.out}, output.memory()};
  rest = {{fresh - kept, at.out}, output.memory()};

  const uint8_t* const end = elements_.bytes.data() + elements_.bytes.size();
  if (next_ > end || done_ > size_ || (next_ == end) != (done_ == size_)) fail();
  if (rest.bytes.size() >= least || done_ == size_) return;
  // An element is longer than a piece, or reaches further back, or is damaged.
  const uint64_t used = done_ - rest.bytes.size();
  rest = read_all();
  rest.take(used);
  done_ = size_;
}

}  // namespace swathe
