#include "storage/text_dictionary.h"

#include <bit>
#include <utility>

#include "kernel/hash.h"

namespace swathe {

std::shared_ptr<TextDictionary> TextDictionary::branch() const {
  auto branch = std::make_shared<TextDictionary>();
  branch->entries_ = entries_;
  branch->slots_ = slots_;
  branch->settled_count_ = settled_count_;
  branch->settled_bytes_ = settled_bytes_;
  return branch;
}

void TextDictionary::settle() {
  const std::scoped_lock lock(mutex_, settled_bytes_->mutex);
  for (; settled_count_ < entries_.size(); ++settled_count_) {
    String& entry = entries_[settled_count_];
    entry = copy_string(view_of(entry), settled_bytes_->arena);
  }
  added_bytes_ = {};
}

inline TextDictionary::Code& TextDictionary::find(const String& text) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = hash_value(text) & mask;
  while (slots_[slot] != kMissing && entries_[slots_[slot]] != text) slot = (slot + 1) & mask;
  return slots_[slot];
}

TextDictionary::Code TextDictionary::find_or_add(const String& text) {
  if (const Code code = find(text); code != kMissing) return code;
  const size_t size = entries_.size();
  if (size == kCapacity) return kMissing;
  if (room_ == 0) make_room();
  entries_.resize(size + 1, copy_string(view_of(text), added_bytes_));
  --room_;
  return find(text) = static_cast<Code>(size);
}

void TextDictionary::make_room() {
  const size_t size = entries_.size(), capacity = std::max<size_t>(std::bit_ceil(size + 1), 64);
  Array<String> entries(capacity);
  entries.resize(size);
  std::ranges::copy(entries_, entries.data());
  const Array<Code> slots(4 * capacity, kMissing);
  const Array<Code> old_slots = std::exchange(slots_, slots);
  entries_ = entries;
  if (old_slots.size() == slots.size()) {
    std::ranges::copy(old_slots, slots.data());
  } else {
    for (size_t code = 0; code < size; ++code) find(entries_[code]) = static_cast<Code>(code);
  }
  added_bytes_.retain(settled_bytes_);
  room_ = capacity - size;
}

bool TextDictionary::encode(const Vector& strings, Code* codes) {
  const auto* texts = strings.data<String>();
  const uint8_t* valid = strings.validity();
  bool any_missing = false;
  {
    const std::shared_lock lock(mutex_);
    for (uint32_t row = 0; row < strings.size(); ++row) {
      codes[row] = valid && !valid[row] ? Code{0} : find(texts[row]);
      any_missing |= codes[row] == kMissing;
    }
  }
  if (!any_missing) return true;
  const std::lock_guard lock(mutex_);
  for (uint32_t row = 0; row < strings.size(); ++row) {
    if (codes[row] == kMissing) codes[row] = find_or_add(texts[row]);
    if (codes[row] == kMissing) return false;
  }
  return true;
}

Vector TextDictionary::snapshot() const {
  const std::shared_lock lock(mutex_);
  Vector entries = Vector::view(entries_.empty() ? Array<String>(1, String("", 0)) : entries_);
  entries.set_heap({added_bytes_.owner() ? added_bytes_.owner() : settled_bytes_, true});
  return entries;
}

}  // namespace swathe
