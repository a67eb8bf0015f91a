#include "exec/aggregate/grouping_sets.h"

namespace swathe {

Pipeline run_grouping_sets(Pipeline, const GroupingSets&, const RunContext&) {
  throw SqlError(ErrorCode::kNotSupported, {}, "grouping sets are not supported");
}

}  // namespace swathe
