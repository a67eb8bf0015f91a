// Reads a source, with the conjuncts that cannot fail and the sideways filters fused in.
//
// Each lane learns which conditions reject the most rows for their cost and runs those first, and
// rests a sideways filter that rejects little. Other columns are read only for the rows that pass.
#pragma once

#include "exec/scan/condition.h"

namespace swathe {

/// `output` is some of the scan's columns.
Pipeline open_scan(const Scan& scan, ScanConditions conditions, std::vector<Column> output,
                   const RunContext& context);

}  // namespace swathe
