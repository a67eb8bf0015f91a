// Arrow streams in and out of Python, as the capsules of Arrow's PyCapsule interface.
#pragma once

#include <nanobind/nanobind.h>

#include "swathe/database.h"

namespace swathe::python {

/// The result's remaining rows. Ctrl-C interrupts `connection` while the reader waits for them.
nanobind::capsule export_stream(Result& result, std::shared_ptr<Connection> connection);

void register_stream(Connection& connection, const std::string& name,
                     const nanobind::capsule& capsule);

}  // namespace swathe::python
