#include "io/parquet/snappy_steps.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/parquet/snappy_steps.cc"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace swathe::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void measure_steps(Bytes block, size_t longest, SnappySteps& steps) {
  const hn::ScalableTag<uint8_t> tag;
  const auto all = [tag](uint8_t byte) HWY_ATTR { return hn::Set(tag, byte); };
  std::memset(steps.one + block.size(), 0, SnappySteps::kSlack);
  for (size_t i = 0; i < block.size(); i += hn::Lanes(tag)) {
    const auto tags = hn::LoadU(tag, block.data() + i), kinds = tags & all(3);
    hn::Store(hn::IfThenElse(kinds == all(0), hn::ShiftRight<2>(tags) + all(2), kinds + all(1)),
              tag, steps.one + i);
  }
  // A shuffle reaches 16 bytes, so each later stretch of 16 is tried in turn.
  const auto lanes = hn::Iota(tag, 0) & all(15);
  for (size_t i = 0; i < block.size(); i += hn::Lanes(tag)) {
    const auto first = hn::Load(tag, steps.one + i), place = lanes + first - all(1);
    auto second = hn::Zero(tag);
    for (size_t stretch = 0; stretch < longest + 16; stretch += 16) {
      const auto ahead = hn::LoadU(tag, steps.one + i + 1 + stretch);
      second = hn::IfThenElse((place & all(0xf0)) == all(stretch),
                              hn::TableLookupBytes(ahead, place & all(15)), second);
    }
    hn::Store(first + second, tag, steps.two + i);
  }
}

}  // namespace swathe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace swathe {

HWY_EXPORT(measure_steps);

void SnappySteps::measure(Bytes block, size_t longest) {
  HWY_DYNAMIC_DISPATCH(measure_steps)(block, longest, *this);
}

}  // namespace swathe
#endif
