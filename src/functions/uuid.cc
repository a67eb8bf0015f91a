// Random UUIDs.
#include "kernel/uuid.h"

#include <sys/random.h>

#include "functions/lists.h"

namespace swathe {
namespace {

/// From the system, so that processes forked from one another do not repeat each other.
void fill_randomly(std::span<uint8_t> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = getrandom(bytes.data(), bytes.size(), 0);
    if (count < 0 && errno != EINTR) throw SqlError(ErrorCode::kIo, "cannot get random bytes");
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
}

class RandomUuid final : public TotalFunction {
 public:
  static constexpr FunctionInfo kInfo{"gen_random_uuid", "A random UUID, of version 4.",
                                      "substr(gen_random_uuid()::text, 15, 1)", "4"};

  RandomUuid()
      : TotalFunction({.name = kInfo.name,
                       .result = TypeId::kUuid,
                       .deterministic = false,
                       .cost = kLibraryCost}) {}

  Vector apply(std::span<const Vector> /*arguments*/, uint32_t size,
               std::vector<RowFault>& /*faults*/) const override {
    const Array<Int128> uuids(size);
    fill_randomly({reinterpret_cast<uint8_t*>(uuids.data()), size * sizeof(Int128)});
    for (Int128& uuid : uuids) {
      auto* bytes = reinterpret_cast<uint8_t*>(&uuid);
      bytes[6] = 0x40 | (bytes[6] & 0x0f);  // The version.
      bytes[8] = 0x80 | (bytes[8] & 0x3f);  // The variant.
      uuid = load_uuid(bytes);
    }
    return Vector::view(uuids);
  }

  Fault apply_row(std::span<const Value> /*arguments*/, Value& result) const override {
    std::vector<RowFault> none;
    result = apply({}, 1, none).value(TypeId::kUuid, 0);
    return Fault::kNone;
  }
};

}  // namespace

void add_uuid(Registry& registry) {
  registry.begin_topic("UUID");
  registry.add(RandomUuid::kInfo, std::make_shared<const RandomUuid>());
  registry.add_alias("uuid", RandomUuid::kInfo.name);
  registry.add_alias("uuidv4", RandomUuid::kInfo.name);
}

}  // namespace swathe
