#include "exec/window/window.h"

namespace swathe {

Pipeline run_window(const Pipeline&, const Window&, std::vector<Column>, const RunContext&) {
  throw SqlError(ErrorCode::kNotSupported, {}, "windows are not supported");
}

}  // namespace swathe
