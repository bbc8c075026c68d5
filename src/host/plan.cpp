#include "host/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace readbench {
namespace {

template <class Item>
std::vector<int> ids_of(const std::vector<Item>& items) {
  std::vector<int> ids(items.size());
  std::ranges::transform(items, ids.begin(), &Item::id);
  return ids;
}

std::vector<Cpu> in_thread_order(std::vector<Cpu> cpus) {
  std::map<int, int> seen_of_core;
  std::map<int, int> sibling_rank;
  for (const auto& cpu : cpus) sibling_rank[cpu.id] = seen_of_core[cpu.core]++;
  std::ranges::stable_sort(cpus, {},
                           [&](const Cpu& cpu) { return std::tuple(sibling_rank[cpu.id], -cpu.speed); });
  return cpus;
}

std::size_t distance(const Node& from, int to) {
  if (from.id == to) return 0;
  const auto found = from.distances.find(to);
  return found == from.distances.end() ? std::numeric_limits<std::size_t>::max() : found->second;
}

int choose_node(const Topology& topology, const PlacementRequest& request, const std::vector<Cpu>& cpus) {
  if (request.node && topology.find_node(*request.node) == nullptr) {
    throw Unavailable(fmt::format("there is no memory node {} that this process may use", *request.node),
                      {fmt::format("choose from: {}", format_id_list(ids_of(topology.nodes)))});
  }
  if (request.node) return *request.node;
  if (request.device_node && topology.find_node(*request.device_node) != nullptr) return *request.device_node;
  return cpus.front().nearest_node >= 0 ? cpus.front().nearest_node : topology.nodes.front().id;
}

}  // namespace

std::vector<int> Plan::cpus_for(std::size_t threads) const {
  auto cpus = reader_cpus;
  cpus.insert(cpus.end(), spare_cpus.begin(), spare_cpus.end());
  if (threads > cpus.size()) {
    throw Unavailable(fmt::format("{} threads need as many CPUs, and this process may use {} ({})", threads,
                                  counted(cpus.size(), "CPU"), format_id_list(cpus)),
                      {"ask for fewer threads, or widen --cpus, taskset or the container's CPU set"});
  }
  cpus.resize(threads);
  return cpus;
}

Plan make_plan(const Topology& topology, const PlacementRequest& request) {
  if (topology.cpus.empty() || topology.nodes.empty()) {
    throw Unavailable("the topology has no CPU or no memory node that this process may use");
  }
  std::vector<Cpu> cpus = request.cpus.empty() ? topology.cpus : std::vector<Cpu>{};
  for (const int id : request.cpus) {
    const Cpu* cpu = topology.find_cpu(id);
    if (cpu == nullptr) {
      throw Unavailable(fmt::format("CPU {} is not among those that this process may use", id),
                        {fmt::format("choose from:  --cpus {}", format_id_list(ids_of(topology.cpus))),
                         "or widen the mask that taskset, the launcher or the container sets"});
    }
    cpus.push_back(*cpu);
  }
  cpus = in_thread_order(cpus);

  Plan plan{.node = choose_node(topology, request, cpus)};
  const Node& memory = *topology.find_node(plan.node);
  std::ranges::stable_sort(
      cpus, {}, [&](const Cpu& cpu) { return std::pair(distance(memory, cpu.nearest_node), cpu.node < 0); });
  for (const auto& cpu : cpus) {
    if (cpu.node == cpus.front().node && cpu.nearest_node == cpus.front().nearest_node) {
      plan.reader_cpus.push_back(cpu.id);
    } else {
      plan.spare_cpus.push_back(cpu.id);
    }
  }
  plan.remote = cpus.front().node != plan.node;
  return plan;
}

std::vector<int> cpus_of_rank(const Topology& topology, std::size_t index, std::size_t ranks) {
  std::vector<std::vector<int>> lots;
  std::map<int, std::size_t> lot_of_core;
  for (const auto& cpu : topology.cpus) {
    const auto [lot, is_new] = lot_of_core.try_emplace(cpu.core, lots.size());
    if (is_new) lots.emplace_back();
    lots[lot->second].push_back(cpu.id);
  }
  if (lots.size() < ranks) {
    lots.clear();
    for (const auto& cpu : in_thread_order(topology.cpus)) lots.push_back({cpu.id});
  }
  if (lots.size() < ranks) return lots[index % lots.size()];
  std::vector<int> own;
  for (auto lot = index * lots.size() / ranks; lot < (index + 1) * lots.size() / ranks; ++lot) {
    own.insert(own.end(), lots[lot].begin(), lots[lot].end());
  }
  return own;
}

}  // namespace readbench
