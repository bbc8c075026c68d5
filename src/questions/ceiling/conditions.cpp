#include "questions/ceiling/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "dispatch/command_encoding.hpp"
#include "harness/kernel_choice.hpp"

namespace readbench {
namespace {

// Powers of two, and then all of the node's CPUs.
std::vector<std::size_t> thread_counts(std::size_t cpus) {
  std::vector<std::size_t> counts;
  for (std::size_t count = 2; count < cpus; count *= 2) counts.push_back(count);
  if (cpus > 1) counts.push_back(cpus);
  return counts;
}

}  // namespace

std::vector<Condition> conditions_for(const Arm& reference_arm, std::size_t bytes, std::size_t pieces,
                                      const std::vector<std::size_t>& threads, ArmRunner& runner) {
  RunContext& context = runner.context();
  const Case reference = reference_arm.measured.with(axis::bytes, bytes);
  const Plan plan = context.plan_for(reference);
  std::vector<Condition> conditions{{"reference", "no special condition", reference},
                                    {"control", "the same again", reference}};
  const auto add_if_has = [&](Pages pages, const Condition& condition) {
    // Beside the reference's own source, which may come from the same pool, on every rank of this host.
    const bool has = has_pages(pages, 2 * (bytes + 2 * mib) * context.ranks().local_size(), plan.node);
    if (context.ranks().least(has ? 1 : 0) != 0) return conditions.push_back(condition);
    runner.skip(condition.measured.as(condition.name), "this host lacks the pages; see `readbench doctor`");
  };
  const auto add_dest = [&](Dest dest, const std::string& meaning) {
    const bool huge = dest == Dest::huge || dest == Dest::fresh_huge;
    if (dest == reference[axis::dest]) return;
    add_if_has(huge ? Pages::transparent : Pages::small,
               {"dest-" + dest_names(dest), meaning, reference.with(axis::dest, dest)});
  };

  for (const Pages pages : {Pages::small, Pages::transparent, Pages::huge_2m}) {
    // `auto` has become one of these, though not always the same one on every rank.
    if (context.ranks().least(pages_names(pages) == reference_arm.fact("pages") ? 1 : 0) != 0) continue;
    if (pages == reference[axis::pages]) continue;
    add_if_has(pages, {"pages-" + pages_names(pages), fmt::format("source on {} pages", pages_names(pages)),
                       reference.with(axis::pages, pages)});
  }
  const Cache other = reference[axis::cache] == Cache::cold ? Cache::warm : Cache::cold;
  conditions.push_back(
      {cache_names(other), cache_names(other) + " caches", reference.with(axis::cache, other)});
  add_dest(Dest::reused, "reused destination");
  add_dest(Dest::huge, "destination on huge pages");
  add_dest(Dest::fresh, "fresh destination");
  add_dest(Dest::fresh_huge, "fresh destination, advised to be huge");
  add_dest(Dest::zeroed, "fresh, zero-filled destination");
  const Case shifted = reference.with(axis::offset, sizeof(RecordHeader));
  conditions.push_back({"offset", "source 16 B past a page, as a card leaves it", shifted});
  if (pieces > 1) {
    conditions.push_back(
        {"pieces", fmt::format("in {} per-core pieces", pieces), reference.with(axis::pieces, pieces)});
  }
  conditions.push_back({"combined", "offset, pieces and zero-filled at once",
                        shifted.with(axis::pieces, pieces).with(axis::dest, Dest::zeroed)});
  conditions.push_back({std::string(read_after_condition),
                        "and the result read straight away",
                        reference.with(axis::then, Then::read),
                        {"memcpy", "library", std::string(reading_kernel)}});
  const auto standard = thread_counts(std::min(context.ranks().least(plan.reader_cpus.size()), bytes));
  for (const auto count : threads.empty() ? standard : threads) {
    if (count > 1)
      conditions.push_back({fmt::format("threads-{}", count), fmt::format("{} threads", count),
                            reference.with(axis::threads, count)});
  }
  return conditions;
}

std::vector<std::vector<Case>> numa_matrix(const Case& reference, const Topology& topology) {
  std::vector<std::vector<Case>> groups;
  if (topology.nodes.size() < 2) return groups;
  for (const auto& home : topology.nodes) {
    const Plan plan = make_plan(topology, {.node = home.id});
    if (plan.remote) continue;
    const auto copy = [&](int from, int to) {
      return reference.with(axis::cpu, plan.reader_cpus.front())
          .with(axis::source_node, from)
          .with(axis::dest_node, to)
          .as(fmt::format("numa-{}-{}-{}", home.id, from, to));
    };
    auto& group = groups.emplace_back(std::vector{copy(home.id, home.id)});
    for (const auto& other : topology.nodes) {
      if (other.id != home.id) group.insert(group.end(), {copy(other.id, home.id), copy(home.id, other.id)});
    }
  }
  return groups;
}

}  // namespace readbench
