// Runs scripts, printing results to standard output and errors to standard error.
#pragma once

#include "formats.h"
#include "swathe/database.h"

namespace swathe::shell {

/// Stops at the first error, or at Ctrl-C. Returns the exit status.
int run_script(Connection& connection, std::string_view sql, Format format);

void print_error(const Error& error);

}  // namespace swathe::shell
