#include "memory/arena.h"

#include <algorithm>

namespace swathe {

void Arena::retain(const Owner& other) {
  if (!other) return;
  if (!held_) held_ = std::make_shared<std::vector<Owner>>();
  if (held_->empty() || held_->back() != other) held_->push_back(other);
}

void Arena::add_chunk(size_t at_least) {
  constexpr size_t kLargestChunk = 256 << 10;
  const size_t size = std::max(at_least, chunk_size_);
  const std::shared_ptr<void> chunk = allocate_bytes(size);
  retain(chunk);
  next_ = static_cast<char*>(chunk.get());
  left_ = size;
  chunk_size_ = std::min(4 * chunk_size_, kLargestChunk);
}

}  // namespace swathe
