#include "tensor/presets.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/units.hpp"

namespace readbench {

const std::vector<Preset>& presets() {
  static const std::vector<Preset> all{
      {.name = "unet-shallow",
       .origin = "UNet Shallow's output in tt-metal, autumn 2024",
       .workload = {.shape = {1, 1, 337920, 1}},
       .zeroed_destination = true,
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
       .workload = scattered_blocks(256, 32 * kib)}};
  return all;
}

const Preset& find_preset(std::string_view name, const std::string& other_way) {
  const auto found = std::ranges::find(presets(), lower(trim(name)), &Preset::name);
  if (found != presets().end()) return *found;
  std::vector<std::string> names;
  for (const auto& preset : presets()) names.push_back(preset.name);
  throw UsageError("unknown preset '" + std::string(name) + "'",
                   {"choose from: " + join(names, ", "), other_way});
}

}  // namespace readbench
