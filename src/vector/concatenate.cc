#include "vector/concatenate.h"

#include <cstring>

#include "vector/nested.h"
#include "vector/reshape.h"
#include "vector/stretches.h"

namespace swathe {
namespace {

/// What a vector must be like to hold some parts.
struct Layout {
  Physical physical;
  Range range = Range::none();  ///< Of the codes, if there is a dictionary.
  std::shared_ptr<const Vector> dictionary;
  bool nullable = false;
};

Layout common_layout(std::span<const Vector> parts) {
  Layout layout{parts[0].physical()};
  const bool encoded = std::ranges::all_of(parts, [&](const Vector& part) {
    return part.is_dictionary() && part.dictionary() == parts[0].dictionary();
  });
  if (encoded) layout.dictionary = parts[0].dictionary();
  for (const Vector& part : parts) {
    layout.range = layout.range.unite(encoded ? part.codes().range() : part.range());
    layout.nullable |= part.validity() != nullptr;
  }
  if (encoded || is_integer(layout.physical)) layout.physical = narrowest(layout.range);
  return layout;
}

/// Gives flat slots the layout's range and dictionary.
Vector dress(Vector slots, const Layout& layout) {
  slots.set_range(layout.range);
  return layout.dictionary ? Vector::encoded(slots, layout.dictionary) : slots;
}

Vector allocate(const Layout& layout, uint32_t size) {
  Vector vector = Vector::allocate(layout.physical, size);
  if (layout.nullable) vector.set_validity(allocate_bytes(size));
  return dress(std::move(vector), layout);
}

void copy_validity(const Vector& part, const Vector& to, uint32_t offset) {
  auto* valid = const_cast<uint8_t*>(to.validity());
  if (!valid) return;
  if (part.validity()) {
    std::memcpy(valid + offset, part.validity(), part.size());
  } else {
    std::memset(valid + offset, 1, part.size());
  }
}

void copy_into(const Vector& part, Vector& to, uint32_t offset) {
  if (part.size() == 0) return;
  Vector slots = to.is_dictionary() ? part.codes() : flatten(part);
  if (is_integer(to.slot_physical())) slots = with_width(slots, to.slot_physical());
  const size_t width = width_of(to.slot_physical());
  for_each_stretch(part.size(), [&](size_t begin, size_t end) {
    std::memcpy(to.mutable_data<char>() + (offset + begin) * width,
                slots.data<char>() + begin * width, (end - begin) * width);
  });
  copy_validity(slots, to, offset);
}

Vector concatenate_lists(std::span<const Vector> parts, uint32_t size) {
  const Array<ListEntry> entries(size);
  std::vector<Vector> elements;
  uint32_t row = 0, total = 0;
  for (const Vector& part : parts) {
    const Vector lists = trim_lists(part);
    for (const auto [offset, count] : entries_of(lists)) entries[row++] = {total + offset, count};
    total = checked_row_count(uint64_t{total} + elements.emplace_back(elements_of(lists)).size());
  }
  return Vector::list(entries, concatenate(elements));
}

Vector concatenate_structs(std::span<const Vector> parts, uint32_t size) {
  std::vector<Vector> fields;
  while (fields.size() < parts[0].children().size()) {
    std::vector<Vector> pieces;
    for (const Vector& part : parts) pieces.push_back(part.children()[fields.size()]);
    fields.push_back(concatenate(pieces));
  }
  return Vector::structure(size, std::move(fields));
}

StringHeap common_heap(std::span<const Vector> parts) {
  Arena all;
  bool durable = true;
  for (const Vector& part : parts) {
    all.retain(part.heap().owner);
    durable &= part.heap().durable || !part.heap().owner;
  }
  return {all.owner(), durable};
}

}  // namespace

uint32_t checked_row_count(uint64_t rows) {
  if (rows >= UINT32_MAX) {
    throw SqlError(ErrorCode::kLimitExceeded, "an operator can hold at most {} rows at once",
                   UINT32_MAX - 1);
  }
  return rows;
}

Concatenation::Concatenation(std::vector<Vector> parts) : parts_(std::move(parts)) {
  uint32_t size = 0;
  for (const Vector& part : parts_) {
    offsets_.push_back(size);
    size = checked_row_count(uint64_t{size} + part.size());
  }
  const Layout layout = common_layout(parts_);
  if (layout.physical < Physical::kList) {
    result_ = allocate(layout, size);
    if (layout.physical == Physical::kString) result_.set_heap(common_heap(parts_));
    return;
  }
  result_ = layout.physical == Physical::kList ? concatenate_lists(parts_, size)
                                               : concatenate_structs(parts_, size);
  if (layout.nullable) result_.set_validity(allocate_bytes(size));
}

void Concatenation::copy(size_t part) {
  if (result_.slot_physical() < Physical::kList) {
    copy_into(parts_[part], result_, offsets_[part]);
  } else {
    copy_validity(parts_[part], result_, offsets_[part]);
  }
  parts_[part] = {};
}

Vector concatenate(std::span<const Vector> parts) {
  if (parts.size() == 1 && !parts[0].is_constant()) return parts[0];
  Concatenation concatenation({parts.begin(), parts.end()});
  for (size_t i = 0, unchecked = 0; i < parts.size(); ++i) {
    if ((unchecked += parts[i].size()) > kStretchRows) check_cancellation(), unchecked = 0;
    concatenation.copy(i);
  }
  return std::move(concatenation).finish();
}

Batch concatenate(std::span<const Batch> parts) {
  Batch result;
  for (const Batch& part : parts)
    result.size = checked_row_count(uint64_t{result.size} + part.size);
  std::vector<Vector> pieces(parts.size());
  for (size_t column = 0; column < parts[0].columns.size(); ++column) {
    for (size_t i = 0; i < parts.size(); ++i) pieces[i] = parts[i].columns[column];
    result.columns.push_back(concatenate(pieces));
  }
  return result;
}

void VectorBuilder::append_nested(const Vector& part) {
  const uint32_t size = checked_row_count(uint64_t{size_} + part.size());
  const bool is_list = part.physical() == Physical::kList;
  const Vector trimmed = is_list ? trim_lists(part) : part;
  storage_ = Vector::view(part.physical(), 0, nullptr);
  children_.resize(part.children().size());
  if (is_list) {
    entries_.resize(size);
    std::ranges::transform(entries_of(trimmed), entries_.data() + size_, [&](ListEntry entry) {
      return ListEntry{children_[0].size() + entry.offset, entry.size};
    });
  }
  for (size_t i = 0; i < children_.size(); ++i) children_[i].append(trimmed.children()[i]);
  if (part.validity() || !validity_.empty()) validity_.resize(size, 1);
  if (part.validity()) std::copy_n(part.validity(), part.size(), validity_.data() + size_);
  size_ = size;
}

Vector VectorBuilder::nested_view() const {
  std::vector<Vector> children;
  for (const VectorBuilder& child : children_) children.push_back(child.view());
  Vector vector = storage_.physical() == Physical::kList
                      ? Vector::list(entries_, std::move(children[0]))
                      : Vector::structure(size_, std::move(children));
  if (!validity_.empty()) vector.set_validity(validity_.memory());
  return vector;
}

void VectorBuilder::append(const Vector& part) {
  if (part.physical() >= Physical::kList) return append_nested(part);
  if (part.size() == 0 && size_ != 0) return;
  const Vector parts[] = {part, size_ == 0 ? part : view()};
  const Layout layout = common_layout(parts);
  const uint32_t size = checked_row_count(uint64_t{size_} + part.size());
  const bool fits = size_ != 0 && size <= storage_.size() &&
                    layout.physical == storage_.slot_physical() &&
                    layout.dictionary == storage_.dictionary() &&
                    layout.nullable == (storage_.validity() != nullptr);
  if (fits) {
    storage_.set_range(layout.range);
  } else {
    storage_ = allocate(layout, std::min<uint64_t>(uint64_t{size} * 2, UINT32_MAX));
    if (size_ != 0) copy_into(parts[1], storage_, 0);
    if (size_ != 0 && parts[1].is_dictionary()) retain(parts[1].heap());
  }
  if (layout.physical == Physical::kString) {
    const Vector owned = own_strings(flatten(part));
    retain(owned.heap());
    copy_into(owned, storage_, size_);
  } else {
    copy_into(part, storage_, size_);
  }
  size_ = size;
}

void VectorBuilder::retain(const StringHeap& heap) {
  strings_.retain(heap.owner);
  durable_ &= heap.durable || !heap.owner;
}

Vector VectorBuilder::view() const {
  if (storage_.physical() >= Physical::kList) return nested_view();
  Vector vector = storage_.slice(0, size_);
  vector.set_heap({strings_.owner(), durable_});
  return vector;
}

}  // namespace swathe
