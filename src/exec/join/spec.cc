#include "exec/join/spec.h"

#include "exec/join/probe.h"
#include "exec/join/probe_order.h"
#include "plan/mirror.h"

namespace swathe {

JoinSpec::JoinSpec(Join written, std::vector<Column> output)
    : join(std::move(written)), output(std::move(output)), inequalities(find_inequalities(join)) {
  for (const ExprPtr& condition : join.conditions) add_columns_read(*condition, pair_columns);
  if (join.test) add_columns_read(*join.test, pair_columns);
  // One inequality passes about half of all pairs, but two may be the ends of a narrow band.
  if (inequalities.leading.size() > 1 || inequalities.second) return;
  alternatives = find_alternatives(join);
  if (!alternatives.empty()) inequalities = {};
}

void JoinSpec::match_only_nearest(const Inequality& inequality) {
  nearest = true;
  inequalities.leading = {inequality};
  add_columns_read(*inequality.probe, pair_columns);
  add_columns_read(*inequality.build, pair_columns);
}

bool JoinSpec::can_be_turned_around() const {
  const bool stops_at_a_match = join.kind == JoinKind::kSemi || join.kind == JoinKind::kAnti;
  return !nearest && join.kind != JoinKind::kMark && (!stops_at_a_match || join.conditions.empty());
}

bool JoinSpec::suffers_from_crowded_keys() const {
  return (join.kind == JoinKind::kRightSemi || join.kind == JoinKind::kRightAnti) &&
         !join.conditions.empty();
}

JoinSpec JoinSpec::turned_around() const {
  JoinSpec spec(mirror(join), output);
  spec.probe = build;
  spec.build = probe;
  return spec;
}

JoinSpec JoinSpec::with_kind(JoinKind kind) const {
  JoinSpec spec = *this;
  spec.join.kind = kind;
  return spec;
}

bool JoinSpec::visits_build_rows() const {
  return needs_build_rows(join.kind, !join.conditions.empty() || join.test);
}

Footprint JoinSpec::footprint() const {
  // A word, three eighths of a bucket, a hash with its row while the table is filled, and a link.
  constexpr uint32_t kHashEntry = 48;
  // Unsorted and sorted values and row numbers, and the sort's own keys.
  constexpr uint32_t kRangeEntry = 64;
  Footprint footprint{1, kHashEntry};
  if (!inequalities.leading.empty()) footprint.per_row += kRangeEntry;
  for (const Alternative& alternative : alternatives) {
    footprint.per_row += kHashEntry;
    // An entry for each element, if that is most of the row and four bytes wide.
    if (alternative.build[0]->type.is_nested()) footprint.per_byte = 1 + kHashEntry / 4.0;
  }
  return footprint;
}

JoinTable JoinSpec::make_table(std::vector<Batch> rows, bool is_durable,
                               const RunContext& context) const {
  JoinTable::Usage usage{
      .with_rows = visits_build_rows(),
      .probes_ascend = [&] { return seems_ascending(*join.left, *join.keys[0].left); },
      .is_durable = is_durable};
  for (const JoinKey& key : join.keys) usage.nulls_equal.push_back(key.nulls_equal);
  return {std::move(rows), build.key_positions, usage, context};
}

}  // namespace swathe
