// No call into the engine is made with the GIL held, and that includes destructors: they wait for
// workers, which need the GIL to free Arrow data that Python owns.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <memory>

#include "interrupts.h"

namespace swathe::python {

/// Releases the GIL while it lives, if this thread holds it.
class ReleaseGil {
 public:
  ReleaseGil() : state_(Py_IsInitialized() && PyGILState_Check() ? PyEval_SaveThread() : nullptr) {}
  ReleaseGil(const ReleaseGil&) = delete;
  ReleaseGil& operator=(const ReleaseGil&) = delete;

  ~ReleaseGil() {
    try {
      if (state_) PyEval_RestoreThread(state_);
    } catch (...) {
      // Python is exiting, and ends a daemon thread by unwinding it, which would abort the process.
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_;
};

/// Moves `value` to the heap, where any thread may drop the last reference, with or without the
/// GIL.
template <class T>
std::shared_ptr<T> share(T value) {
  return {new T(std::move(value)), [](T* object) {
            const ReleaseGil release;
            delete object;
          }};
}

/// Calls `work` without the GIL, and lets Ctrl-C interrupt it.
template <class Work>
decltype(auto) run_unlocked(Connection& connection, Work work) {
  const ReleaseGil release;
  const InterruptOnSignal interrupt(connection);
  return work();
}

}  // namespace swathe::python
