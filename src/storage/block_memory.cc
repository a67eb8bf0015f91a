#include "storage/block_memory.h"

namespace swathe {
namespace {

/// Large enough for the pool to give it pages of its own.
constexpr size_t kChunkSize = 7 << 20;
constexpr size_t kCacheLine = 64;

}  // namespace

void BlockMemory::set_node(uint32_t node) {
  if (node != node_) left_ = 0;
  node_ = node;
}

std::shared_ptr<void> BlockMemory::allocate(size_t size) {
  total_ += size;
  // A small table would leave most of a chunk unused.
  if (pool_.node_count() == 1 || total_ < kChunkSize || size > kChunkSize / 4) {
    return allocate_bytes(size);
  }
  const size_t stride = (size + kPadding + kCacheLine - 1) / kCacheLine * kCacheLine;
  if (stride > left_) {
    chunk_ = allocate_bytes(kChunkSize);
    left_ = kChunkSize;
    pool_.move_to_node(chunk_.get(), kChunkSize, node_);
  }
  char* piece = static_cast<char*>(chunk_.get()) + (kChunkSize - left_);
  left_ -= stride;
  return {chunk_, piece};
}

}  // namespace swathe
