#include "prompt.h"

#include <signal.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstdio>

#include "runner.h"

namespace swathe::shell {
namespace {

enum class Entry : uint8_t { kEmpty, kUnfinished, kComplete };

/// An entry is complete if, comments aside, it ends with a semicolon that is not within quotes.
Entry classify(std::string_view sql) {
  constexpr std::pair<std::string_view, std::string_view> kBrackets[] = {
      {"--", "\n"}, {"/*", "*/"}, {"'", "'"}, {"\"", "\""}, {"$$", "$$"}};
  Entry entry = Entry::kEmpty;
  while (!sql.empty()) {
    size_t length = 1;
    for (const auto& [open, close] : kBrackets) {
      if (!sql.starts_with(open)) continue;
      const size_t end = sql.find(close, open.size());
      if (end == std::string_view::npos) return Entry::kUnfinished;
      length = end + close.size();
    }
    const bool blank = std::isspace(static_cast<unsigned char>(sql[0])) || sql.starts_with("--") ||
                       sql.starts_with("/*");
    if (!blank) entry = sql[0] == ';' ? Entry::kComplete : Entry::kUnfinished;
    sql.remove_prefix(length);
  }
  return entry;
}

/// Without SA_RESTART, Ctrl-C ends a read from the terminal.
void let_interrupts_end_reads() {
  struct sigaction action = {};
  action.sa_handler = [](int) {};
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

void run_prompt(Connection& connection, Format format) {
  let_interrupts_end_reads();
  std::fprintf(stderr, "swathe %s. End statements with a semicolon; Ctrl-D quits.\n", version());
  std::string sql;
  while (true) {
    std::fputs(sql.empty() ? "swathe> " : "   ...> ", stderr);
    char line[4096];  // The longest that a terminal gives.
    const ssize_t size = read(STDIN_FILENO, line, sizeof line);
    if (size <= 0) {
      const bool interrupted = size < 0 && errno == EINTR;
      std::fputc('\n', stderr);
      if (!interrupted) return;
      sql.clear();
      continue;
    }
    sql.append(line, size);
    const Entry entry = classify(sql);
    if (entry == Entry::kComplete) run_script(connection, sql, format);
    if (entry != Entry::kUnfinished) sql.clear();
  }
}

}  // namespace swathe::shell
