#include "exec/report.h"

#include <fmt/format.h>

#include <cmath>

#include "plan/depth.h"
#include "plan/explain.h"

namespace swathe {
namespace {

const OperatorProfile* find(const QueryProfile* profile, const Plan& plan) {
  if (!profile) return nullptr;
  const auto found = profile->operators.find(&plan);
  return found == profile->operators.end() ? nullptr : &found->second;
}

/// Numbered from 1.
std::vector<size_t> pipelines_of(const OperatorProfile& own) {
  std::vector<size_t> numbers;
  for (size_t i = 0; i < own.query.pipelines.size(); ++i) {
    if (std::ranges::count(own.query.pipelines[i].operators, &own) != 0) numbers.push_back(i + 1);
  }
  return numbers;
}

std::vector<ExprProfile> expressions_of(const OperatorProfile& own) {
  std::vector<ExprProfile> trees;
  for (const auto& source : own.expressions) std::ranges::move(source(), std::back_inserter(trees));
  return trees;
}

/// The operator's kind and, for a scan, what it reads.
std::string short_name(const Plan& plan) {
  const std::string line = describe(plan);
  const auto* scan = plan.as<Scan>();
  return scan ? "Scan " + scan->name : line.substr(0, line.find(' '));
}

using OperatorNames = std::unordered_map<const OperatorProfile*, std::string>;

OperatorNames name_operators(const QueryProfile& profile) {
  OperatorNames names;
  for (const auto& [plan, own] : profile.operators) names[&own] = short_name(*plan);
  return names;
}

std::vector<std::string> stages_of(const PipelineProfile& pipeline, const OperatorNames& names) {
  std::vector<std::string> stages;
  for (const OperatorProfile* own : pipeline.operators) stages.push_back(names.at(own));
  return stages;
}

/// What follows an operator's own line.
std::string figures_text(const Plan& plan, const OperatorProfile* own) {
  if (!own) return "not run";
  const std::vector<size_t> pipelines = pipelines_of(*own);
  std::string text = fmt::format("rows: {}", own->rows.load());
  if (plan.estimated_rows() >= 0) text += fmt::format(" (estimated {:.0f})", plan.estimated_rows());
  text += fmt::format(", time: {}, peak memory: {}", duration_text(own->nanoseconds),
                      bytes_text(own->memory->peak()));
  if (own->spilled_bytes != 0) text += ", spilled: " + bytes_text(own->spilled_bytes);
  if (!pipelines.empty()) {
    text += fmt::format(", {} {} on {}", pipelines.size() == 1 ? "pipeline" : "pipelines",
                        fmt::join(pipelines, " "), own->device);
  }
  for (const std::string& note : own->notes) text += ", " + note;
  const std::vector<ExprProfile> trees = expressions_of(*own);
  return trees.empty() ? text : text + '\n' + to_string(trees);
}

std::string_view engine_of(const PipelineProfile& pipeline) {
  if (pipeline.compiled_morsels == 0) return pipeline.engine;
  return pipeline.compiled_morsels == pipeline.morsels ? "jit" : "vector and jit";
}

/// The lines about a pipeline's compiled tier.
std::string tiers_text(const PipelineProfile& pipeline) {
  std::string text;
  if (pipeline.compiled_morsels != 0) {
    text = fmt::format("  | vector morsels: {}, compiled morsels: {}\n",
                       pipeline.morsels - pipeline.compiled_morsels, pipeline.compiled_morsels);
  }
  for (const auto& [steps, compile_time, ir] : pipeline.loops) {
    text += fmt::format(
        "  | loop ({}): {}\n{}", steps,
        compile_time ? "compiled in " + duration_text(compile_time->count()) : "cached", ir);
  }
  for (const std::string& reason : pipeline.uncompiled)
    text += fmt::format("  | on vectors: {}\n", reason);
  return text;
}

JsonTree to_json(const LoopProfile& loop) {
  JsonTree json{{"steps", loop.steps},
                {"cached", !loop.compile_time},
                {"compile_time_ns", loop.compile_time ? loop.compile_time->count() : 0}};
  if (!loop.ir.empty()) json["ir"] = loop.ir;
  return json;
}

JsonTree to_json(const ExprProfile& node) {
  JsonTree json{{"name", node.name}, {"type", node.type.to_string()}};
  if (node.repeat) {
    json["same_as"] = node.number;
  } else {
    json.update({{"number", node.number},
                 {"rows", node.rows},
                 {"batches", node.batches},
                 {"time_ns", node.nanoseconds}});
  }
  if (node.branch) {
    json["fails"] = name_of(node.branch->failure);
    JsonTree& strategies = json["strategies"] = JsonTree::object();
    for (size_t i = 0; i < kStrategyCount; ++i) {
      const std::string name(name_of(static_cast<Strategy>(i)));
      if (node.branch->batches[i] != 0) strategies[name] = node.branch->batches[i];
    }
  }
  JsonTree& operands = json["operands"] = JsonTree::array();
  for (const ExprProfile& operand : node.operands) operands.push_back(to_json(operand));
  return json;
}

JsonTree to_json(const Plan& plan, const QueryProfile* profile) {
  JsonTree json{{"operator", short_name(plan)}, {"description", describe(plan)}};
  if (plan.estimated_rows() >= 0) json["estimated_rows"] = std::round(plan.estimated_rows());
  if (const OperatorProfile* own = find(profile, plan)) {
    json.update({{"rows", own->rows.load()},
                 {"time_ns", own->nanoseconds.load()},
                 {"peak_memory_bytes", own->memory->peak()},
                 {"spilled_bytes", own->spilled_bytes.load()},
                 {"device", own->device},
                 {"pipelines", pipelines_of(*own)},
                 {"notes", own->notes}});
    for (const ExprProfile& tree : expressions_of(*own))
      json["expressions"].push_back(to_json(tree));
  }
  JsonTree& inputs = json["inputs"] = JsonTree::array();
  for (const PlanPtr& input : plan.inputs()) inputs.push_back(to_json(*input, profile));
  return json;
}

}  // namespace

JsonTree profile_as_tree(const Query& query, const QueryProfile* profile) {
  JsonTree json{{"plan", to_json(*query.root, profile)},
                {"shared_plans", JsonTree::array()},
                {"init_plans", JsonTree::array()}};
  for (const PlanPtr& plan : query.shared) json["shared_plans"].push_back(to_json(*plan, profile));
  for (const PlanPtr& plan : query.init_plans)
    json["init_plans"].push_back(to_json(*plan, profile));
  if (profile) {
    const OperatorNames names = name_operators(*profile);
    std::vector<std::thread::id> threads;
    JsonTree& pipelines = json["pipelines"] = JsonTree::array();
    for (const PipelineProfile& pipeline : profile->pipelines) {
      JsonTree& entry = pipelines.push_back({{"number", pipelines.items().size() + 1},
                                             {"operators", stages_of(pipeline, names)},
                                             {"morsels", pipeline.morsels},
                                             {"workers", pipeline.workers},
                                             {"elapsed_ns", pipeline.elapsed.count()},
                                             {"engine", engine_of(pipeline)},
                                             {"device", pipeline.device},
                                             {"compiled_morsels", pipeline.compiled_morsels},
                                             {"loops", JsonTree::array()},
                                             {"uncompiled", pipeline.uncompiled}});
      for (const LoopProfile& loop : pipeline.loops) entry["loops"].push_back(to_json(loop));
      for (const auto& [thread, start, time, compiled] : pipeline.timeline) {
        if (std::ranges::count(threads, thread) == 0) threads.push_back(thread);
        entry["timeline"].push_back(
            {{"thread", std::ranges::find(threads, thread) - threads.begin()},
             {"start_ns", start.count()},
             {"time_ns", time.count()},
             {"compiled", compiled}});
      }
    }
    json["elapsed_ns"] = profile->elapsed.count();
  }
  return json;
}

std::string bytes_text(uint64_t bytes) {
  if (bytes < 1 << 10) return fmt::format("{}B", bytes);
  const auto size = static_cast<double>(bytes);
  if (bytes < 1 << 20) return fmt::format("{:.1f}KiB", size / 0x1p10);
  return bytes < 1 << 30 ? fmt::format("{:.1f}MiB", size / 0x1p20)
                         : fmt::format("{:.2f}GiB", size / 0x1p30);
}

std::string profile_as_text(const Query& query, const QueryProfile& profile) {
  const auto figures = [&](const Plan& plan) { return figures_text(plan, find(&profile, plan)); };
  std::string text = with_stack_for(query, [&] { return explain(query, figures); });
  const OperatorNames names = name_operators(profile);
  text += '\n';
  for (size_t number = 1; const PipelineProfile& pipeline : profile.pipelines) {
    text += fmt::format(
        "Pipeline {}: {}\n  | morsels: {}, workers: {}, elapsed: {}, {} engine on {}\n", number++,
        fmt::join(stages_of(pipeline, names), " -> "), pipeline.morsels, pipeline.workers,
        duration_text(pipeline.elapsed.count()), engine_of(pipeline), pipeline.device);
    text += tiers_text(pipeline);
  }
  return text + fmt::format("Elapsed: {}\n", duration_text(profile.elapsed.count()));
}

std::string profile_as_json(const Query& query, const QueryProfile* profile) {
  // Indentation grows with the square of a plan's depth.
  const bool indents = query.root->height() <= 100;
  return with_stack_for(query, [&] { return profile_as_tree(query, profile).to_string(indents); });
}

}  // namespace swathe
