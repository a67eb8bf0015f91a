#include "base/simd.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

namespace swathe {
namespace {

SimdLevel choose_level() {
  const char* variable = std::getenv("SWATHE_SIMD");
  const std::string_view cap = variable ? variable : "";
  if (cap == "avx2") hwy::DisableTargets(HWY_AVX3 | HWY_AVX3_DL);
  if (cap == "baseline") hwy::DisableTargets(HWY_AVX3 | HWY_AVX3_DL | HWY_AVX2);
  const int64_t targets = hwy::SupportedTargets();
  // That call may have set Highway's own choice from the targets before the cap.
  hwy::GetChosenTarget().Update(targets);
  if (targets & HWY_AVX3) return SimdLevel::kAvx512;
  return targets & HWY_AVX2 ? SimdLevel::kAvx2 : SimdLevel::kBaseline;
}

}  // namespace

SimdLevel simd_level() {
  static const SimdLevel level = choose_level();
  return level;
}

}  // namespace swathe
