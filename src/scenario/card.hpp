// What differs between Tenstorrent's cards.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>

#include "base/text.hpp"

namespace readbench {

enum class Card { wormhole, wormhole_remote, blackhole };
inline constexpr auto card_aliases = std::to_array<Alias>({{"wormhole_b0", "wormhole"},
                                                           {"n150", "wormhole"},
                                                           {"n300", "wormhole"},
                                                           {"p100", "blackhole"},
                                                           {"p150", "blackhole"}});
inline constexpr Names<Card, 3> card_names{
    "card", {"wormhole", "wormhole-remote", "blackhole"}, card_aliases};

enum class CardMemory { dram, l1 };
inline constexpr auto card_memory_aliases =
    std::to_array<Alias>({{"dram_memory_config", "dram"}, {"l1_memory_config", "l1"}, {"l1_small", "l1"}});
inline constexpr Names<CardMemory, 2> card_memory_names{"memory", {"dram", "l1"}, card_memory_aliases};

// What pages are padded to. Without a card, as on Wormhole.
constexpr std::size_t page_alignment(std::optional<Card> card, CardMemory memory) {
  if (memory == CardMemory::l1) return 16;
  return card == Card::blackhole ? 64 : 32;
}

// One slot of a command takes this much, whichever memory it reads.
constexpr std::size_t pcie_alignment(Card card) { return card == Card::blackhole ? 64 : 32; }

struct LinkRate {
  double bytes_a_second = 0;  // of moved bytes
  std::string source;         // a phrase that says where it comes from
  std::string assumed;        // on a mesh, a phrase that says how its chips reach the host
};

// For pages of `page_bytes`, with their padding. `pinned`: written straight into pinned memory.
LinkRate published_link_rate(Card card, CardMemory memory, std::size_t page_bytes, bool pinned);

// A mesh this large is taken for a Galaxy.
inline constexpr std::size_t galaxy_chips = 32;

// Of that many chips read at once, where one alone would have `one_chip`, on the usual machine of that size.
LinkRate mesh_link_rate(Card card, std::size_t chips, LinkRate one_chip);

}  // namespace readbench
