#include "hugepage/region.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <cstdio>
#include <string>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "host/memory.hpp"

namespace readbench {
namespace {

// The part of a /proc file from the line that starts with `head` up to `tail`.
std::string entry_of(const char* path, const std::string& head, std::string_view tail) {
  const auto text = "\n" + read_system_file(path).value_or("");
  const auto start = text.find("\n" + head);
  return start == std::string::npos ? "" : text.substr(start + 1, text.find(tail, start + 1) - start - 1);
}

}  // namespace

// numa_maps counts every page, and still works in a container that denies move_pages and get_mempolicy.
Backing backing_of(const std::byte* start) {
  const auto address = fmt::format("{:08x}", reinterpret_cast<std::uintptr_t>(start));
  Backing backing;

  const auto smaps = entry_of("/proc/self/smaps", address + "-", "VmFlags:");
  const auto size = keyed_number(smaps, "Size:");
  const auto page = keyed_number(smaps, "KernelPageSize:");
  const auto transparent = keyed_number(smaps, "AnonHugePages:");
  if (size && page && transparent) {
    const bool pooled = *page > base_page_bytes();
    backing.huge_fraction = pooled ? 1.0 : ratio_of(*transparent, *size);
    backing.page_bytes = !pooled && *backing.huge_fraction >= 0.5 ? page_bytes_of(Pages::transparent) : *page;
  }

  std::size_t total = 0;
  std::size_t most = 0;
  for (const auto& field : split(entry_of("/proc/self/numa_maps", address + " ", "\n"), ' ')) {
    int node = 0;
    std::size_t pages = 0;
    if (std::sscanf(field.c_str(), "N%d=%zu", &node, &pages) != 2) continue;
    total += pages;
    if (pages > most) {
      most = pages;
      backing.node = node;
    }
  }
  if (total > 0) backing.node_fraction = ratio_of(most, total);
  return backing;
}

Region::Region(std::size_t bytes, Pages pages, int node) : size_(bytes), node_(node) {
  if (pages != Pages::automatic) {
    allocate(pages);
    return;
  }
  try {
    allocate(Pages::huge_2m);
  } catch (const Unavailable&) {
    allocate(transparent_mode() == "never" ? Pages::small : Pages::transparent);
  }
}

void Region::allocate(Pages pages) {
  require_pages(pages, size_, node_);
  pages_ = pages;
  const bool pooled = pages == Pages::huge_2m || pages == Pages::huge_1g;
  const auto refusal = [&] {
    return Unavailable(fmt::format("the kernel refused {} on {} pages of node {}", format_size(size_),
                                   pages_names(pages), node_),
                       {pooled ? "another process or a cgroup's hugetlb limit may hold them; try --pages thp"
                               : "measure a smaller size, or choose another --node"});
  };
  if (pooled) {
    try {
      mapping_ = Mapping::from_pool(size_, page_bytes_of(pages));
    } catch (const Unavailable&) {
      throw refusal();
    }
  } else {
    require_memory(size_, "the source");
    mapping_ = Mapping::guarded(size_, page_bytes_of(pages));
    mapping_.advise_huge(pages == Pages::transparent);
  }
  bound_ = mapping_.bind(node_);
  if (!mapping_.populate()) throw refusal();
}

}  // namespace readbench
