// A column of values: the unit that all execution works on.
//
// A vector is a cheap handle on shared memory, and does not change once its maker has passed it on.
// It does not know its SQL type; the plan does. What must stay true:
//
//  - Every slot holds something harmless, NULL or not: an integer within range(), a readable
//    string, a code within the dictionary. So eager code can compute and index without looking at
//    NULLs first.
//  - range() rests on values that were seen, never on what a file claims, and lies within the SQL
//    type's range. It need not be tight.
//  - Booleans are kInt8, 0 or 1. A dictionary is flat and has no NULLs, but may repeat a value.
//  - Slots may be foreign memory, with no padding after them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "memory/arena.h"
#include "memory/array.h"
#include "vector/physical.h"

namespace swathe {

enum class Encoding : uint8_t {
  kFlat,
  kConstant,    ///< One slot, and at most one validity byte, stand for every row.
  kDictionary,  ///< The slots are integer codes.
};

/// What keeps the bytes of long strings alive.
struct StringHeap {
  Owner owner;
  /// True if the query holds that memory to its end anyway, as it does a table's. An operator that
  /// keeps a few such strings need not copy them.
  bool durable = false;
};

class Vector {
 public:
  Vector() = default;

  /// Flat and without NULLs, for the caller to fill. Integers start with their width's whole range.
  static Vector allocate(Physical physical, uint32_t size);
  /// Flat, over slots that `slots` points at and keeps alive.
  static Vector view(Physical physical, uint32_t size, Owner slots);
  template <class T>
  static Vector view(const Array<T>& slots) {
    return view(physical_of<T>(), slots.size(), slots.memory());
  }
  /// Flat booleans from bytes that are 0 or 1.
  static Vector booleans(const Array<uint8_t>& bytes);
  static Vector constant(const Value& value, uint32_t size);
  /// Flat and as narrow as the values allow.
  static Vector from_values(const Type& type, std::span<const Value> values);
  /// The rows of `dictionary` that flat or constant integer `codes` name, with the codes' NULLs.
  static Vector encoded(const Vector& codes, std::shared_ptr<const Vector> dictionary);
  static Vector list(const Array<ListEntry>& entries, Vector elements);
  static Vector structure(uint32_t size, std::vector<Vector> fields);

  uint32_t size() const { return size_; }
  Encoding encoding() const { return encoding_; }
  bool is_flat() const { return encoding_ == Encoding::kFlat; }
  bool is_constant() const { return encoding_ == Encoding::kConstant; }
  bool is_dictionary() const { return encoding_ == Encoding::kDictionary; }

  /// The layout, bounds and strings of the values, also where those are in a dictionary.
  Physical physical() const { return is_dictionary() ? children_->physical_ : physical_; }
  const Range& range() const { return is_dictionary() ? children_->range_ : range_; }
  const StringHeap& heap() const { return is_dictionary() ? children_->heap_ : heap_; }

  /// The slots of a flat or constant vector.
  template <class T>
  const T* data() const {
    return static_cast<const T*>(slots_.get());
  }
  const Owner& slot_memory() const { return slots_; }
  /// One byte for each slot, 0 for NULL and 1 otherwise; or null if no row is NULL.
  const uint8_t* validity() const { return static_cast<const uint8_t*>(validity_.get()); }
  const Owner& validity_memory() const { return validity_; }
  bool is_null(uint32_t row) const { return validity_ && !validity()[is_constant() ? 0 : row]; }

  /// A dictionary vector's codes, as flat integers with its NULLs. Their range is within the
  /// dictionary.
  Vector codes() const;
  /// Two vectors have the same dictionary if these pointers are equal.
  const std::shared_ptr<const Vector>& dictionary() const { return children_; }
  /// A struct's fields, or a list's one vector of elements. Nested vectors are always flat.
  std::span<const Vector> children() const { return {children_.get(), child_count_}; }

  /// One row, slowly.
  Value value(const Type& type, uint32_t row) const;
  /// Shares the memory.
  Vector slice(uint32_t begin, uint32_t size) const;
  /// `size` copies of one row: a constant vector, unless the values are nested.
  Vector repeat(uint32_t row, uint32_t size) const;

  // For the vector's maker.

  template <class T>
  T* mutable_data() {
    return const_cast<T*>(data<T>());
  }
  void set_range(const Range& range) { range_ = range; }
  void set_heap(StringHeap heap) { heap_ = std::move(heap); }
  /// Takes `other.validity_memory()` or `bytes.memory()`.
  void set_validity(Owner bytes) { validity_ = std::move(bytes); }
  /// The same layout, range, heap and dictionary or list elements over new, uninitialized slots,
  /// without NULLs. A constant becomes flat.
  Vector allocate_like(uint32_t size) const;
  /// The layout of the slots themselves, which for a dictionary vector is that of its codes.
  Physical slot_physical() const { return physical_; }

 private:
  void set_children(std::vector<Vector> children);

  Range range_;
  Owner slots_;
  Owner validity_;
  std::shared_ptr<const Vector> children_;
  StringHeap heap_;
  uint32_t size_ = 0;
  uint16_t child_count_ = 0;
  Physical physical_ = Physical::kInt8;
  Encoding encoding_ = Encoding::kFlat;
};

/// Rows that travel together. Every row counts: a filter copies out the rows that it keeps.
struct Batch {
  uint32_t size = 0;
  std::vector<Vector> columns;
};

/// Row numbers within a vector.
using Selection = Array<uint32_t>;
using Rows = std::span<const uint32_t>;

inline std::string_view view_of(const String& string) { return {string.data(), string.size()}; }

/// A String for `text`, whose bytes are copied to `arena` unless they fit inline.
inline String copy_string(std::string_view text, Arena& arena) {
  const auto size = static_cast<uint32_t>(text.size());
  if (size <= String::kInlineSize) return {text.data(), size};
  char* bytes = arena.allocate(size);
  __builtin_memcpy(bytes, text.data(), size);
  return {bytes, size};
}

}  // namespace swathe
