// What libparquet is given to work with: our memory, and our settings.
#pragma once

#include <arrow/buffer.h>
#include <parquet/properties.h>

#include "io/parquet/hybrid.h"

namespace swathe {

class SharedBuffer final : public arrow::Buffer {
 public:
  SharedBuffer(Bytes bytes, Owner owner)
      : Buffer(bytes.data(), static_cast<int64_t>(bytes.size())), owner_(std::move(owner)) {}

 private:
  Owner owner_;
};

/// Its memory pool charges the current budget, and throws when that is spent.
const parquet::ReaderProperties& reader_properties();

}  // namespace swathe
