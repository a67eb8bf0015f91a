// The folds whose results are lists.
//
// Elements are only logged as they come, each with its group. One counting sort at the end makes
// the lists, so no group ever has memory of its own to grow.
#include <utility>

#include "base/simd.h"
#include "exec/aggregate/accumulator.h"
#include "exec/spill/allowance.h"
#include "kernel/sketch.h"
#include "vector/concatenate.h"
#include "vector/mask.h"
#include "vector/nested.h"
#include "vector/prefetch.h"
#include "vector/reshape.h"
#include "vector/stretches.h"

namespace swathe {
namespace {

template <class T>
void scatter_slots(const T* __restrict from, Rows places, T* __restrict to) {
  for_each_stretch(places.size(), [=](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) to[places[i]] = from[i];
  });
}

/// Moves each row to its place, which no other has. Unlike a gather, it reads in order.
Vector scatter(const Vector& vector, Rows places) {
  if (vector.is_constant()) return vector;
  Vector result;
  if (vector.physical() == Physical::kStruct) {
    std::vector<Vector> fields;
    for (const Vector& field : vector.children()) fields.push_back(scatter(field, places));
    result = Vector::structure(vector.size(), std::move(fields));
  } else {
    result = vector.allocate_like(vector.size());
    dispatch_width(vector.slot_physical(), [&]<class T>() {
      scatter_slots(vector.data<T>(), places, result.mutable_data<T>());
    });
  }
  if (vector.validity()) {
    const Array<uint8_t> valid(vector.size());
    scatter_slots(vector.validity(), places, valid.data());
    result.set_validity(valid.memory());
  }
  return result;
}

/// Each group's elements, in their order. Spoils `groups`, which has one for each element.
Vector lists_by_group(const Vector& elements, std::span<uint32_t> groups, uint32_t group_count) {
  const Array<ListEntry> entries(group_count, {});
  ListEntry* lists = entries.data();
  const auto for_each_part = [&](auto work) {
    for_each_stretch(groups.size(),
                     [&](size_t begin, size_t end) { work(groups.subspan(begin, end - begin)); });
  };
  bool in_order = true;
  for_each_part([&](std::span<uint32_t> part) {
    const bool is_sorted = std::ranges::is_sorted(part);
    in_order &= is_sorted && (part.data() == groups.data() || part.data()[-1] <= part[0]);
    if (!is_sorted) {
      for (const uint32_t group : part) ++lists[group].size;
      return;
    }
    for (size_t begin = 0, end = 0; begin < part.size(); begin = end) {
      while (end < part.size() && part[end] == part[begin]) ++end;
      lists[part[begin]].size += end - begin;
    }
  });
  const Selection next(group_count);
  for (uint32_t group = 0, end = 0; group < group_count; end += lists[group++].size) {
    next[group] = lists[group].offset = end;
  }
  if (in_order) return Vector::list(entries, elements);
  for_each_part([places = next.data()](std::span<uint32_t> part) {
    for (uint32_t& group : part) group = places[group]++;
  });
  return Vector::list(entries, scatter(elements, groups));
}

/// Whether each list has just the element at its own position, as those of rows do.
bool are_lists_of_one(const Vector& lists) {
  return elements_of(lists).size() == lists.size() && vectorized([entries = entries_of(lists)] {
           uint32_t differences = 0;
           for (uint32_t i = 0, size = entries.size(); i < size; ++i)
             differences |= (entries[i].offset ^ i) | (entries[i].size ^ 1);
           return differences == 0;
         });
}

class ListAccumulator final : public Accumulator {
  uint64_t bytes() const override {
    return part_bytes_ + bytes_of(groups_) + group_count_ * sizeof(ListEntry);
  }
  uint64_t collected() const override { return count_; }

  void update(const Vector& input, const uint32_t* groups, uint32_t group_count) override {
    const bool one_each = !input.validity() && are_lists_of_one(input);
    const Vector lists = one_each ? input : compact_lists(input);
    const uint32_t before = count_;
    count_ = checked_row_count(uint64_t{count_} + elements_of(lists).size());
    if (count_ > before || parts_.empty()) {
      parts_.push_back(own_strings(elements_of(lists)));
      part_bytes_ += held_bytes({count_ - before, {parts_.back()}});
    }
    group_count_ = group_count;
    if (group_count == 1) return;
    groups_.resize(before, 0);
    groups_.resize(count_);
    uint32_t* to = groups_.data() + before;
    if (one_each) {
      std::copy_n(groups, input.size(), to);
      return;
    }
    for (const auto [offset, size] : entries_of(lists)) {
      // Most lists have one element or none. The array's padding takes a write past its end.
      to[offset] = *groups;
      if (size > 1) std::fill_n(to + offset, size, *groups);
      ++groups;
    }
  }

  Vector results(const uint8_t* /*seen*/) override {
    const Vector elements = concatenate(std::exchange(parts_, {}));
    if (group_count_ == 1) return Vector::list({1, {0, count_}}, elements);
    return lists_by_group(elements, groups_, group_count_);
  }

  std::vector<Vector> parts_;
  uint64_t part_bytes_ = 0;
  Array<uint32_t> groups_{0};  ///< Of each element, once there are several.
  uint32_t count_ = 0;
  uint32_t group_count_ = 0;
};

/// A group's first marks are logged. Only a group with many gets registers of its own.
class SketchAccumulator final : public Accumulator {
  static constexpr uint32_t kMostLogged = 256;

  uint64_t bytes() const override { return bytes_of(states_, registers_, marks_, groups_); }

  void update(const Vector& input, const uint32_t* groups, uint32_t group_count) override {
    states_.resize(group_count, 0);
    const Vector elements = with_width(flatten(elements_of(input)), Physical::kInt32);
    const int32_t* marks = elements.data<int32_t>();
    const uint8_t* valid = input.validity();
    const uint32_t* states = states_.data();
    const std::span<const ListEntry> lists = entries_of(input);
    uint8_t* registers = registers_.data();
    const auto update = [&](uint32_t state, int32_t mark) {
      Sketch::update(registers + first_register(state), mark);
    };
    if (registers_.size() == size_t{group_count} * Sketch::kRegisters && !valid &&
        are_lists_of_one(input)) {
      if (group_count == 1) {
        for (const int32_t mark : std::span(marks, lists.size())) Sketch::update(registers, mark);
      } else {
        const auto register_of = [&](size_t row) {
          return registers + first_register(states[groups[row]]) + Sketch::register_of(marks[row]);
        };
        for_each_access(lists.size(), registers_.size(), register_of,
                        [&](size_t row) { update(states[groups[row]], marks[row]); });
      }
      return;
    }
    for (uint32_t row = 0; row < lists.size(); ++row) {
      if (valid && !valid[row]) continue;
      const auto [offset, size] = lists[row];
      if (const uint32_t state = states[groups[row]]; size == 1 && state > kMostLogged) {
        update(state, marks[offset]);
      } else {
        add_marks(groups[row], {marks + offset, size});
        registers = registers_.data();
      }
    }
  }

  [[gnu::noinline]] void add_marks(uint32_t group, std::span<const int32_t> marks) {
    uint32_t& state = states_[group];
    if (state + marks.size() <= kMostLogged) {
      state += marks.size();
      for (const int32_t mark : marks) log(group, mark);
      return;
    }
    if (state <= kMostLogged) {
      state = kMostLogged + 1 + registers_.size() / Sketch::kRegisters;
      registers_.resize(registers_.size() + Sketch::kRegisters, 0);
    }
    uint8_t* registers = registers_of(state);
    for (const int32_t mark : marks) Sketch::update(registers, mark);
  }

  Vector results(const uint8_t* /*seen*/) override {
    uint32_t logged = 0;
    for_each_stretch(checked_row_count(marks_.size()), [&](uint32_t begin, uint32_t end) {
      for (uint32_t i = begin; i < end; ++i) {
        if (const uint32_t state = states_[groups_[i]]; state > kMostLogged) {
          Sketch::update(registers_of(state), marks_[i]);
        } else {
          marks_[logged] = marks_[i], groups_[logged++] = groups_[i];
        }
      }
    });
    marks_.resize(logged);
    const Vector lists =
        lists_by_group(Vector::view(marks_), {groups_.data(), logged}, states_.size());
    return registers_.empty() ? lists : with_registers(lists);
  }

  /// Fills in the lists of the groups that have registers.
  Vector with_registers(const Vector& lists) const {
    const Array<ListEntry> entries(lists.size());
    std::ranges::copy(entries_of(lists), entries.data());
    uint32_t end = elements_of(lists).size();
    uint64_t count = end + registers_.size();
    for_each_stretch(registers_.size(), [&](size_t from, size_t until) {
      count -= vectorized([some = std::span(registers_.data() + from, until - from)] {
        uint32_t unused = 0;
        for (const uint8_t rank : some) unused += rank == 0;
        return unused;
      });
    });
    const Array<int32_t> marks(checked_row_count(count));
    const Array<uint32_t> all_marks(Sketch::kRegisters);
    const Array<uint8_t> is_used(Sketch::kRegisters);
    int32_t* to = marks.data();
    copy_in_stretches(elements_of(lists).data<int32_t>(), end, to);
    for (uint32_t group = 0; group < states_.size(); ++group) {
      if (states_[group] <= kMostLogged) continue;
      check_cancellation();
      const uint8_t* registers = registers_of(states_[group]);
      vectorized([registers, all = all_marks.data(), used = is_used.data()] {
        for (uint32_t i = 0; i < Sketch::kRegisters; ++i) {
          all[i] = Sketch::mark(i, registers[i]);
          used[i] = registers[i] != 0;
        }
      });
      const Selection own = keep_set(all_marks, is_used);
      std::ranges::copy(own, to + end);
      entries[group] = {end, static_cast<uint32_t>(own.size())};
      end += own.size();
    }
    return Vector::list(entries, Vector::view(marks));
  }

  void log(uint32_t group, int32_t mark) {
    const size_t end = marks_.size();
    marks_.resize(end + 1);
    groups_.resize(end + 1);
    marks_[end] = mark;
    groups_[end] = group;
  }

  static size_t first_register(uint32_t state) {
    return size_t{state - kMostLogged - 1} * Sketch::kRegisters;
  }
  uint8_t* registers_of(uint32_t state) const { return &registers_[first_register(state)]; }

  /// The number of a group's logged marks, or above kMostLogged, which registers it has.
  Array<uint32_t> states_;
  Array<uint8_t> registers_;
  Array<int32_t> marks_{0};
  Array<uint32_t> groups_;
};

}  // namespace

std::unique_ptr<Accumulator> make_list_accumulator() { return std::make_unique<ListAccumulator>(); }

std::unique_ptr<Accumulator> make_sketch_accumulator() {
  return std::make_unique<SketchAccumulator>();
}

}  // namespace swathe
