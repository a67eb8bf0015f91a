#include "reference/operator.h"

namespace swathe::reference {

OperatorPtr make_unnest_operator(const Plan&, Run&) {
  throw SqlError(ErrorCode::kNotSupported, {}, "unnest is not supported");
}

}  // namespace swathe::reference
