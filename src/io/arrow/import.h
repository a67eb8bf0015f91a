// Turns rows of an Arrow array into a vector, which shares the array's memory where it can.
//
// Arrow lets a NULL row's slot hold anything, whereas a vector's must be harmless. So where there
// are NULLs, slots that we would check or follow are copied, with zeros in those rows.
#pragma once

#include "io/arrow/format.h"

struct ArrowArray;

namespace swathe {

/// `count` rows from `first` on: consecutive ones, or those at the offsets `picked`.
struct ArrowRows {
  uint64_t first = 0;
  uint32_t count = 0;
  const uint32_t* picked = nullptr;
  /// A validity for the rows, from the struct that they are a field of.
  Owner enclosing;

  uint64_t operator[](uint32_t i) const { return first + (picked ? picked[i] : i); }
};

struct ArrowDictionary {
  std::shared_ptr<const Vector> entries;
  Owner validity;  ///< Unlike ours, Arrow's dictionaries may hold NULL.
};

// `memory` keeps the array alive.

Vector import_values(const ArrowFormat& format, const ArrowArray& array, ArrowRows rows,
                     const StringHeap& memory);

ArrowDictionary import_dictionary(const ArrowFormat& format, const ArrowArray& values,
                                  const StringHeap& memory);

/// For a format with codes.
Vector import_encoded(const ArrowFormat& format, const ArrowArray& codes, ArrowRows rows,
                      const ArrowDictionary& dictionary, const StringHeap& memory);

}  // namespace swathe
