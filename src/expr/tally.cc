#include "expr/tally.h"

#include <map>

namespace swathe {
namespace {

/// Compares the two clocks over all the time since the first call.
double nanoseconds_per_tick() {
  using Clock = std::chrono::steady_clock;
  static const Clock::time_point start = Clock::now();
  static const uint64_t start_ticks = read_ticks();
  const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
  return elapsed.count() / static_cast<double>(std::max<uint64_t>(read_ticks() - start_ticks, 1));
}

std::string name_of(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::kConstant:
      return fmt::format("{}:{}", format_value(expr.value), expr.type.to_string());
    case ExprKind::kCall: return expr.function->signature().name;
    case ExprKind::kAnd: return "AND";
    case ExprKind::kOr: return "OR";
    case ExprKind::kCase: return expr.name.empty() ? "CASE" : expr.name;
    case ExprKind::kCoalesce: return "COALESCE";
    case ExprKind::kLet: return expr.name.empty() ? "LET" : expr.name;
    case ExprKind::kTry: return "TRY";
    case ExprKind::kRaise: return "RAISE";
    default: return to_string(expr);
  }
}

class Outliner {
 public:
  Outliner(const Code& code, const Tally& tally)
      : code_(code), tally_(tally), numbers_(code.terms.size()) {
    for (size_t i = 0; i < code.branches.size(); ++i) {
      const LazyOperand& branch = code.branches[i];
      branches_[{branch.term, branch.operand}] = {code.nodes[branch.node].traits.failure,
                                                  tally.branches[i]};
    }
  }

  ExprProfile outline(TermId id) {
    const Term& term = code_.terms[id];
    if (term.alias) return outline(*term.alias);
    const Type type = term.expr ? term.expr->type : TypeId::kBoolean;
    if (numbers_[id] != 0) {
      return {.name = spell_out(id, 3), .type = type, .number = numbers_[id], .repeat = true};
    }
    const Tally::Counts& counts = tally_.terms[id];
    ExprProfile profile{.name = term.expr ? name_of(*term.expr) : "AND",
                        .type = type,
                        .number = numbers_[id] = ++last_number_,
                        .nanoseconds = static_cast<uint64_t>(counts.ticks * tick_),
                        .rows = counts.rows,
                        .batches = counts.batches};
    for (uint32_t i = 0; i < term.operands.size(); ++i) {
      ExprProfile& operand = profile.operands.emplace_back(outline(term.operands[i]));
      if (const auto branch = branches_.find({id, i}); branch != branches_.end()) {
        operand.branch = branch->second;
      }
    }
    return profile;
  }

 private:
  std::string spell_out(TermId id, int levels) const {
    const Term& term = code_.terms[id];
    if (term.alias) return spell_out(*term.alias, levels);
    std::string text = name_of(*term.expr);
    if (term.operands.empty()) return text;
    if (levels == 0) return text + "(...)";
    for (size_t i = 0; i < term.operands.size(); ++i) {
      text += (i == 0 ? "(" : ", ") + spell_out(term.operands[i], levels - 1);
    }
    return text + ")";
  }

  const Code& code_;
  const Tally& tally_;
  const double tick_ = nanoseconds_per_tick();
  std::map<std::pair<TermId, uint32_t>, BranchProfile> branches_;
  std::vector<uint32_t> numbers_;
  uint32_t last_number_ = 0;
};

}  // namespace

Tally::Tally(const Code& code) : terms(code.terms.size()), branches(code.branches.size()) {
  nanoseconds_per_tick();
}

void Tally::add(const Tally& other) {
  used |= other.used;
  for (size_t i = 0; i < terms.size(); ++i) {
    terms[i].ticks += other.terms[i].ticks;
    terms[i].rows += other.terms[i].rows;
    terms[i].batches += other.terms[i].batches;
  }
  for (size_t i = 0; i < branches.size(); ++i) {
    for (size_t j = 0; j < kStrategyCount; ++j) branches[i][j] += other.branches[i][j];
  }
}

std::vector<ExprProfile> make_profile(const Code& code, const Tally& tally) {
  Outliner outliner(code, tally);
  const std::vector<TermId>& roots = code.terms[Code::kFilter].operands;
  if (roots.size() > 1 && tally.terms[Code::kFilter].batches > 0) {
    return {outliner.outline(Code::kFilter)};
  }
  std::vector<ExprProfile> trees;
  for (const TermId root : roots) trees.push_back(outliner.outline(root));
  return trees;
}

}  // namespace swathe
