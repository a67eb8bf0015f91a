#include "runner.h"

#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "options.h"

namespace swathe::shell {
namespace {

/// While this lives, Ctrl-C interrupts the connection. A second one ends the process as usual.
class InterruptOnSignal {
 public:
  explicit InterruptOnSignal(Connection& connection) {
    target_ = &connection;
    received_ = false;
    struct sigaction action = {};
    action.sa_handler = [](int) {
      received_ = true;
      target_.load()->interrupt();
    };
    action.sa_flags = SA_RESTART | SA_RESETHAND;
    sigaction(SIGINT, &action, &previous_);
  }
  ~InterruptOnSignal() { sigaction(SIGINT, &previous_, nullptr); }

  static bool received() { return received_; }

 private:
  static inline std::atomic<Connection*> target_;
  static inline std::atomic<bool> received_;
  struct sigaction previous_;
};

/// Writes the text and clears it.
void flush(std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("58030", std::string("cannot write the output: ") + std::strerror(errno));
  }
  text.clear();
}

void print_result(Result result, Format format) {
  if (!result.returns_rows()) return;
  const auto formatter = make_formatter(format, result.columns(), isatty(STDOUT_FILENO));
  std::string text;
  formatter->begin(text);
  while (const std::optional<Chunk> chunk = result.next()) {
    formatter->add(*chunk, text);
    flush(text);
  }
  formatter->finish(text);
  flush(text);
}

}  // namespace

int run_script(Connection& connection, std::string_view sql, Format format) {
  const InterruptOnSignal interrupt(connection);
  try {
    for (const Statement& statement : Statement::parse(sql)) {
      if (InterruptOnSignal::received()) return kExitInterrupted;
      print_result(connection.execute(statement), format);
    }
    return 0;
  } catch (const Error& error) {
    print_error(error);
    return InterruptOnSignal::received() ? kExitInterrupted : kExitFailure;
  }
}

void print_error(const Error& error) { std::fprintf(stderr, "error: %s\n", error.what()); }

}  // namespace swathe::shell
