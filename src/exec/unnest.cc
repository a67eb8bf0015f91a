#include "exec/unnest.h"

namespace swathe {

void add_unnest(Pipeline&, const Unnest&, std::vector<Column>, const RunContext&) {
  throw SqlError(ErrorCode::kNotSupported, {}, "unnest is not supported");
}

}  // namespace swathe
