// Slots that Arrow lays out as we do are shared; the others are widened or packed. Every exported
// node owns what it points to, so that a consumer may move a child out and release the rest.
#include "vector/arrow_export.h"

#include <cstring>
#include <memory>

#include "kernel/uuid.h"
#include "vector/arrow_abi.h"
#include "vector/mask.h"
#include "vector/nested.h"
#include "vector/prefetch.h"
#include "vector/reshape.h"

namespace swathe {
namespace {

/// The children of an ArrowSchema or ArrowArray.
template <class Node>
class Children {
 public:
  explicit Children(size_t count) : nodes_(count) {
    for (Node& node : nodes_) pointers_.push_back(&node);
  }
  ~Children() {
    for (Node& node : nodes_) {
      if (node.release) node.release(&node);
    }
  }
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;

  Node& operator[](size_t i) { return nodes_[i]; }
  int64_t size() const { return std::ssize(nodes_); }
  Node** data() { return pointers_.data(); }

 private:
  std::vector<Node> nodes_;
  std::vector<Node*> pointers_;
};

struct SchemaParts {
  std::string format;
  std::string name;
  std::string metadata;
  Children<ArrowSchema> children;
};

struct ArrayParts {
  Children<ArrowArray> children;
  std::vector<Owner> owners;
  std::vector<const void*> buffers;

  void add(Owner buffer) {
    buffers.push_back(buffer.get());
    owners.push_back(std::move(buffer));
  }
};

template <class Parts, class Node>
void release(Node* node) {
  delete static_cast<Parts*>(node->private_data);
  node->release = nullptr;
}

std::string format_of(const Type& type, std::string_view zone) {
  const char unit = type.scale() == 9 ? 'n' : 'u';
  switch (type.id()) {
    case TypeId::kBoolean: return "b";
    case TypeId::kTinyInt: return "c";
    case TypeId::kSmallInt: return "s";
    case TypeId::kInteger: return "i";
    case TypeId::kBigInt: return "l";
    case TypeId::kDecimal: return fmt::format("d:{},{}", type.precision(), type.scale());
    case TypeId::kDate: return "tdD";
    case TypeId::kTime: return fmt::format("tt{}", unit);
    case TypeId::kTimestamp: return fmt::format("ts{}:", unit);
    case TypeId::kTimestampTz: return fmt::format("ts{}:{}", unit, zone);
    case TypeId::kReal: return "f";
    case TypeId::kDouble: return "g";
    case TypeId::kUnknown:
    case TypeId::kJson:
    case TypeId::kText: return "u";
    case TypeId::kUuid: return "w:16";
    case TypeId::kBytea: return "z";
    case TypeId::kInterval: return "tin";
    case TypeId::kList: return "+l";
    case TypeId::kMap: return "+m";
    case TypeId::kStruct: return "+s";
  }
  SWATHE_UNREACHABLE();
}

/// The name of the canonical extension type, in the form of Arrow's metadata. Empty for none.
std::string metadata_of(const Type& type) {
  if (type.id() != TypeId::kUuid && type.id() != TypeId::kJson) return {};
  std::string metadata;
  const auto add_number = [&](int32_t x) {
    metadata.append(reinterpret_cast<char*>(&x), sizeof x);
  };
  add_number(2);
  for (const std::string_view text :
       {"ARROW:extension:name", type.id() == TypeId::kUuid ? "arrow.uuid" : "arrow.json",
        "ARROW:extension:metadata", ""}) {
    add_number(static_cast<int32_t>(text.size()));
    metadata += text;
  }
  return metadata;
}

void export_field(const Field& field, int64_t flags, std::string_view zone, ArrowSchema& out) {
  const std::span<const Field> fields = field.type.fields();
  std::unique_ptr<SchemaParts> parts(new SchemaParts{format_of(field.type, zone), field.name,
                                                     metadata_of(field.type),
                                                     Children<ArrowSchema>(fields.size())});
  if (field.type.id() == TypeId::kMap) {
    // Neither an entry nor its key may be NULL.
    export_field({"entries", fields[0].type}, 0, zone, parts->children[0]);
    parts->children[0].children[0]->flags = 0;
  } else {
    for (size_t i = 0; i < fields.size(); ++i) {
      export_field(fields[i], ARROW_FLAG_NULLABLE, zone, parts->children[i]);
    }
  }
  out = {.format = parts->format.c_str(),
         .name = parts->name.c_str(),
         .metadata = parts->metadata.empty() ? nullptr : parts->metadata.data(),
         .flags = flags,
         .n_children = parts->children.size(),
         .children = parts->children.data(),
         .release = release<SchemaParts>};
  out.private_data = parts.release();
}

Owner pack_bits(const uint8_t* bytes, size_t count) {
  const Array<uint8_t> bits((count + 7) / 8, 0);
  uint8_t* out = bits.data();
  size_t i = 0;
  // The product moves the low bit of each byte into the top byte.
  for (; i + 8 <= count; i += 8) {
    out[i / 8] = load_unaligned<uint64_t>(bytes + i) * 0x0102040810204080U >> 56;
  }
  for (; i < count; ++i) out[i / 8] |= bytes[i] << i % 8;
  return bits.memory();
}

/// Where each row's bytes or elements begin, and then their total. NULL rows get none.
template <class SizeAt>
Array<int32_t> make_offsets(const Vector& flat, SizeAt size_at) {
  Array<int32_t> offsets(flat.size() + 1);
  int32_t* out = offsets.data();
  const uint8_t* valid = flat.validity();
  uint64_t total = 0;
  for (uint32_t i = 0, size = flat.size(); i < size; ++i) {
    out[i] = static_cast<int32_t>(total);
    total += !valid || valid[i] ? size_at(i) : 0;
  }
  if (total > INT32_MAX) {
    throw SqlError(ErrorCode::kLimitExceeded, "a column of one Arrow batch cannot exceed 2 GiB");
  }
  out[flat.size()] = static_cast<int32_t>(total);
  return offsets;
}

void add_strings(const Vector& flat, ArrayParts& parts) {
  const auto* strings = flat.data<String>();
  const Array<int32_t> offsets = make_offsets(flat, [=](uint32_t i) { return strings[i].size(); });
  const Array<char> bytes(offsets[flat.size()]);
  const int32_t* at = offsets.data();
  char* out = bytes.data();
  for (uint32_t i = 0, size = flat.size(); i < size; ++i) {
    prefetch_ahead(strings, i, size);
    // A copy of fixed size is quicker. What it spills is overwritten, or lands in the padding.
    if (strings[i].is_inline()) {
      std::memcpy(out + at[i], strings[i].data(), String::kInlineSize);
    } else if (const uint32_t count = at[i + 1] - at[i]; count - 16 <= 16) {
      std::memcpy(out + at[i], strings[i].data(), 16);
      std::memcpy(out + at[i + 1] - 16, strings[i].data() + count - 16, 16);
    } else {
      std::memcpy(out + at[i], strings[i].data(), count);
    }
  }
  parts.add(offsets.memory());
  parts.add(bytes.memory());
}

/// Arrow's intervals differ from ours only in counting nanoseconds.
Owner to_nanoseconds(const Vector& flat) {
  const Array<Interval> intervals(flat.size());
  for (uint32_t i = 0; i < flat.size(); ++i) {
    Interval& interval = intervals[i] = flat.data<Interval>()[i];
    if (__builtin_mul_overflow(interval.micros, 1000, &interval.micros) && !flat.is_null(i)) {
      throw SqlError(ErrorCode::kDatetimeOverflow, "an interval is out of range for Arrow");
    }
  }
  return intervals.memory();
}

Owner to_uuid_bytes(const Vector& flat) {
  const Vector wide = with_width(flat, Physical::kInt128);
  const Array<Bytes16> bytes(flat.size());
  for (uint32_t i = 0; i < flat.size(); ++i) store_uuid(wide.data<Int128>()[i], &bytes[i]);
  return bytes.memory();
}

Owner fixed_slots(const Type& type, Vector flat) {
  if (type.id() == TypeId::kUuid) return to_uuid_bytes(flat);
  if (type.id() == TypeId::kInterval) return to_nanoseconds(flat);
  if (type.is_integer_backed()) {
    flat = with_width(flat, type.id() == TypeId::kDecimal ? Physical::kInt128 : physical_for(type));
  }
  if (type.id() == TypeId::kBoolean) return pack_bits(flat.data<uint8_t>(), flat.size());
  return flat.slot_memory();
}

/// Adds the offsets, and returns the elements in the order that they imply.
Vector add_lists(const Vector& lists, ArrayParts& parts) {
  const auto* entries = lists.data<ListEntry>();
  parts.add(make_offsets(lists, [=](uint32_t i) { return entries[i].size; }).memory());
  return elements_of(compact_lists(lists));
}

void export_vector(const Type& type, const Vector& vector, ArrowArray& out) {
  const Vector flat = flatten(vector);
  const std::span<const Field> fields = type.fields();
  std::unique_ptr<ArrayParts> parts(new ArrayParts{Children<ArrowArray>(fields.size())});
  const uint32_t size = flat.size();
  const uint32_t nulls = flat.validity() ? size - count_set({flat.validity(), size}) : 0;
  parts->add(nulls > 0 ? pack_bits(flat.validity(), size) : nullptr);
  if (type.id() == TypeId::kStruct) {
    for (size_t i = 0; i < fields.size(); ++i) {
      export_vector(fields[i].type, field_of(flat, i), parts->children[i]);
    }
  } else if (type.is_nested()) {
    export_vector(fields[0].type, add_lists(flat, *parts), parts->children[0]);
  } else if (physical_for(type) == Physical::kString) {
    add_strings(flat, *parts);
  } else {
    parts->add(fixed_slots(type, flat));
  }
  out = {.length = size,
         .null_count = nulls,
         .n_buffers = std::ssize(parts->buffers),
         .n_children = parts->children.size(),
         .buffers = parts->buffers.data(),
         .children = parts->children.data(),
         .release = release<ArrayParts>};
  out.private_data = parts.release();
}

}  // namespace

void export_schema(const Schema& schema, ArrowSchema& out, std::string_view zone) {
  export_field({"", Type::structure(schema)}, 0, zone, out);
}

void export_batch(const Schema& schema, const Batch& batch, ArrowArray& out) {
  export_vector(Type::structure(schema), Vector::structure(batch.size, batch.columns), out);
}

}  // namespace swathe
