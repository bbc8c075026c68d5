#include "scenario/presets.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/units.hpp"

namespace readbench {

const std::vector<Preset>& presets() {
  static const std::vector<Preset> all{
      {.name = "unet-shallow",
       .origin = "UNet Shallow's output in tt-metal, autumn 2024",
       .workload = {.shape = {1, 1, 337920, 1}},
       .link_rate = 10.8e9,
       .target_fps = 2000},
      {.name = "llm-logits",
       .origin = "an example: one decode step's logits over 128,256 tokens",
       .workload = {.shape = {1, 1, 1, 128256}, .sharding = Sharding::width}},
      {.name = "classifier",
       .origin = "an example: 1,000 class scores for each of 16 images",
       .workload = {.shape = {16, 1, 1, 1000}, .sharding = Sharding::interleaved}},
      {.name = "kv-cache",
       .origin = "an example: KV-cache blocks of 16 tokens, 8 heads and 128 two-byte values",
       .workload = scattered_blocks(256, 32 * kib)},
      {.name = "unet-2025",
       .origin = "UNet Shallow's output in tt-metal, 2025",
       .workload = {.shape = {1, 1, 4, 168960},
                    .order = Order::row,
                    .alignment = page_alignment(Card::wormhole, CardMemory::l1),
                    .sharding = Sharding::width,
                    .grid = grid_of(63),
                    .card = Card::wormhole,
                    .memory = CardMemory::l1,
                    .shard_shape = Sides{4, 2688}}},
      {.name = "nv12-1080p",
       .origin = "an example: a 1080p NV12 frame, with its rows 2,048 B apart",
       .workload = dense_tensor({1620, 1920}, Dtype::u8, 2048)},
      {.name = "llm-logits-bfp8",
       .origin = "an example: bfloat8_b logits over 128,256 tokens, for 32 users",
       .workload = {.shape = {1, 1, 32, 128256},
                    .dtype = Dtype::bf8_b,
                    .sharding = Sharding::interleaved,
                    .card = Card::wormhole}},
      {.name = "llm-logits-1x8",
       .origin = "an example: logits over 128,256 tokens for 32 users, cut over 8 chips",
       .workload = {.shape = {1, 1, 32, 16032},
                    .sharding = Sharding::interleaved,
                    .card = Card::wormhole,
                    .mesh = {1, 8, {std::nullopt, 3}}}},
      {.name = "video-4x8",
       .origin = "an example: 81 frames of 720p in three planes, cut by height and width over 32 chips",
       .workload = {.shape = {3, 81, 180, 160},
                    .dtype = Dtype::u8,
                    .order = Order::row,
                    .sharding = Sharding::interleaved,
                    .card = Card::wormhole,
                    .mesh = {4, 8, {2, 3}}}}};
  return all;
}

const Preset& find_preset(std::string_view name, const std::string& other_way) {
  auto plain = lower(trim(name));
  std::ranges::replace(plain, '_', '-');
  const auto found = std::ranges::find(presets(), plain, &Preset::name);
  if (found != presets().end()) return *found;
  std::vector<std::string> names;
  for (const auto& preset : presets()) names.push_back(preset.name);
  throw UsageError("unknown preset '" + std::string(name) + "'",
                   {"choose from: " + join(names, ", "), other_way});
}

}  // namespace readbench
