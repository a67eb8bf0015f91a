// The bitcode of kernel/exports.cc, which the build embeds.
#pragma once

#include <string_view>

namespace swathe::jit {

enum class Target : bool { kHost, kNvptx };

std::string_view kernel_bitcode(Target target);

}  // namespace swathe::jit
