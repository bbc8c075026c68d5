#include "dispatch/backends/queue/graph_cache.hpp"

#include <algorithm>
#include <utility>

namespace readbench {

std::span<const DeviceGraph> GraphCache::graphs_for(Queue& queue, const Transfer& transfer,
                                                    const Request& request) {
  constexpr std::size_t most_entries = 256;
  const auto extents = request.extents;
  const PinnedRange* const range = queue.pinned().holding({transfer.host, 1});
  const std::size_t serial = range == nullptr ? 0 : range->serial;
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.transfer == transfer && entry.pinned_serial == serial &&
           entry.launches == request.launches &&
           std::ranges::equal(std::as_bytes(std::span(entry.extents)), std::as_bytes(extents));
  });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->graphs;
  }
  if (entries_.size() == most_entries) entries_.pop_back();
  Entry entry{transfer, serial, {extents.begin(), extents.end()}, request.launches, {}};
  if (extents.empty()) {
    entry.graphs.push_back(queue.record([&] {
      for (std::size_t i = 0; i < request.launches.count; ++i)
        queue.launch_one_of(request.launches, transfer.device);
    }));
  }
  for_each_batch(extents, [&](auto batch) {
    entry.graphs.push_back(queue.record([&] {
      for (const Extent& extent : batch) queue.copy(transfer, extent);
    }));
  });
  return entries_.emplace_front(std::move(entry)).graphs;
}

}  // namespace readbench
