#include "distribute/report.h"

#include "exec/json_tree.h"
#include "exec/report.h"

namespace swathe::distribute {
namespace {

uint64_t bytes_moved(std::span<const StageRecord> stages) {
  uint64_t bytes = 0;
  for (const StageRecord& stage : stages) bytes += stage.bytes_read;
  return bytes;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string time_text(double seconds) { return fmt::format("{:.1f}ms", 1000 * seconds); }

/// What a stage read, gave and took.
std::string figures_of(const StageRecord& stage, bool has_run) {
  const char* about = has_run ? "" : "~";
  std::string text;
  if (stage.bytes_read != 0)
    text += fmt::format("gets {}{}, ", about, bytes_text(stage.bytes_read));
  text += fmt::format("gives {}{}", about, counted(stage.written.rows, "row"));
  if (stage.written.bytes != 0)
    text += fmt::format(" ({}{})", about, bytes_text(stage.written.bytes));
  if (!stage.output.empty()) text += " " + stage.output;
  if (has_run) text += "; " + time_text(stage.seconds);
  if (has_run && stage.reason.empty()) text += ", in tasks " + time_text(stage.task_seconds);
  return text;
}

}  // namespace

std::string stages_as_text(std::span<const StageRecord> stages, std::optional<double> seconds) {
  std::string text;
  for (size_t number = 1; const StageRecord& stage : stages) {
    const std::string place = stage.reason.empty()
                                  ? counted(stage.tasks, "task")
                                  : fmt::format("on the driver, since {}", stage.reason);
    text += fmt::format("Stage {}: {}\n  | {}\n", number++, place,
                        figures_of(stage, seconds.has_value()));
    bool starts_line = true;
    for (const char c : stage.plan) {
      text.append(starts_line ? "  " : "").push_back(c);
      starts_line = c == '\n';
    }
  }
  text += fmt::format("Moved: {}{}\n", seconds ? "" : "~", bytes_text(bytes_moved(stages)));
  return seconds ? text + "Total: " + time_text(*seconds) + "\n" : text;
}

std::string stages_as_json(std::span<const StageRecord> stages, std::optional<double> seconds) {
  JsonTree list = JsonTree::array();
  for (const StageRecord& stage : stages) {
    JsonTree entry{{"tasks", stage.reason.empty() ? stage.tasks : 0},
                   {"driver_reason", stage.reason.empty() ? JsonTree() : JsonTree(stage.reason)},
                   {"bytes_read", stage.bytes_read},
                   {"rows", stage.written.rows},
                   {"bytes_written", stage.written.bytes},
                   {"output", stage.output},
                   {"plan", stage.plan}};
    if (seconds) entry.update({{"seconds", stage.seconds}, {"task_seconds", stage.task_seconds}});
    list.push_back(std::move(entry));
  }
  JsonTree report{{"stages", std::move(list)}, {"bytes_moved", bytes_moved(stages)}};
  if (seconds) report["seconds"] = *seconds;
  return report.to_string();
}

}  // namespace swathe::distribute
