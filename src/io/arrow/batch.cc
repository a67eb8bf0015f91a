#include "io/arrow/batch.h"

#include <utility>

namespace swathe {

bool same_memory(const ArrowArray& a, const ArrowArray& b) {
  return a.offset == b.offset && a.length == b.length &&
         std::equal(a.buffers, a.buffers + a.n_buffers, b.buffers, b.buffers + b.n_buffers) &&
         std::equal(a.children, a.children + a.n_children, b.children, b.children + b.n_children,
                    [](const ArrowArray* x, const ArrowArray* y) {
                      return !x->dictionary && same_memory(*x, *y);
                    });
}

void check_batch(std::span<const ArrowFormat> formats, const ArrowArray& batch) {
  const auto mismatch = [] {
    return SqlError(ErrorCode::kCorruptData, "an Arrow batch does not match its stream's schema");
  };
  if (!std::cmp_equal(batch.n_children, formats.size())) throw mismatch();
  if (batch.null_count > 0) {
    throw SqlError(ErrorCode::kNotSupported, "whole rows of the Arrow stream are NULL");
  }
  for (size_t i = 0; i < formats.size(); ++i) {
    const ArrowArray& array = *batch.children[i];
    if (array.length < batch.offset + batch.length) throw mismatch();
    if (formats[i].codes.has_value() != (array.dictionary != nullptr)) throw mismatch();
  }
}

void check_supported(const ArrowFormat& format) {
  if (format.layout != ArrowFormat::Layout::kUnsupported) return;
  throw SqlError(ErrorCode::kNotSupported, "its type (Arrow format \"{}\") is not supported",
                 format.text);
}

Batch BatchImporter::import(const std::shared_ptr<const ArrowArray>& batch,
                            std::span<const size_t> columns) {
  check_batch(formats_, *batch);
  if (batch->length > INT32_MAX) {
    throw SqlError(ErrorCode::kLimitExceeded, "an Arrow batch has over {} rows", INT32_MAX);
  }
  Batch result{static_cast<uint32_t>(batch->length)};
  const ArrowRows rows{static_cast<uint64_t>(batch->offset), result.size};
  const StringHeap memory{batch, true};
  for (const size_t column : columns) {
    const ArrowFormat& format = formats_[column];
    const ArrowArray& array = *batch->children[column];
    check_supported(format);
    if (result.size == 0) {
      result.columns.push_back(Vector::from_values(format.type, {}));
    } else if (!format.codes) {
      result.columns.push_back(import_values(format, array, rows, memory));
    } else {
      LastDictionary& last = dictionaries_[column];
      if (!last.values || !same_memory(*last.values, *array.dictionary)) {
        last = {{batch, array.dictionary}, import_dictionary(format, *array.dictionary, memory)};
      }
      result.columns.push_back(import_encoded(format, array, rows, last.imported, memory));
    }
  }
  return result;
}

}  // namespace swathe
