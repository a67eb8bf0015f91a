#include "vector/vector.h"

#include "vector/reshape.h"

namespace swathe {
namespace {

Owner skip_bytes(const Owner& memory, size_t bytes) {
  return memory ? Owner(memory, static_cast<const char*>(memory.get()) + bytes) : nullptr;
}

}  // namespace

Vector Vector::allocate(Physical physical, uint32_t size) {
  return view(physical, size, allocate_bytes(size * width_of(physical)));
}

Vector Vector::view(Physical physical, uint32_t size, Owner slots) {
  Vector vector;
  vector.physical_ = physical;
  vector.size_ = size;
  vector.slots_ = std::move(slots);
  if (is_integer(physical)) {
    vector.range_ = dispatch_integer(physical, []<class T>() { return Range::of<T>(); });
  }
  return vector;
}

Vector Vector::booleans(const Array<uint8_t>& bytes) {
  Vector vector = view(Physical::kInt8, bytes.size(), bytes.memory());
  vector.range_ = {0, 1};
  return vector;
}

Vector Vector::constant(const Value& value, uint32_t size) {
  return from_values(value.type(), {&value, 1}).repeat(0, size);
}

Vector Vector::encoded(const Vector& codes, std::shared_ptr<const Vector> dictionary) {
  if (codes.is_constant()) {
    return encoded(flatten(codes.slice(0, 1)), std::move(dictionary)).repeat(0, codes.size_);
  }
  Vector vector = codes;
  vector.encoding_ = Encoding::kDictionary;
  vector.range_ = codes.range_.intersect({0, std::max<Int128>(dictionary->size_, 1) - 1});
  const bool nested = dictionary->physical_ >= Physical::kList;
  vector.children_ = std::move(dictionary);
  return nested ? flatten(vector) : vector;
}

Vector Vector::list(const Array<ListEntry>& entries, Vector elements) {
  Vector vector = view(entries);
  vector.set_children({std::move(elements)});
  return vector;
}

Vector Vector::structure(uint32_t size, std::vector<Vector> fields) {
  Vector vector = view(Physical::kStruct, size, nullptr);
  vector.set_children(std::move(fields));
  return vector;
}

void Vector::set_children(std::vector<Vector> children) {
  if (children.size() > UINT16_MAX) {
    throw SqlError(ErrorCode::kLimitExceeded, "a struct can have at most {} fields", UINT16_MAX);
  }
  child_count_ = children.size();
  const auto held = std::make_shared<const std::vector<Vector>>(std::move(children));
  children_ = {held, held->data()};
}

Vector Vector::codes() const {
  Vector codes = view(physical_, size_, slots_);
  codes.range_ = range_;
  codes.validity_ = validity_;
  return codes;
}

Vector Vector::slice(uint32_t begin, uint32_t size) const {
  Vector part = *this;
  part.size_ = size;
  if (is_constant()) return part;
  if (begin != 0) {
    part.slots_ = skip_bytes(slots_, begin * width_of(physical_));
    part.validity_ = skip_bytes(validity_, begin);
  }
  if (physical_ == Physical::kStruct) {
    std::vector<Vector> fields;
    for (const Vector& field : children()) fields.push_back(field.slice(begin, size));
    part.set_children(std::move(fields));
  }
  return part;
}

Vector Vector::repeat(uint32_t row, uint32_t size) const {
  if (physical_ >= Physical::kList) return gather(*this, Selection(size, row));
  Vector one = flatten(slice(row, 1));
  if (!one.is_null(0)) one.validity_ = nullptr;
  if (is_integer(one.physical_)) one.range_ = measure_range(one);
  one.encoding_ = Encoding::kConstant;
  one.size_ = size;
  return one;
}

Vector Vector::allocate_like(uint32_t size) const {
  Vector vector;
  vector.range_ = range_;
  vector.slots_ = allocate_bytes(size * width_of(physical_));
  vector.children_ = children_;
  vector.heap_ = heap_;
  vector.size_ = size;
  vector.child_count_ = child_count_;
  vector.physical_ = physical_;
  vector.encoding_ = is_constant() ? Encoding::kFlat : encoding_;
  return vector;
}

}  // namespace swathe
