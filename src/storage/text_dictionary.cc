#include "storage/text_dictionary.h"

#include <mutex>

#include "kernel/hash.h"

namespace swathe {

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
  if (4 * size >= slots_.size()) {
    slots_ = Array<Code>(2 * slots_.size(), kMissing);
    for (size_t code = 0; code < size; ++code) find(entries_[code]) = static_cast<Code>(code);
  }
  entries_.resize(size + 1, copy_string(view_of(text), bytes_));
  return find(text) = static_cast<Code>(size);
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

uint32_t TextDictionary::size() const {
  const std::shared_lock lock(mutex_);
  return entries_.size();
}

Vector TextDictionary::snapshot() const {
  const std::shared_lock lock(mutex_);
  Vector entries = Vector::view(entries_.empty() ? Array<String>(1, String("", 0)) : entries_);
  entries.set_heap({bytes_.owner(), true});
  return entries;
}

}  // namespace swathe
