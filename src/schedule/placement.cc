#include "schedule/placement.h"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <new>
#include <string>

namespace swathe {
namespace {

/// Loading the topology takes milliseconds, which most machines can save.
bool may_have_several_nodes() {
  if (std::getenv("HWLOC_SYNTHETIC") || std::getenv("HWLOC_XMLFILE")) return true;
  std::string online;
  std::ifstream("/sys/devices/system/node/online") >> online;
  return online.find_first_of(",-") != std::string::npos;
}

std::shared_ptr<hwloc_topology> load_topology() {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) return nullptr;
  std::shared_ptr<hwloc_topology> topology(raw, hwloc_topology_destroy);
  hwloc_topology_set_all_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(raw, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
  // Without groups to hang from, every node would seem to be local to every processor.
  hwloc_topology_set_type_filter(raw, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
  hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  return hwloc_topology_load(raw) == 0 ? topology : nullptr;
}

std::shared_ptr<hwloc_bitmap_s> copy_of(hwloc_const_bitmap_t bitmap) {
  hwloc_bitmap_t copy = hwloc_bitmap_dup(bitmap);
  if (!copy) throw std::bad_alloc();
  return {copy, hwloc_bitmap_free};
}

/// The first hardware thread of every core, then the second of every core, and so on.
std::vector<unsigned> cores_first(hwloc_topology_t topology, hwloc_const_bitmap_t processors) {
  std::vector<std::pair<unsigned, unsigned>> ranked;
  hwloc_obj_t unit = nullptr;
  hwloc_obj_t last_core = nullptr;
  while (
      (unit = hwloc_get_next_obj_inside_cpuset_by_type(topology, processors, HWLOC_OBJ_PU, unit))) {
    const bool shares_core = unit->parent == last_core && last_core->type == HWLOC_OBJ_CORE;
    ranked.emplace_back(shares_core ? ranked.back().first + 1 : 0, unit->os_index);
    last_core = unit->parent;
  }
  std::ranges::sort(ranked);
  std::vector<unsigned> order;
  for (const auto& [rank, processor] : ranked) order.push_back(processor);
  return order;
}

}  // namespace

Placement::Placement(uint32_t workers, Pinning pinning) {
  if (pinning == Pinning::kOff || (pinning == Pinning::kAuto && !may_have_several_nodes())) return;
  topology_ = load_topology();
  if (topology_) find_nodes();
  if (nodes_.empty() || (pinning == Pinning::kAuto && nodes_.size() == 1)) return;
  assign_seats(workers, pinning);
  if (nodes_.size() > workers) nodes_.resize(workers);
}

void Placement::find_nodes() {
  hwloc_topology_t topology = topology_.get();
  const Bitmap unclaimed = copy_of(hwloc_topology_get_allowed_cpuset(topology));
  if (hwloc_get_cpubind(topology, unclaimed.get(), HWLOC_CPUBIND_THREAD) != 0) return;
  hwloc_obj_t node = nullptr;
  while ((node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node))) {
    // A processor with several kinds of local memory counts for the first, which is ordinary RAM.
    const Bitmap processors = copy_of(node->cpuset);
    hwloc_bitmap_and(processors.get(), processors.get(), unclaimed.get());
    hwloc_bitmap_andnot(unclaimed.get(), unclaimed.get(), processors.get());
    std::vector<unsigned> order = cores_first(topology, processors.get());
    if (!order.empty()) nodes_.push_back({copy_of(node->nodeset), processors, std::move(order)});
  }
}

void Placement::assign_seats(uint32_t workers, Pinning pinning) {
  size_t deepest = 0;
  for (const Node& node : nodes_) deepest = std::max(deepest, node.fill_order.size());
  std::vector<std::pair<uint32_t, unsigned>> places;
  for (size_t depth = 0; depth < deepest; ++depth) {
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      const std::vector<unsigned>& order = nodes_[node].fill_order;
      if (depth < order.size()) places.emplace_back(node, order[depth]);
    }
  }
  // Small pools in several processes would all choose the same few processors.
  const bool whole_node = pinning == Pinning::kAuto && workers < places.size();
  for (uint32_t worker = 0; worker < workers; ++worker) {
    const auto [node, processor] = places[worker % places.size()];
    seats_.push_back({node, copy_of(nodes_[node].processors.get())});
    if (!whole_node) hwloc_bitmap_only(seats_.back().processors.get(), processor);
  }
}

void Placement::pin_this_thread(uint32_t worker) const {
  if (seats_.empty()) return;
  hwloc_set_cpubind(topology_.get(), seats_[worker].processors.get(), HWLOC_CPUBIND_THREAD);
}

void Placement::move_memory(const void* start, size_t size, uint32_t node) const {
  if (nodes_.size() <= 1) return;
  hwloc_set_area_membind(topology_.get(), start, size, nodes_[node].memory.get(),
                         HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_MIGRATE | HWLOC_MEMBIND_BYNODESET);
}

}  // namespace swathe
