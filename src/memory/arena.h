// Hands out small pieces of memory that are all freed together.
#pragma once

#include <vector>

#include "memory/pool.h"

namespace swathe {

class Arena {
 public:
  /// Unaligned, uninitialized, and followed by kPadding readable bytes.
  char* allocate(size_t size) {
    if (size > left_) add_chunk(size);
    char* piece = next_;
    next_ += size;
    left_ -= size;
    return piece;
  }

  /// Makes owner() keep `other` alive as well.
  void retain(const Owner& other);

  /// Keeps everything alive that has been, or will be, allocated or retained. Null if that is
  /// nothing so far.
  Owner owner() const { return held_; }

 private:
  void add_chunk(size_t at_least);

  std::shared_ptr<std::vector<Owner>> held_;
  char* next_ = nullptr;
  size_t left_ = 0;
  size_t chunk_size_ = 1024;
};

}  // namespace swathe
