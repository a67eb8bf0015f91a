#include "io/parquet/library.h"

#include <arrow/memory_pool.h>

#include <cstring>

namespace swathe {
namespace {

/// Lets libparquet allocate from our pool. A block's owner is kept just before it.
class PoolAdapter final : public arrow::MemoryPool {
 public:
  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    Owner memory = allocate_bytes(sizeof(Owner) + alignment + size);
    const uintptr_t earliest = reinterpret_cast<uintptr_t>(memory.get()) + sizeof(Owner);
    *out = reinterpret_cast<uint8_t*>((earliest + alignment - 1) & -alignment);
    std::construct_at(reinterpret_cast<Owner*>(*out) - 1, std::move(memory));
    return arrow::Status::OK();
  }

  arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                           uint8_t** block) override {
    uint8_t* old_block = *block;
    ARROW_RETURN_NOT_OK(Allocate(size, alignment, block));
    std::memcpy(*block, old_block, std::min(old_size, size));
    Free(old_block, old_size, alignment);
    return arrow::Status::OK();
  }

  void Free(uint8_t* block, int64_t, int64_t) override {
    const Owner last = std::move(reinterpret_cast<Owner*>(block)[-1]);
  }

  int64_t bytes_allocated() const override { return 0; }
  int64_t total_bytes_allocated() const override { return 0; }
  int64_t num_allocations() const override { return 0; }
  std::string backend_name() const override { return "swathe"; }
};

}  // namespace

const parquet::ReaderProperties& reader_properties() {
  // Never destroyed: vectors may hold pages until the process ends.
  static const auto* properties = [] {
    auto* made = new parquet::ReaderProperties(new PoolAdapter);
    made->set_page_checksum_verification(true);
    return made;
  }();
  return *properties;
}

}  // namespace swathe
