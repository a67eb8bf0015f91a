// The swathe command.
#include <signal.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "options.h"
#include "prompt.h"
#include "runner.h"

namespace swathe::shell {
namespace {

Error read_error(const std::string& name) {
  return {"58030", "cannot read " + name + ": " + std::strerror(errno)};
}

std::string read_all(std::FILE* file, const std::string& name) {
  std::string text;
  char block[1 << 16];
  while (const size_t size = std::fread(block, 1, sizeof block, file)) text.append(block, size);
  if (std::ferror(file)) throw read_error(name);
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

std::string read_script(const Options& options) {
  if (options.sql) return *options.sql;
  if (!options.file || options.file == "-") return read_all(stdin, "standard input");
  const std::string name = '"' + *options.file + '"';
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(options.file->c_str(), "r"),
                                                             std::fclose);
  if (!file) throw read_error(name);
  return read_all(file.get(), name);
}

int run(const Options& options) {
  Connection connection = Database(options.settings).connect();
  if (options.sql || options.file || !isatty(STDIN_FILENO)) {
    return run_script(connection, read_script(options), options.format);
  }
  run_prompt(connection, options.format);
  return 0;
}

}  // namespace
}  // namespace swathe::shell

int main(int argc, char** argv) {
  using namespace swathe::shell;
  // End quietly when the reader of the output has gone, even if the parent ignores that signal.
  signal(SIGPIPE, SIG_DFL);
  const std::variant<Options, int> options = parse_options(argc, argv);
  if (const int* status = std::get_if<int>(&options)) return *status;
  try {
    return run(std::get<Options>(options));
  } catch (const swathe::Error& error) {
    print_error(error);
  } catch (const std::bad_alloc&) {
    print_error({"53200", "out of memory"});
  }
  return kExitFailure;
}
