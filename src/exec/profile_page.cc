// Every piece of text that is not ours passes through escaped(), and the page's policy forbids
// scripts and requests besides.
#include "exec/profile_page.h"

#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "exec/report.h"
#include "plan/depth.h"

namespace swathe {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>swathe profile</title>
<style>
:root { color-scheme: light dark; --line: #8886; --heat: #e4572e; --dim: #777 }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 1200px; margin: 1.5em auto; padding: 0 1em }
h1 { font-size: 1.4em; margin: 0 } h2 { font-size: 1.1em; margin: 1.4em 0 .4em }
pre, code { font: 12px/1.45 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere }
pre { background: #8881; padding: .6em; max-height: 14em; overflow: auto; margin: .4em 0 }
.dim { color: var(--dim); font-weight: normal } .wide { overflow-x: auto }
svg { display: block } svg text { font-size: 12px; fill: CanvasText } svg text.dim { fill: var(--dim) }
.box { fill: Canvas; stroke: var(--line) } .heat { fill: var(--heat) }
.edge { fill: none; stroke: var(--line) } .unused { opacity: .45 }
table { border-collapse: collapse; width: 100% } th { text-align: left }
td, th { padding: .15em .6em; border-bottom: 1px solid var(--line); vertical-align: top }
.swatch { display: inline-block; width: .9em; height: .9em; margin-right: .4em }
summary { cursor: pointer } details details, details .leaf { margin-left: 1.3em } .leaf { padding-left: 1em }
.figure { display: inline-block; min-width: 5.5em; text-align: right; font-variant-numeric: tabular-nums }
summary > .figure, .leaf > .figure { float: right }
.bar { float: right; width: 100px; height: .7em; margin: .4em 0 0 .8em; background: #8882 }
.bar > span { display: block; height: 100%; background: var(--heat) }
:target > summary { background: #8883 }
</style>
)";

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool is_plain = std::string_view("&<>\"'").find(c) == std::string_view::npos && c != '\0';
    result += is_plain ? std::string(1, c) : fmt::format("&#{};", int{c});
  }
  return result;
}

std::string text_at(const JsonTree& object, const char* key) { return escaped(object[key].text()); }
uint64_t number_at(const JsonTree& object, const char* key) {
  return static_cast<uint64_t>(object[key].number());
}
std::string time_at(const JsonTree& object, const char* key) {
  return duration_text(number_at(object, key));
}

std::string list_at(const JsonTree& object, const char* key, std::string_view separator) {
  std::vector<std::string_view> texts;
  for (const JsonTree& item : object[key].items()) texts.push_back(item.text());
  return escaped(fmt::to_string(fmt::join(texts, separator)));
}

std::string with_commas(std::string digits) {
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string count_text(uint64_t count) { return with_commas(std::to_string(count)); }

std::string rows_at(const JsonTree& node) {
  const uint64_t rows = number_at(node, "rows");
  return count_text(rows) + (rows == 1 ? " row" : " rows");
}

/// What tells an operator from others in a box's width: the end of a path, or a shared plan's
/// number.
std::string short_name(const JsonTree& node) {
  const std::string_view name = node["operator"].text(), description = node["description"].text();
  if (name == "SharedScan") return escaped(description.substr(0, description.find(" [")));
  // A glob's last part says little, so this takes the one before its first wildcard.
  const size_t glob = std::min(name.find_first_of("*?"), name.size());
  const size_t end = name.find_last_not_of('/', glob - 1), slash = name.rfind('/', end);
  if (!name.starts_with("Scan ") || slash == std::string::npos) return escaped(name);
  return "Scan " + escaped(name.substr(slash + 1));
}

std::string colour_of(const JsonTree& pipeline) {
  return fmt::format("hsl({} 45% 48%)", (number_at(pipeline, "number") * 137 + 70) % 360);
}

double share(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(whole, 1));
}

/// A row of figures that ends with a bar.
std::string figures(const JsonTree& node, uint64_t whole_time) {
  return fmt::format(
      R"(<span class="bar"><span style="width:{:.1f}%"></span></span><span class="figure">{}</span>)"
      R"(<span class="figure dim">{}</span>)",
      100 * std::min(1.0, share(number_at(node, "time_ns"), whole_time)), time_at(node, "time_ns"),
      rows_at(node));
}

std::string expression_tree(const JsonTree& node, uint64_t whole_time) {
  std::string line = fmt::format(R"(<code>{}</code> <span class="dim">{})", text_at(node, "name"),
                                 text_at(node, "type"));
  if (node.contains("fails")) line += ", fails " + text_at(node, "fails");
  const JsonTree& strategies = node["strategies"];
  for (const std::string& name : strategies.keys()) {
    line += fmt::format(", {} for {} batches", escaped(name),
                        count_text(number_at(strategies, name.c_str())));
  }
  line += node.contains("same_as") ? ", computed above</span>" : "</span>";
  if (number_at(node, "batches") != 0) line += figures(node, whole_time);
  if (node["operands"].items().empty()) return fmt::format(R"(<div class="leaf">{}</div>)", line);
  std::string operands;
  for (const JsonTree& operand : node["operands"].items())
    operands += expression_tree(operand, whole_time);
  return fmt::format("<details><summary>{}</summary>{}</details>", line, operands);
}

/// The operators, drawn as trees that grow to the right, since plans are deeper than they are wide.
class PlanGraph {
 public:
  explicit PlanGraph(const JsonTree& profile) {
    place(profile["plan"], 0);
    int shared = 0, subqueries = 0;  // Numbered as the operators that read them have it.
    for (const JsonTree& plan : profile["shared_plans"].items()) {
      place_under(fmt::format("Shared {}", shared++), plan);
    }
    for (const JsonTree& plan : profile["init_plans"].items()) {
      place_under(fmt::format("subquery${}", ++subqueries), plan);
    }
  }

  std::string drawing() const {
    std::string edges, boxes;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      boxes += box(i);
      if (nodes_[i].parent) edges += edge(nodes_[i], nodes_[*nodes_[i].parent]);
    }
    const int width = columns_ * (kWidth + kGap), height = rows_ * (kHeight + kGap);
    return fmt::format(
        R"(<div class="wide"><svg id="plan" viewBox="0 0 {0} {1}" style="max-width:{0}px;min-width:{2}px">{3}{4}</svg></div>)",
        width, height, width * 2 / 3, edges, boxes + captions_);
  }

  /// The slowest first.
  std::string details() const {
    std::multimap<uint64_t, std::string, std::greater<>> by_time;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const JsonTree& node = *nodes_[i].json;
      if (!node.contains("rows")) continue;
      const uint64_t time = number_at(node, "time_ns"), spilled = number_at(node, "spilled_bytes");
      std::string text = fmt::format(
          R"(<details id="operator{}"{}><summary><b>{}</b> <span class="dim">{}</span>{}</summary><pre>{}</pre>)"
          R"(<div class="dim">On {}, peak memory {}{}, estimated rows {}</div>)",
          i, time == slowest_ ? " open" : "", text_at(node, "operator"),
          list_at(node, "notes", ", "), figures(node, total_), text_at(node, "description"),
          text_at(node, "device"), bytes_text(number_at(node, "peak_memory_bytes")),
          spilled == 0 ? "" : ", spilled " + bytes_text(spilled),
          node.contains("estimated_rows")
              ? with_commas(fmt::format("{:.0f}", node["estimated_rows"].number()))
              : "unknown");
      for (const JsonTree& tree : node["expressions"].items()) text += expression_tree(tree, time);
      by_time.emplace(time, text + "</details>\n");
    }
    std::string all;
    for (const auto& [time, text] : by_time) all += text;
    return all;
  }

 private:
  static constexpr int kWidth = 118, kHeight = 46, kGap = 18;

  struct Node {
    const JsonTree* json;
    int x, y;
    std::optional<size_t> parent;
  };

  void place_under(const std::string& caption, const JsonTree& plan) {
    captions_ += fmt::format(R"(<text class="dim" x="1" y="{}">{}</text>)",
                             rows_ * (kHeight + kGap) - 2, caption);
    place(plan, 0);
  }

  void place(const JsonTree& node, int column, std::optional<size_t> parent = {}) {
    const size_t index = nodes_.size();
    nodes_.push_back({&node, column * (kWidth + kGap) + 1, rows_ * (kHeight + kGap) + 1, parent});
    total_ += number_at(node, "time_ns");
    slowest_ = std::max(slowest_, number_at(node, "time_ns"));
    columns_ = std::max(columns_, column + 1);
    rows_ += node["inputs"].items().empty();
    for (const JsonTree& input : node["inputs"].items()) place(input, column + 1, index);
  }

  std::string box(size_t index) const {
    const auto& [json, x, y, parent] = nodes_[index];
    const uint64_t time = number_at(*json, "time_ns");
    const bool has_run = json->contains("rows");
    // The inner svg clips a long name.
    return fmt::format(
        R"(<a href="#operator{0}" class="{1}"><title>{2}</title>)"
        R"(<rect class="box" x="{3}" y="{4}" width="{5}" height="{6}" rx="4"/>)"
        R"(<rect class="heat" x="{3}" y="{4}" width="{5}" height="{6}" rx="4" opacity="{7:.2f}"/>)"
        R"(<svg x="{3}" y="{4}" width="{5}" height="{6}"><text x="6" y="14" font-weight="600">{8}</text>)"
        R"(<text x="6" y="27">{9}</text><text x="6" y="40">{10}</text></svg></a>)"
        "\n",
        index, has_run ? "" : "unused", text_at(*json, "description"), x, y, kWidth, kHeight,
        0.75 * share(time, slowest_), short_name(*json),
        has_run ? fmt::format("{} ({:.0f}%)", duration_text(time), 100 * share(time, total_))
                : "not run",
        has_run ? rows_at(*json) : "");
  }

  static std::string edge(const Node& from, const Node& to) {
    const double rows = static_cast<double>(number_at(*from.json, "rows"));
    const int y = from.y + kHeight / 2;
    const std::string path =
        from.y == to.y ? fmt::format("M{} {}H{}", from.x, y, to.x + kWidth)
                       : fmt::format("M{} {}H{}V{}", from.x, y, to.x + kWidth / 2, to.y + kHeight);
    return fmt::format(R"(<path class="edge" d="{}" stroke-width="{:.1f}"/>)", path,
                       1 + 1.5 * std::log10(1 + rows));
  }

  std::vector<Node> nodes_;
  std::string captions_;
  int columns_ = 0, rows_ = 0;
  uint64_t total_ = 0, slowest_ = 0;
};

/// A lane for each thread. Compiled morsels fill its height, and vector ones half of it.
std::string timeline(const JsonTree& profile) {
  constexpr int kLabel = 70, kWidth = 1100, kLane = 26;
  const uint64_t elapsed = number_at(profile, "elapsed_ns");
  std::string shapes;
  uint64_t lanes = 0;
  for (const JsonTree& pipeline : profile["pipelines"].items()) {
    shapes += fmt::format(R"(<g fill="{}"><title>Pipeline {}: {}</title>)", colour_of(pipeline),
                          number_at(pipeline, "number"), list_at(pipeline, "operators", " → "));
    for (const JsonTree& span : pipeline["timeline"].items()) {
      const uint64_t lane = number_at(span, "thread");
      const bool compiled = span["compiled"].is_true();
      const double width = kWidth * share(number_at(span, "time_ns"), elapsed);
      lanes = std::max(lanes, lane + 1);
      shapes += fmt::format(
          R"(<rect class="{}" x="{:.2f}" y="{}" width="{:.2f}" height="{}" opacity="{}"/>)",
          compiled ? "compiled" : "vector",
          kLabel + kWidth * share(number_at(span, "start_ns"), elapsed),
          lane * kLane + (compiled ? 2 : 8), std::max(width * 0.85, width - 1.5) + 0.2,
          kLane - (compiled ? 4 : 16), compiled ? "1" : ".65");
    }
    shapes += "</g>\n";
  }
  for (uint64_t lane = 0; lane < lanes; ++lane) {
    shapes +=
        fmt::format(R"(<text class="dim" y="{}">Thread {}</text>)", lane * kLane + 17, lane + 1);
  }
  for (int tick = 0; tick <= 4; ++tick) {
    shapes += fmt::format(
        R"(<path class="edge" d="M{0} 0V{1}"/><text class="dim" x="{0}" y="{2}" text-anchor="{3}">{4}</text>)",
        kLabel + kWidth * tick / 4, lanes * kLane + 3, lanes * kLane + 16,
        tick == 4 ? "end" : "middle", duration_text(elapsed * tick / 4));
  }
  return fmt::format(R"(<svg id="timeline" viewBox="0 0 {} {}">{}</svg>)", kLabel + kWidth + 1,
                     lanes * kLane + 20, shapes);
}

std::string pipeline_row(const JsonTree& pipeline) {
  std::string engine =
      fmt::format("{} on {}", text_at(pipeline, "engine"), text_at(pipeline, "device"));
  for (const JsonTree& loop : pipeline["loops"].items()) {
    engine += fmt::format(
        R"(<div class="dim">{}: {}</div>)", text_at(loop, "steps"),
        loop["cached"].is_true() ? "cached" : "compiled in " + time_at(loop, "compile_time_ns"));
  }
  return fmt::format(
      R"(<tr><td><span class="swatch" style="background:{}"></span>{}<td>{}<td>{}<td>{}<td>{}<td>{})"
      R"(<div class="dim">{}</div>)"
      "\n",
      colour_of(pipeline), number_at(pipeline, "number"), list_at(pipeline, "operators", " → "),
      time_at(pipeline, "elapsed_ns"), count_text(number_at(pipeline, "morsels")),
      count_text(number_at(pipeline, "compiled_morsels")), engine,
      list_at(pipeline, "uncompiled", "; "));
}

std::string whole_page(std::string_view sql, const JsonTree& profile) {
  const PlanGraph graph(profile);
  std::string pipelines;
  for (const JsonTree& pipeline : profile["pipelines"].items()) pipelines += pipeline_row(pipeline);
  return fmt::format(
      R"({}<h1>Query profile <span class="dim">{}</span></h1>
<pre id="sql">{}</pre>
<h2>Plan <small class="dim">Rows flow leftwards. Redder took longer, and thicker has more rows.</small></h2>
{}
<h2>Timeline <small class="dim">Morsels by pipeline. Tall ones ran compiled, and thin ones on vectors.</small></h2>
{}
<table><tr><th>Pipeline<th>Operators<th>Elapsed<th>Morsels<th>Compiled<th>Engine
{}</table>
<h2>Operators <small class="dim">Time is summed over threads. Functions are timed in vector morsels only.</small></h2>
{}</html>
)",
      kHead, time_at(profile, "elapsed_ns"), escaped(sql), graph.drawing(), timeline(profile),
      pipelines, graph.details());
}

}  // namespace

std::string profile_page(std::string_view sql, const Query& query, const QueryProfile& profile) {
  return with_stack_for(query, [&] { return whole_page(sql, profile_as_tree(query, &profile)); });
}

}  // namespace swathe
