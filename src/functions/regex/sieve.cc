#include "functions/regex/sieve.h"

#include <bitset>
#include <unordered_map>

#include "functions/unicode.h"

namespace swathe {
namespace {

using Step = RegexProgram::Step;

constexpr size_t kMostPlaces = 256, kMostStates = 256;
/// The first character of three bytes. The table tells apart only those before it.
constexpr int32_t kFirstLong = 0x800;

/// The places that a search may have come to. Most steps are one place, but a literal has one for
/// each of its characters, and a run for each count that it must tell apart.
using Places = std::bitset<kMostPlaces>;

bool is_supported(const Step& step) {
  if (step.kind == Step::kAnchor) return step.node->anchor <= RegexNode::kTextEnd;
  return step.kind != Step::kLook && step.kind != Step::kBackReference;
}

size_t count_places(const Step& step) {
  if (step.kind == Step::kLiteral) return count_characters(bytes_of(step.literal));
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
    for (size_t block = 0; block < is_uniform_.size(); ++block) {
      const Places* const first = &takers_[64 * block];
      is_uniform_[block] = std::count(first, first + 64, *first) == 64;
    }
    Places start;
    reach(0, kAtStart, start);
    states_ = {{start}, {}, {}};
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

  struct State {
    Places places;
    /// Only for a state within a character: where each second byte leads.
    std::vector<size_t> by_second_byte;

    bool operator==(const State&) const = default;
  };

  void add_place(const Step& step, uint32_t count) {
    if (step.kind == Step::kLiteral) {
      std::string_view rest = step.literal;
      rest.remove_prefix(skip_characters(bytes_of(rest), count));
      const int32_t code = take_code_point(rest);
      let_take({code, code});
    } else if (step.kind == Step::kRun && count < step.max) {
      for (const CharSet::Run& run : program_.sets[step.set].characters->runs()) let_take(run);
    }
    places_.push_back({&step, count});
  }

  /// For the place that is being added.
  void let_take(CharSet::Run run) {
    for (int32_t code = run.first; code <= std::min(run.last, kFirstLong); ++code)
      takers_[code].set(places_.size());
    tells_long_apart_ |=
        run.last >= kFirstLong && (run.first > kFirstLong || run.last < kLastCodePoint);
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
    return after_[takers] = has_matched(reached) ? kMatched : number_of({reached});
  }

  size_t number_of(const State& state) {
    const auto known = std::find(states_.begin() + kUndecided + 1, states_.end(), state);
    if (known != states_.end()) return known - states_.begin();
    states_.push_back(state);
    sieve_.verdicts_.push_back(state.by_second_byte.empty() ? verdict_for(state.places, 0)
                                                            : kMayHaveMatch);
    return states_.size() - 1;
  }

  /// Where it decides, the first byte of a character stands for all of it, and the rest are
  /// skipped.
  size_t move(size_t state, uint8_t byte) {
    if (byte == 0) return 0;
    const bool continues = is_continuation(static_cast<char>(byte));
    if (const std::vector<size_t>& next = states_[state].by_second_byte; !next.empty())
      return continues ? next[byte % 64] : kUndecided;
    const Places places = states_[state].places;
    if (state == kMatched || has_matched(places)) return kMatched;
    if (state == kUndecided || continues) return state;
    if (byte < 0x80) return state_after(places & takers_[byte]);
    if (byte >= 0xe0)
      return tells_long_apart_ ? kUndecided : state_after(places & takers_[kFirstLong]);
    const size_t block = byte % 32;
    std::vector<size_t> next(is_uniform_[block] ? 1 : 64);
    for (size_t i = 0; i < next.size(); ++i)
      next[i] = state_after(places & takers_[64 * block + i]);
    const bool decides = std::ranges::count(next, next[0]) == std::ssize(next);
    return decides ? next[0] : number_of({.by_second_byte = std::move(next)});
  }

  void add_moves(size_t state) {
    for (size_t byte = 0; byte < 256; ++byte) sieve_.moves_.push_back(256 * move(state, byte));
  }

  const RegexProgram& program_;
  RegexSieve& sieve_;
  std::vector<Place> places_;
  std::vector<size_t> firsts_;  ///< The first place of each step.
  /// The places that take each character. kFirstLong stands for all from there on.
  std::vector<Places> takers_ = std::vector<Places>(kFirstLong + 1);
  /// For the characters that share each first byte, whether they all have the same takers.
  std::array<bool, kFirstLong / 64> is_uniform_{};
  bool tells_long_apart_ = false;
  std::vector<State> states_;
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
