// Times CASE WHEN pick < n THEN <branch> END under each strategy that is safe for the branch, and
// under the automatic choice, as the share of rows that take it varies. Then times the statistics.
#include <chrono>
#include <random>

#include "expr/evaluator.h"

namespace swathe {
namespace {

constexpr uint32_t kBatchRows = 4096, kBatches = 16, kRounds = 40;

const Column kPick{0, TypeId::kInteger}, kA{1, TypeId::kBigInt}, kB{2, TypeId::kBigInt},
    kX{3, TypeId::kDouble}, kText{4, TypeId::kText};
constexpr ColumnId kLayout[] = {0, 1, 2, 3, 4};

/// `b` is 0 only where `pick` is 999, which no guard lets through.
std::vector<Batch> make_batches() {
  std::mt19937 random(1);
  std::vector<Batch> batches;
  while (batches.size() < kBatches) {
    std::vector<Value> pick, a, b, x, text;
    for (uint32_t i = 0; i < kBatchRows; ++i) {
      pick.push_back(Value::integer(kPick.type, i == 0 ? 999 : random() % 1000));
      a.push_back(Value::bigint(random() % 1'000'000));
      b.push_back(Value::bigint(pick.back().as_integer() == 999 ? 0 : 1 + random() % 1000));
      x.push_back(Value::floating(kX.type, 1 + random() % 1000));
      text.push_back(Value::text(fmt::format("order {} of {} items", random(), random())));
    }
    batches.push_back({kBatchRows,
                       {Vector::from_values(kPick.type, pick), Vector::from_values(kA.type, a),
                        Vector::from_values(kB.type, b), Vector::from_values(kX.type, x),
                        Vector::from_values(kText.type, text)}});
  }
  return batches;
}

template <class... Args>
ExprPtr call(std::string_view name, Args... args) {
  return make_call(name, {args...});
}

ExprPtr number(int64_t x) { return make_constant(Value::integer(TypeId::kInteger, x)); }

struct Workload {
  std::string_view name;
  ExprPtr branch;
  Strategy cheapest_safe;  ///< On this data.
};

std::vector<Workload> workloads() {
  const ExprPtr a = make_column(kA), b = make_column(kB), zero = number(0);
  return {
      {"a < b", call("lt", a, b), Strategy::kEager},
      {"(a + b) * (a - 7)", call("multiply", call("plus", a, b), call("minus", a, number(7))),
       Strategy::kEager},
      {"a / b", call("divide", a, b), Strategy::kMask},
      {"ln(x)", call("ln", make_column(kX)), Strategy::kMask},
      {"text LIKE '%77%'", call("like", make_column(kText), make_constant(Value::text("%77%"))),
       Strategy::kEager},
      {"coalesce(a, 0) / coalesce(b, 0)",
       call("divide", make_coalesce({a, zero}), make_coalesce({b, zero})), Strategy::kScatter},
  };
}

ExprPtr guarded(const ExprPtr& branch, int per_thousand) {
  return make_case(
      {call("lt", make_column(kPick), number(per_thousand)), branch, make_constant(Value())});
}

Evaluator evaluator_for(const ExprPtr& expr, std::optional<Strategy> strategy,
                        Profiling profiling = Profiling::kOff) {
  return Evaluator(std::make_shared<ExprProgram>(std::vector{expr}, kLayout, strategy, profiling));
}

/// The best nanoseconds per row of each. They take turns, so that noise falls on all alike.
std::vector<double> race(std::vector<Evaluator>& evaluators, const std::vector<Batch>& batches) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> best(evaluators.size(), 1e9);
  for (uint32_t round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < evaluators.size(); ++i) {
      const Clock::time_point start = Clock::now();
      for (const Batch& batch : batches) evaluators[i].evaluate(batch);
      const std::chrono::duration<double, std::nano> time = Clock::now() - start;
      best[i] = std::min(best[i], time.count() / (kBatches * kBatchRows));
    }
  }
  return best;
}

void compare_strategies(const Workload& workload, const std::vector<Batch>& batches) {
  for (const int per_thousand : {10, 50, 100, 250, 500, 750, 900, 990}) {
    const ExprPtr expr = guarded(workload.branch, per_thousand);
    std::vector<Evaluator> evaluators;
    evaluators.push_back(evaluator_for(expr, std::nullopt));
    for (const Strategy strategy : {Strategy::kEager, Strategy::kMask, Strategy::kScatter}) {
      if (strategy >= workload.cheapest_safe) evaluators.push_back(evaluator_for(expr, strategy));
    }
    const std::vector<double> times = race(evaluators, batches);
    std::string forced(8 * static_cast<size_t>(workload.cheapest_safe), ' ');
    for (size_t i = 1; i < times.size(); ++i) forced += fmt::format("{:8.3f}", times[i]);
    fmt::print("{:32}{:5}%{}{:8.3f}{:8.2f}\n", workload.name, per_thousand / 10, forced, times[0],
               times[0] / *std::min_element(times.begin() + 1, times.end()));
  }
}

void compare_statistics(const Workload& workload, const std::vector<Batch>& batches) {
  std::vector<Evaluator> evaluators;
  for (const Profiling profiling : {Profiling::kOff, Profiling::kOn}) {
    evaluators.push_back(evaluator_for(guarded(workload.branch, 500), std::nullopt, profiling));
  }
  const std::vector<double> times = race(evaluators, batches);
  fmt::print("{:38}{:8.3f}{:8.3f}{:8.2f}\n", workload.name, times[0], times[1],
             times[1] / times[0]);
}

}  // namespace
}  // namespace swathe

int main() {
  using namespace swathe;
  const std::vector<Batch> batches = make_batches();
  fmt::print("{:32}{:>6}{:>8}{:>8}{:>8}{:>8}{:>8}\n", "ns per row", "taken", "eager", "mask",
             "scatter", "auto", "/ best");
  for (const Workload& workload : workloads()) compare_strategies(workload, batches);
  fmt::print("\n{:38}{:>8}{:>8}{:>8}\n", "statistics, at 50%", "off", "on", "ratio");
  for (const Workload& workload : workloads()) compare_statistics(workload, batches);
}
