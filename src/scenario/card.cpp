#include "scenario/card.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/units.hpp"

namespace readbench {
namespace {

constexpr std::array<std::size_t, 7> published_page_bytes{32, 64, 128, 256, 512, 1024, 2048};

struct RateCurve {
  std::string_view of;
  std::array<double, published_page_bytes.size()> gigabytes_a_second;
};

// Reads of 64 MiB of an interleaved buffer, end to end, on a p150 and an n300. They are tt-metal's, from
// tests/tt_metal/tt_metal/perf_microbenchmark/dispatch/goldens/rw_buffer.json at a202a2b6.
constexpr RateCurve blackhole_dram{"Blackhole's DRAM", {1.55, 3.09, 5.87, 10.99, 14.78, 14.39, 14.55}};
constexpr RateCurve blackhole_l1{"Blackhole's L1", {1.81, 3.52, 6.70, 11.97, 15.16, 14.54, 14.59}};
constexpr RateCurve wormhole_dram{"Wormhole's DRAM", {0.88, 1.68, 3.08, 5.34, 7.01, 8.40, 9.59}};
constexpr RateCurve wormhole_l1{"Wormhole's L1", {1.20, 2.24, 3.98, 6.36, 7.77, 8.57, 9.34}};
constexpr RateCurve wormhole_pinned{"Wormhole's DRAM into pinned memory",
                                    {0.88, 1.69, 3.07, 5.27, 8.32, 11.19, 13.65}};
constexpr RateCurve wormhole_remote{"a remote Wormhole's DRAM", {0.90, 1.74, 3.23, 5.09, 5.34, 5.34, 5.35}};

// Where none is published, the nearest that is. Its name says what was measured.
const RateCurve& curve_for(Card card, CardMemory memory, bool pinned) {
  if (card == Card::wormhole_remote) return wormhole_remote;
  if (card == Card::blackhole) return memory == CardMemory::l1 ? blackhole_l1 : blackhole_dram;
  if (memory == CardMemory::l1) return wormhole_l1;
  return pinned ? wormhole_pinned : wormhole_dram;
}

}  // namespace

LinkRate published_link_rate(Card card, CardMemory memory, std::size_t page_bytes, bool pinned) {
  const RateCurve& curve = curve_for(card, memory, pinned);
  const auto& sizes = published_page_bytes;
  const auto rate = [&](std::size_t i) { return curve.gigabytes_a_second[i] * 1e9; };
  const auto source = [&](std::size_t size, std::string_view remark) {
    return fmt::format("tt-metal's published rate for {} B pages of {}{}", format_count(size), curve.of,
                       remark);
  };
  if (page_bytes > sizes.back())
    return {rate(sizes.size() - 1), source(sizes.back(), ", the largest it has")};
  const auto above = static_cast<std::size_t>(std::ranges::lower_bound(sizes, page_bytes) - sizes.begin());
  if (sizes[above] == page_bytes) return {rate(above), source(page_bytes, "")};

  // Small pages cost the same time each, and large ones the same for each byte. So it is the time of a page,
  // and not the rate, that runs straight between two sizes, and stays level below the least.
  const auto remark = fmt::format(", scaled to {} B", format_count(page_bytes));
  const auto page_seconds = [&](std::size_t i) { return ratio_of(sizes[i], rate(i)); };
  if (above == 0) return {ratio_of(page_bytes, page_seconds(0)), source(sizes[0], remark)};
  const std::size_t below = above - 1;
  const double along = ratio_of(page_bytes - sizes[below], sizes[above] - sizes[below]);
  return {ratio_of(page_bytes, page_seconds(below) + along * (page_seconds(above) - page_seconds(below))),
          source(sizes[along < 0.5 ? below : above], remark)};
}

LinkRate mesh_link_rate(Card card, std::size_t chips, LinkRate one_chip) {
  // A Galaxy gives most of its chips one lane, of PCIe 4 on Wormhole and of PCIe 5 on Blackhole. A read
  // waits for the slowest chip.
  const double lane_bytes_a_second = card == Card::blackhole ? 3.94e9 : 1.97e9;
  if (chips == 1) return one_chip;
  LinkRate all = std::move(one_chip);
  std::size_t links = chips;
  if (chips >= galaxy_chips) {
    if (lane_bytes_a_second < all.bytes_a_second) all = {lane_bytes_a_second, "the limit of one PCIe lane"};
    all.assumed = "one PCIe lane a chip, as on a Galaxy";
  } else if (card == Card::blackhole) {
    all.assumed = "a link for each chip";
  } else {
    links = (chips + 1) / 2;
    all.assumed = "two chips a link, as on an n300";
  }
  all.bytes_a_second *= static_cast<double>(links);
  all.source += ", on " + counted(links, "link");
  return all;
}

}  // namespace readbench
