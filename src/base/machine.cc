#include "base/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>

namespace swathe {
namespace {

/// Zero if the file is missing or sets no limit, which version 2 spells "max" and version 1 "-1".
uint64_t read_limit(std::istream&& file) {
  int64_t number = 0;
  file >> number;
  return std::max<int64_t>(number, 0);
}

void limit_cores(Resources& limits, uint64_t quota, uint64_t period) {
  if (quota == 0 || period == 0) return;
  limits.cores = std::min<uint64_t>(limits.cores, (quota + period - 1) / period);
}

/// A folder holds the files of one version only, so both can be tried.
void apply_cgroup(const std::string& folder, Resources& limits) {
  const auto read = [&](const char* name) { return read_limit(std::ifstream(folder + name)); };
  for (const uint64_t bytes : {read("/memory.max"), read("/memory.limit_in_bytes")}) {
    if (bytes > 0) limits.memory = std::min(limits.memory, bytes);
  }
  limit_cores(limits, read("/cpu.cfs_quota_us"), read("/cpu.cfs_period_us"));
  uint64_t quota = 0, period = 0;
  std::ifstream(folder + "/cpu.max") >> quota >> period;
  limit_cores(limits, quota, period);
}

uint32_t cores_in_affinity_mask() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
  return std::max(1u, std::thread::hardware_concurrency());
}

}  // namespace

Resources cgroup_limits(const std::string& root) {
  Resources limits;
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id, controllers, path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, path)) {
    const bool relevant = controllers.empty() || controllers.find("cpu") != std::string::npos ||
                          controllers.find("memory") != std::string::npos;
    if (!relevant) continue;
    // A container often has its own cgroup mounted as the root, where the walk ends.
    const std::string mount = root + "/sys/fs/cgroup/" + controllers;
    for (size_t end = path.size(); end != std::string::npos; end = path.rfind('/')) {
      path.resize(end);
      apply_cgroup(mount + path, limits);
    }
  }
  return limits;
}

Resources available_resources() {
  const Resources limits = cgroup_limits("");
  const uint64_t installed = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return {std::min(limits.cores, cores_in_affinity_mask()), std::min(limits.memory, installed)};
}

}  // namespace swathe
