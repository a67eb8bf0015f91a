#include "options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace swathe::shell {

std::variant<Options, int> parse_options(int argc, char** argv) {
  static const std::map<std::string, Format> kFormats = {{"box", Format::kBox},
                                                         {"csv", Format::kCsv},
                                                         {"json", Format::kJson},
                                                         {"markdown", Format::kMarkdown}};
  Options options;
  std::string format = "box";
  std::vector<std::string> settings;

  CLI::App app("An analytical SQL engine. Without -c or -f, it reads SQL from standard input.",
               "swathe");
  app.set_version_flag("--version", std::string("swathe ") + version());
  CLI::Option* command = app.add_option_function<std::string>(
      "-c,--command", [&](const std::string& sql) { options.sql = sql; }, "Run these statements");
  CLI::Option* file = app.add_option_function<std::string>(
      "-f,--file", [&](const std::string& path) { options.file = path; },
      "Run the statements in this file");
  command->type_name("SQL");
  file->type_name("FILE")->excludes(command);
  app.add_option("--format", format, "How to print results (default: box)")
      ->check(CLI::IsMember(kFormats));
  app.add_option("--set", settings, "Change a setting; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->check([](const std::string& text) {
        return text.find('=') == std::string::npos ? "expected NAME=VALUE" : "";
      });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }

  options.format = kFormats.at(format);
  for (const std::string& setting : settings) {
    const size_t equals = setting.find('=');
    options.settings.emplace_back(setting.substr(0, equals), setting.substr(equals + 1));
  }
  return options;
}

}  // namespace swathe::shell
