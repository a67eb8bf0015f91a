// Passes the engine's expression statistics on to swathe._listeners.
#pragma once

namespace swathe::python {

void set_listening(bool listening);

}  // namespace swathe::python
