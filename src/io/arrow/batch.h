// Arrow record batches: their schema, the checks that they must pass, and their import as a whole.
#pragma once

#include "io/arrow/import.h"
#include "vector/arrow_abi.h"

namespace swathe {

/// One of Arrow's C structs, released when this goes.
template <class T>
struct Held : T {
  explicit Held(const T& taken = {}) : T(taken) {}
  ~Held() {
    if (this->release) this->release(this);
  }
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
};

/// Whether two arrays of one type lie in the same buffers.
bool same_memory(const ArrowArray& a, const ArrowArray& b);

/// Throws unless `batch` has columns of these formats.
void check_batch(std::span<const ArrowFormat> formats, const ArrowArray& batch);

/// Throws if values of this format cannot be imported.
void check_supported(const ArrowFormat& format);

/// Imports batches one after another. Those that share a dictionary in Arrow share it here too.
class BatchImporter {
 public:
  explicit BatchImporter(std::vector<ArrowFormat> formats)
      : formats_(std::move(formats)), dictionaries_(formats_.size()) {}

  /// Only the given columns, in that order.
  Batch import(const std::shared_ptr<const ArrowArray>& batch, std::span<const size_t> columns);

 private:
  struct LastDictionary {
    std::shared_ptr<const ArrowArray> values;  ///< Held, so that its address stays its own.
    ArrowDictionary imported;
  };

  std::vector<ArrowFormat> formats_;
  std::vector<LastDictionary> dictionaries_;
};

}  // namespace swathe
