#include "functions/regex/sieve.h"

#include <bitset>
#include <unordered_map>

namespace swathe {
namespace {

using Step = RegexProgram::Step;
using Set = RegexProgram::Set;

constexpr size_t kMostPlaces = 256, kMostStates = 256;

/// The places that a search may have come to. Most steps are one place, but a literal has one for
/// each of its bytes, and a run for each count that it must tell apart.
using Places = std::bitset<kMostPlaces>;

bool is_supported(const Step& step) {
  if (step.kind == Step::kAnchor) return step.node->anchor <= RegexNode::kTextEnd;
  return step.kind != Step::kLook && step.kind != Step::kBackReference;
}

size_t count_places(const Step& step) {
  if (step.kind == Step::kLiteral) return step.literal.size();
  if (step.kind != Step::kRun) return 1;
  return size_t{step.max == RegexNode::kUnbounded ? step.min : step.max} + 1;
}

}  // namespace

/// The subset construction: each state stands for a set of places.
class RegexSieve::Builder {
 public:
  Builder(const RegexProgram& program, RegexSieve& sieve) : program_(program), sieve_(sieve) {}

  bool build() {
    for (const Step& step : program_.steps) {
      if (!is_supported(step) || places_.size() + count_places(step) > kMostPlaces) return false;
      firsts_.push_back(places_.size());
      for (uint32_t count = 0; count < count_places(step); ++count) add_place(step, count);
    }
    Places start;
    reach(0, kAtStart, start);
    states_ = {start, {}, {}};
    sieve_.verdicts_ = {verdict_for(start, kAtStart), kHasMatch, kMayHaveMatch};
    for (size_t state = 0; state < states_.size(); ++state) {
      if (states_.size() > kMostStates) return false;
      check_cancellation();
      add_moves(state);
    }
    return true;
  }

 private:
  /// Once in one of these states, the search stays there.
  static constexpr size_t kMatched = 1, kUndecided = 2;
  /// Flags for where in the text the search is.
  static constexpr int kAtStart = 1, kAtEnd = 2;

  struct Place {
    const Step* step;
    uint32_t count;
  };

  void add_place(const Step& step, uint32_t count) {
    const size_t place = places_.size();
    places_.push_back({&step, count});
    if (step.kind == Step::kLiteral) {
      const auto byte = static_cast<uint8_t>(step.literal[count]);
      takers_[byte].set(place);
      tells_wide_apart_ |= byte >= 0x80;
    } else if (step.kind == Step::kRun && count < step.max) {
      const Set& set = program_.sets[step.set];
      for (size_t byte = 0; byte < 256; ++byte)
        takers_[byte][place] = set.by_byte[byte] != Set::kNo;
      tells_wide_apart_ |= set.by_byte.back() == Set::kLookUp;
    }
  }

  /// Adds a place, and those that it leads to without taking anything.
  void reach(size_t place, int where, Places& reached) const {
    if (reached[place]) return;
    reached.set(place);
    const auto [step, count] = places_[place];
    const auto go_to = [&](size_t index) { reach(firsts_[index], where, reached); };
    const size_t next = step - program_.steps.data() + 1;
    switch (step->kind) {
      case Step::kLiteral:
      case Step::kMatch: return;
      case Step::kRun: return count >= step->min ? go_to(next) : void();
      case Step::kSplit: return go_to(next), go_to(step->operand);
      case Step::kJump: return go_to(step->operand);
      case Step::kAnchor:
        if (where & (step->node->anchor == RegexNode::kTextStart ? kAtStart : kAtEnd)) go_to(next);
        return;
      default: return go_to(next);
    }
  }

  bool has_matched(const Places& reached) const { return reached[places_.size() - 1]; }

  Sifted verdict_for(const Places& state, int where) const {
    Places reached;
    for (size_t place = 0; place < places_.size(); ++place) {
      if (state[place]) reach(place, where | kAtEnd, reached);
    }
    return has_matched(reached) ? kHasMatch : kHasNoMatch;
  }

  /// The state after the places in `takers` have taken a character. A match may also start there.
  size_t state_after(const Places& takers) {
    if (const auto known = after_.find(takers); known != after_.end()) return known->second;
    Places reached;
    reach(0, 0, reached);
    for (size_t place = 0; place < places_.size(); ++place) {
      const auto [step, count] = places_[place];
      const bool stays = step->kind == Step::kRun && count + 1 == count_places(*step);
      if (takers[place]) reach(place + !stays, 0, reached);
    }
    if (has_matched(reached)) return after_[takers] = kMatched;
    const auto known = std::find(states_.begin() + kUndecided + 1, states_.end(), reached);
    const size_t state = known - states_.begin();
    if (known == states_.end()) {
      states_.push_back(reached);
      sieve_.verdicts_.push_back(verdict_for(reached, 0));
    }
    return after_[takers] = state;
  }

  /// Unless the program tells wide characters apart, the first byte of one stands for all of it.
  size_t move(size_t state, uint8_t byte) {
    if (byte == 0) return 0;
    if (state == kMatched || has_matched(states_[state])) return kMatched;
    if (state == kUndecided || (byte >= 0x80 && tells_wide_apart_)) return kUndecided;
    if (is_continuation(static_cast<char>(byte))) return state;
    return state_after(states_[state] & takers_[byte]);
  }

  void add_moves(size_t state) {
    for (size_t byte = 0; byte < 256; ++byte) sieve_.moves_.push_back(256 * move(state, byte));
  }

  const RegexProgram& program_;
  RegexSieve& sieve_;
  std::vector<Place> places_;
  std::vector<size_t> firsts_;      ///< The first place of each step.
  std::array<Places, 256> takers_;  ///< The places that take each byte.
  bool tells_wide_apart_ = false;
  std::vector<Places> states_;
  std::unordered_map<Places, size_t> after_;
};

std::unique_ptr<RegexSieve> RegexSieve::of(const RegexProgram& program) {
  auto sieve = std::make_unique<RegexSieve>();
  return Builder(program, *sieve).build() ? std::move(sieve) : nullptr;
}

void RegexSieve::sift(std::span<const String> strings, uint8_t* verdicts) const {
  // A search may stop early, which on long text outweighs its branches.
  constexpr size_t kLongestMean = 160, kLanes = 8;
  const TextInput input{strings.data()};
  const std::optional<PackedText> text =
      PackedText::pack({&input, 1}, strings.size(), kLongestMean);
  if (!text || text->holds_zeros()) return;

  const auto* const bytes = reinterpret_cast<const uint8_t*>(text->data());
  const size_t size = text->bytes().size, stretch = size / kLanes + 1;
  // The state before each byte. Those of one round of the lanes lie together.
  const Array<uint16_t> states_before(kLanes * stretch);
  uint16_t* const trail = states_before.data();
  const auto step = [=, moves = moves_.data()](size_t& state, size_t lane, size_t at) {
    trail[at * kLanes + lane] = state;
    state = moves[state + bytes[lane * stretch + at]];
  };
  size_t states[kLanes] = {};
  for (size_t at = 0; at < stretch; ++at) {
    for (size_t lane = 0; lane < kLanes; ++lane) step(states[lane], lane, at);
  }
  for (size_t lane = 0, row = 0; lane < kLanes; ++lane) {
    const size_t begin = lane * stretch;
    if (lane > 0) {
      // The lane began in the wrong state, so it is wrong up to its first zero byte.
      size_t state = states[lane - 1], at = 0;
      for (; at < stretch && bytes[begin + at - 1] != 0; ++at) step(state, lane, at);
      if (at == stretch) states[lane] = state;
    }
    for (; row < strings.size() && text->end(row) < begin + stretch; ++row)
      verdicts[row] = verdicts_[trail[(text->end(row) - begin) * kLanes + lane] / 256];
  }
}

}  // namespace swathe
