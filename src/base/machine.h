// How much of the machine this process may use. A container sees all of the host's cores and
// memory, so the cgroup (version 1 or 2) and the affinity mask have the last word.
#pragma once

#include <cstdint>
#include <string>

namespace swathe {

struct Resources {
  uint32_t cores = UINT32_MAX;
  uint64_t memory = UINT64_MAX;
};

Resources available_resources();

/// The tightest limits on the process's cgroups and their ancestors. `root` goes before the paths
/// under /proc and /sys.
Resources cgroup_limits(const std::string& root);

}  // namespace swathe
