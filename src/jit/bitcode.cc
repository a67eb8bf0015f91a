#include "jit/bitcode.h"

#define SWATHE_EMBED(target)                                                     \
  asm(".pushsection .rodata\n.balign 16\n"                                       \
      "swathe_" #target "_begin: .incbin \"" SWATHE_BITCODE_DIR "/" #target      \
      ".bc\"\n"                                                                  \
      "swathe_" #target "_end: .popsection");                                    \
  extern "C" [[gnu::visibility("hidden")]] const char swathe_##target##_begin[], \
      swathe_##target##_end[];

SWATHE_EMBED(host)
SWATHE_EMBED(nvptx)

namespace swathe::jit {

std::string_view kernel_bitcode(Target target) {
  return target == Target::kHost ? std::string_view(swathe_host_begin, swathe_host_end)
                                 : std::string_view(swathe_nvptx_begin, swathe_nvptx_end);
}

}  // namespace swathe::jit
