// The interactive loop.
#pragma once

#include "formats.h"
#include "swathe/database.h"

namespace swathe::shell {

/// Reads and runs statements until the input ends. An error does not end the loop.
void run_prompt(Connection& connection, Format format);

}  // namespace swathe::shell
