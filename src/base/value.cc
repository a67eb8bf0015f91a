#include "base/value.h"

#include <bit>

#include "kernel/hash.h"
#include "kernel/order.h"

namespace swathe {
namespace {

template <class T>
int three_way(const T& a, const T& b) {
  return is_less(b, a) - is_less(a, b);
}

}  // namespace

bool Value::operator==(const Value& other) const {
  if (type_ != other.type_ || is_null() != other.is_null()) return false;
  if (is_null()) return true;
  if (type_.is_floating()) {
    return std::bit_cast<uint64_t>(as_double()) == std::bit_cast<uint64_t>(other.as_double());
  }
  if (type_.id() == TypeId::kInterval) {
    return std::bit_cast<Int128>(as_interval()) == std::bit_cast<Int128>(other.as_interval());
  }
  return type_.is_nested() ? as_nested() == other.as_nested() : compare(*this, other) == 0;
}

uint64_t Value::hash() const {
  if (is_null()) return kNullHash;
  if (type_.is_integer_backed()) return hash_value(as_integer());
  if (type_.is_floating()) return hash_value(as_double());
  if (type_.id() == TypeId::kInterval) return hash_value(as_interval());
  if (!type_.is_nested()) return hash_value(String(as_text().data(), as_text().size()));
  uint64_t hash = 0;
  for (const Value& part : as_nested()) hash = combine_hashes(hash, part.hash());
  return hash;
}

int compare(const Value& a, const Value& b) {
  if (a.is_null() || b.is_null()) return a.is_null() - b.is_null();
  if (a.type_.is_integer_backed()) return three_way(a.as_integer(), b.as_integer());
  if (a.type_.is_floating()) return three_way(a.as_double(), b.as_double());
  if (a.type_.id() == TypeId::kInterval) return three_way(a.as_interval(), b.as_interval());
  if (!a.type_.is_nested()) return a.as_text().compare(b.as_text());
  const std::vector<Value>&x = a.as_nested(), &y = b.as_nested();
  for (size_t i = 0; i < std::min(x.size(), y.size()); ++i) {
    if (const int order = compare(x[i], y[i])) return order;
  }
  return three_way(x.size(), y.size());
}

}  // namespace swathe
