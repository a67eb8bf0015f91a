// An array of plain values in pooled memory. Copies share the memory.
#pragma once

#include <algorithm>
#include <span>

#include "memory/pool.h"

namespace swathe {

template <class T>
class Array {
 public:
  Array() = default;
  /// Uninitialized, and followed by kPadding spare bytes.
  explicit Array(size_t size)
      : memory_(allocate_bytes(size * sizeof(T))), size_(size), capacity_(size) {}
  Array(size_t size, const T& fill) : Array(size) { std::fill_n(data(), size, fill); }

  T* data() const { return static_cast<T*>(memory_.get()); }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t i) const { return data()[i]; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  const std::shared_ptr<void>& memory() const { return memory_; }

  /// Keeps the values, and leaves new ones uninitialized. Shrinking never moves the array.
  void resize(size_t size) {
    if (size > capacity_) {
      Array grown(std::max(size, 2 * capacity_));
      std::copy_n(data(), size_, grown.data());
      *this = std::move(grown);
    }
    size_ = size;
  }

  void resize(size_t size, const T& fill) {
    const size_t before = size_;
    resize(size);
    if (size > before) std::fill(data() + before, end(), fill);
  }

 private:
  std::shared_ptr<void> memory_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace swathe
