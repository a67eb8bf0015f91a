// The window functions' entries in the manual.
#pragma once

#include "kernel/scalar.h"

namespace swathe {

/// An example is an item of a select list over the manual's table of examples. Its result has the
/// value for each row, in the order of x.
inline constexpr FunctionInfo kWindowFunctions[] = {
    {"row_number", "The row's number in its partition, from 1.",
     "row_number() OVER (ORDER BY y, x)", "1, 2, 5, 3, 4"},
    {"rank", "The number of the first row that ties with this one.", "rank() OVER (ORDER BY y)",
     "1, 2, 5, 2, 4"},
    {"dense_rank", "The rank without gaps.", "dense_rank() OVER (ORDER BY y)", "1, 2, 4, 2, 3"},
    {"percent_rank", "The share of the other rows that come before this one and its ties.",
     "percent_rank() OVER (ORDER BY y)", "0, 0.25, 1, 0.25, 0.75"},
    {"cume_dist", "The share of the rows that come before this one or tie with it.",
     "cume_dist() OVER (ORDER BY y)", "0.2, 0.6, 1, 0.6, 0.8"},
    {"ntile", "The row's bucket, from 1, among so many of almost equal size.",
     "ntile(2) OVER (ORDER BY x)", "1, 1, 1, 2, 2"},
    {"lag", "The value so many rows before (1 if not given), or else the third argument or NULL.",
     "lag(y) OVER (ORDER BY x)", "NULL, 10, 20, NULL, 20"},
    {"lead", "The same, but after.", "lead(x, 2, 0) OVER (ORDER BY x)", "3, 4, 5, 0, 0"},
    {"first_value", "The value in the frame's first row.",
     "first_value(x) OVER (ORDER BY x ROWS 1 PRECEDING)", "1, 1, 2, 3, 4"},
    {"last_value", "The value in the frame's last row.",
     "last_value(y IGNORE NULLS) OVER (ORDER BY x)", "10, 20, 20, 20, 40"},
    {"nth_value", "The value in that row of the frame, from 1, or NULL if there is none.",
     "nth_value(y, 2) OVER (ORDER BY x)", "NULL, 20, 20, 20, 20"},
};

}  // namespace swathe
