// No call into the engine is made with the GIL held, and that includes destructors: they wait for
// workers, which need the GIL to free Arrow data that Python owns.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>

#include "interrupts.h"

namespace swathe::python {

class ReleaseGilIfHeld {
 public:
  ReleaseGilIfHeld() {
    if (Py_IsInitialized() && PyGILState_Check()) release_.emplace();
  }

 private:
  std::optional<nanobind::gil_scoped_release> release_;
};

/// Moves `value` to the heap, where any thread may drop the last reference, with or without the
/// GIL.
template <class T>
std::shared_ptr<T> share(T value) {
  return {new T(std::move(value)), [](T* object) {
            const ReleaseGilIfHeld release;
            delete object;
          }};
}

/// Calls `work` without the GIL, and lets Ctrl-C interrupt it.
template <class Work>
decltype(auto) run_unlocked(Connection& connection, Work work) {
  const nanobind::gil_scoped_release release;
  const InterruptOnSignal interrupt(connection);
  return work();
}

}  // namespace swathe::python
