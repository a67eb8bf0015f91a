// generate_series and range.
#pragma once

#include "sql/context.h"

namespace swathe::binding {

/// Their arguments, in the types that the series takes.
struct Series {
  std::string name;
  ExprPtr first;
  ExprPtr last;  ///< range leaves it out.
  ExprPtr step;
  Span span;
};

Series type_series(std::string name, std::vector<ExprPtr> args, Span span);

/// The series as a scan, which takes no memory. Null unless it is constant and has even steps.
PlanPtr scan_series(Context& context, const Series& series);

ExprPtr list_of(const Series& series);

}  // namespace swathe::binding
