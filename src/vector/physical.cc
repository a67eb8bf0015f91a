#include "vector/physical.h"

namespace swathe {

Physical physical_for(const Type& type) {
  switch (type.id()) {
    case TypeId::kReal: return Physical::kFloat;
    case TypeId::kDouble: return Physical::kDouble;
    case TypeId::kUnknown:
    case TypeId::kText:
    case TypeId::kJson:
    case TypeId::kBytea: return Physical::kString;
    case TypeId::kInterval: return Physical::kInterval;
    case TypeId::kMap:
    case TypeId::kList: return Physical::kList;
    case TypeId::kStruct: return Physical::kStruct;
    default: return narrowest(type.range());
  }
}

}  // namespace swathe
