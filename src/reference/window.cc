#include "reference/operator.h"

namespace swathe::reference {

OperatorPtr make_window_operator(const Plan&, Run&) {
  throw SqlError(ErrorCode::kNotSupported, {}, "window is not supported");
}

}  // namespace swathe::reference
