// The kernels that generated code can call. Clang compiles this file to bitcode, once for the host
// and once for the GPU; it is in no library.
//
// Every export takes its inputs and then its output by reference, so there is one calling
// convention on all targets.
#include "kernel/fold.h"
#include "kernel/join_table.h"

// Those of the scalar functions, as the build has found them.
#include "kernel_instances.inc"

namespace swathe {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SWATHE_EXPORT_FOLD(name, Fold, T) \
  extern "C" void name(const T& x, T& state) { Fold::update(state, x); }
// NOLINTEND(bugprone-macro-parentheses)

// Named for the fold and the Physical.
#define SWATHE_EXPORT_FOLDS(suffix, T)         \
  SWATHE_EXPORT_FOLD(sum_##suffix, SumFold, T) \
  SWATHE_EXPORT_FOLD(min_##suffix, MinFold, T) \
  SWATHE_EXPORT_FOLD(max_##suffix, MaxFold, T)

SWATHE_EXPORT_FOLDS(i8, int8_t)
SWATHE_EXPORT_FOLDS(i16, int16_t)
SWATHE_EXPORT_FOLDS(i32, int32_t)
SWATHE_EXPORT_FOLDS(i64, int64_t)
SWATHE_EXPORT_FOLDS(i128, Int128)
SWATHE_EXPORT_FOLDS(f64, double)
SWATHE_EXPORT_FOLD(min_f32, MinFold, float)
SWATHE_EXPORT_FOLD(max_f32, MaxFold, float)
SWATHE_EXPORT_FOLD(any_i8, BitOrFold, int8_t)
extern "C" void sum_f32(const float& x, double& state) { SumFold::update(state, x); }

/// Whether `x` is infinite or NaN, or with `or_zero` at 1, zero.
extern "C" bool is_extreme(const double& x, const int8_t& or_zero) {
  // Without its sign and less one, zero wraps around to above the NaNs.
  const auto rank = [&](double y) { return (__builtin_bit_cast(uint64_t, y) << 1) - or_zero; };
  return rank(x) >= rank(__builtin_inf());
}

/// One, and one more for every 16 bytes.
extern "C" int64_t weight_of_text(const String& x) { return 1 + x.size() / 16; }

/// What is computed from `out` stays in the caller's branch.
extern "C" void copy_opaquely(const volatile double& x, double& out) { out = x; }

extern "C" uint32_t find_in_ranked(const RankedWords& table, const int64_t& word) {
  return table.find(word);
}

extern "C" bool is_in_ranked(const RankedWords& table, const int64_t& word) {
  return table.contains(word);
}

extern "C" uint32_t find_in_hashed(const HashedWords& table, const int64_t& word) {
  return table.find(hash_value(word)) - 1;
}

}  // namespace swathe
