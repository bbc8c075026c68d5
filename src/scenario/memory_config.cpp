#include "scenario/memory_config.hpp"

#include "scenario/printed_text.hpp"
#include "scenario/shape_text.hpp"
#include "scenario/spec_reader.hpp"

namespace readbench {
namespace {

// The text from `key` on, or nothing if its value is a null. It cannot be cut at the value's end, since the
// braces of a shard spec do not match.
std::string_view from_key(std::string_view text, std::string_view key) {
  const auto rests = after_each(text, key);
  if (rests.empty() || rests.front().starts_with("std::nullopt") || rests.front().starts_with("none"))
    return {};
  return rests.front();
}

void read_shard(SpecReader& reader, std::string_view shard, std::string_view shape_key) {
  if (const auto grid = value_of(shard, "grid"))
    reader.read(&WorkloadSpec::grid, "--grid", [&] { return parse_grid(*grid); });
  if (const auto way = value_of(shard, "orientation"))
    reader.read(&WorkloadSpec::orientation, "--orientation", [&] { return orientation_names.parse(*way); });
  if (const auto shape = value_of(shard, shape_key)) {
    reader.read(&WorkloadSpec::shard_shape, "--shard-shape", [&] {
      const auto physical = value_of(shard, "physical_shard_shape");
      if (physical && parse_shape(*physical) != parse_shape(*shape))
        throw UsageError("a logical shard that is padded to a larger physical one cannot be counted");
      return parse_shape(*shape);
    });
  }
}

}  // namespace

WorkloadSpec read_memory_config(std::string_view config, const WorkloadSpec& flags) {
  SpecReader reader{flags};
  if (const auto layout = value_of(config, "memory_layout"))
    reader.read(&WorkloadSpec::sharding, "--shard", [&] { return sharding_names.parse(*layout); });
  if (const auto memory = value_of(config, "buffer_type"))
    reader.read(&WorkloadSpec::memory, "--memory", [&] { return card_memory_names.parse(*memory); });

  // ttnn gives both forms of a shard wherever the one in N dimensions has an equal in two.
  constexpr std::string_view nd_key = "nd_shard_spec=";
  const auto flat = from_key(config.substr(0, find_word(config, nd_key)), "shard_spec=");
  const auto nd = from_key(config, nd_key);
  if (!nd.empty() && (flat.empty() || reader.says.sharding == Sharding::nd)) {
    reader.says.sharding = Sharding::nd;
    read_shard(reader, nd, "shard_shape");
  } else {
    read_shard(reader, flat, "shape");
  }
  return reader.says;
}

}  // namespace readbench
