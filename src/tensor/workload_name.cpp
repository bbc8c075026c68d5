#include "tensor/workload_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/units.hpp"
#include "tensor/presets.hpp"

namespace readbench {

std::vector<std::size_t> parse_shape(std::string_view text) {
  auto plain = lower(trim(text));
  if (plain.size() > 1 && (plain.front() == '[' || plain.front() == '(') &&
      (plain.back() == ']' || plain.back() == ')')) {
    plain = plain.substr(1, plain.size() - 2);
  }
  const auto parts = split(plain, plain.find('x') == std::string::npos ? ',' : 'x');
  if (parts.size() > max_dimensions) {
    throw UsageError(
        fmt::format("'{}' has {} dimensions, and the limit is {}", text, parts.size(), max_dimensions),
        {"multiply the leading ones together; only the last two affect the layout"});
  }
  std::vector<std::size_t> shape;
  for (const auto& part : parts) {
    try {
      shape.push_back(parse_count(part, 1, max_bytes));
    } catch (const UsageError&) {
      throw UsageError(fmt::format("'{}' in '{}' is not a dimension from 1 to 2^56", trim(part), text),
                       {"for example: 1x1x337920x1"});
    }
  }
  // Commas also separate thousands, so 337,920 on its own could be one dimension or two.
  const auto could_be_thousands = [](const std::string& part) { return part.size() == 3 && part[0] != ' '; };
  if (plain == lower(trim(text)) && plain.find('x') == std::string::npos && parts.size() > 1 &&
      parts[0].size() <= 3 && std::all_of(parts.begin() + 1, parts.end(), could_be_thousands)) {
    throw UsageError(fmt::format("'{}' could be one dimension or {}", text, parts.size()),
                     {fmt::format("write {} or {}", join(parts, ""), join(parts, "x"))});
  }
  return shape;
}

Grid parse_grid(std::string_view text) {
  const auto sides = split(lower(text), 'x');
  if (sides.size() != 2) throw UsageError(fmt::format("'{}' is not a grid", text), {"for example: 8x8"});
  const Grid grid{parse_count(sides[0], 1, max_cores), parse_count(sides[1], 1, max_cores)};
  if (grid.cores() > max_cores) {
    throw UsageError(
        fmt::format("a grid of {} has more than the limit of {} cores", text, format_count(max_cores)));
  }
  return grid;
}

Dtype parse_dtype(std::string_view text) {
  static const std::map<std::string, std::string> aliases{
      {"bfloat16", "bf16"},   {"float16", "f16"},    {"fp16", "f16"},      {"float32", "f32"},
      {"fp32", "f32"},        {"uint8", "u8"},       {"int8", "i8"},       {"uint16", "u16"},
      {"int16", "i16"},       {"uint32", "u32"},     {"int32", "i32"},     {"bf8_b", "bfloat8_b"},
      {"bf4_b", "bfloat4_b"}, {"bfp8", "bfloat8_b"}, {"bfp4", "bfloat4_b"}};
  const auto alias = aliases.find(lower(trim(text)));
  return dtype_names.parse(alias == aliases.end() ? text : alias->second);
}

std::string workload_name(const Workload& w) {
  const auto preset = std::ranges::find(presets(), w, &Preset::workload);
  if (preset != presets().end()) return preset->name;
  if (w.scattered) return fmt::format("blocks-{}", fmt::join(w.shape, "x"));
  return fmt::format("{}-{}-{}-a{}-{}-{}x{}", fmt::join(w.shape, "x"), dtype_names(w.dtype),
                     order_names(w.order), w.alignment, sharding_names(w.sharding), w.grid.x, w.grid.y);
}

Workload parse_workload(std::string_view name) {
  const auto parts = split(name, '-');
  Workload workload;
  if (parts.size() == 2 && parts[0] == "blocks" && split(parts[1], 'x').size() == 2) {
    const auto sizes = split(parts[1], 'x');
    workload = scattered_blocks(parse_count(sizes[0], 1, max_cores), parse_bytes(sizes[1]));
  } else if (parts.size() == 6 && parts[3].starts_with('a')) {
    workload = {parse_shape(parts[0]),          parse_dtype(parts[1]),
                order_names.parse(parts[2]),    parse_count(parts[3].substr(1), 0, max_bytes),
                sharding_names.parse(parts[4]), parse_grid(parts[5])};
  } else {
    return find_preset(name, "or name one in full: 4096x32-bf16-row-a32-height-8x8, blocks-256x32768")
        .workload;
  }
  static_cast<void>(workload.geometry());
  return workload;
}

std::string describe(const Workload& w) {
  if (w.scattered)
    return fmt::format("{} of {}", counted(w.shape[0], "scattered block"), format_size(w.shape[1]));
  const Geometry g = w.geometry();
  const std::size_t busy = g.shards();
  const auto cores = busy == w.grid.cores()
                         ? counted(busy, "core")
                         : fmt::format("{} of {}", format_count(busy), counted(w.grid.cores(), "core"));
  return fmt::format(
      "{} {}, {}, {}", fmt::join(w.shape, "x"), dtype_names(w.dtype), g.layout.tiled ? "tiled" : "row-major",
      w.sharding == Sharding::interleaved ? "interleaved"
                                          : sharding_names(w.sharding) + "-sharded on " + cores);
}

}  // namespace readbench
