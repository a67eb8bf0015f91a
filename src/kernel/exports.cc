// The kernels that generated code can call. Clang compiles this file to bitcode, once for the host
// and once for the GPU; it is in no library.
//
// Every export takes its inputs and then its output by reference, and returns a Fault. So there is
// one calling convention on all targets, and the bitcode itself says how wide each value is.
#include "kernel/comparison.h"
#include "kernel/conversion.h"
#include "kernel/date_field.h"
#include "kernel/datetime.h"
#include "kernel/fold.h"
#include "kernel/hash.h"
#include "kernel/join_table.h"
#include "kernel/like.h"
#include "kernel/mathematics.h"
#include "kernel/text_search.h"

namespace swathe {
namespace {

template <class Op, class... Arguments>
SWATHE_KERNEL Fault call(Arguments&... arguments) {
  if constexpr (__is_same(decltype(Op::apply(arguments...)), void)) {
    Op::apply(arguments...);
    return Fault::kNone;
  } else {
    return Op::apply(arguments...);
  }
}

struct Widen {
  SWATHE_KERNEL static void apply(auto x, auto& out) { out = x; }
};

struct Hash {
  SWATHE_KERNEL static void apply(const auto& x, uint64_t& out) { out = hash_value(x); }
};

struct FirstInChain {
  SWATHE_KERNEL static void apply(const TaggedTable& table, uint64_t hash, uint32_t& row) {
    row = table.find_chain(hash);
  }
};

struct NextInChain {
  SWATHE_KERNEL static void apply(const TaggedTable& table, uint32_t row, uint32_t& next) {
    next = table.next[row];
  }
};

/// The output is the state.
template <class Fold>
struct Update {
  SWATHE_KERNEL static void apply(const auto& x, auto& state) { Fold::update(state, x); }
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SWATHE_EXPORT1(name, Op, Out, A) \
  extern "C" Fault name(const A& a, Out& out) { return call<Op>(a, out); }
#define SWATHE_EXPORT2(name, Op, Out, A, B) \
  extern "C" Fault name(const A& a, const B& b, Out& out) { return call<Op>(a, b, out); }
#define SWATHE_EXPORT3(name, Op, Out, A, B, C)                          \
  extern "C" Fault name(const A& a, const B& b, const C& c, Out& out) { \
    return call<Op>(a, b, c, out);                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define SWATHE_EXPORT_KEY(suffix, T)                   \
  SWATHE_EXPORT2(eq_##suffix, Equal, bool, T, T)       \
  SWATHE_EXPORT2(ne_##suffix, NotEqual, bool, T, T)    \
  SWATHE_EXPORT2(lt_##suffix, Less, bool, T, T)        \
  SWATHE_EXPORT2(le_##suffix, LessOrEqual, bool, T, T) \
  SWATHE_EXPORT1(hash_##suffix, Hash, uint64_t, T)     \
  SWATHE_EXPORT1(min_##suffix, Update<MinFold>, T, T)  \
  SWATHE_EXPORT1(max_##suffix, Update<MaxFold>, T, T)

#define SWATHE_EXPORT_NUMBER(suffix, T, Sum)           \
  SWATHE_EXPORT_KEY(suffix, T)                         \
  SWATHE_EXPORT2(plus_##suffix, Plus, T, T, T)         \
  SWATHE_EXPORT2(minus_##suffix, Minus, T, T, T)       \
  SWATHE_EXPORT2(multiply_##suffix, Multiply, T, T, T) \
  SWATHE_EXPORT2(divide_##suffix, Divide, T, T, T)     \
  SWATHE_EXPORT1(sum_##suffix, Update<SumFold>, Sum, T)

SWATHE_EXPORT_NUMBER(i32, int32_t, int64_t)
SWATHE_EXPORT_NUMBER(i64, int64_t, Int128)
SWATHE_EXPORT_NUMBER(i128, Int128, Int128)
SWATHE_EXPORT_NUMBER(f64, double, double)
SWATHE_EXPORT_KEY(text, String)

SWATHE_EXPORT1(widen_i8, Widen, int32_t, int8_t)
SWATHE_EXPORT1(widen_i16, Widen, int32_t, int16_t)
SWATHE_EXPORT1(widen_i32, Widen, int64_t, int32_t)
SWATHE_EXPORT1(widen_i64, Widen, Int128, int64_t)
SWATHE_EXPORT2(ratio_i128, Ratio, double, Int128, Int128)
SWATHE_EXPORT1(sqrt_f64, Sqrt, double, double)
SWATHE_EXPORT1(ln_f64, Ln, double, double)
SWATHE_EXPORT2(mod_f64, Modulo, double, double, double)
SWATHE_EXPORT1(year_i16, Extract<DateField::kYear>, int16_t, int16_t)
SWATHE_EXPORT1(year_i32, Extract<DateField::kYear>, int32_t, int32_t)
SWATHE_EXPORT3(plus_timestamp, TimestampPlusInterval, int64_t, int64_t, Interval, int64_t)
SWATHE_EXPORT3(date_trunc_timestamp, DateTrunc, int64_t, int64_t, int8_t, int64_t)
SWATHE_EXPORT1(length_text, Length, int32_t, String)
SWATHE_EXPORT3(substring_text, Substring, String, String, int64_t, int64_t)
SWATHE_EXPORT2(like_text, Like, bool, String, String)
SWATHE_EXPORT2(first_in_chain, FirstInChain, uint32_t, TaggedTable, uint64_t)
SWATHE_EXPORT2(next_in_chain, NextInChain, uint32_t, TaggedTable, uint32_t)

}  // namespace swathe
