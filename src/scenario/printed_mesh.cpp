#include "scenario/printed_mesh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "scenario/printed_text.hpp"
#include "scenario/shape_text.hpp"

namespace readbench {
namespace {

using Coordinates = std::set<std::vector<std::size_t>>;

[[noreturn]] void refuse_several_tensors() {
  throw UsageError("the text has several tensors, and not as the parts of a mesh are printed",
                   {"give only the one that is read"});
}

Coordinates coordinates_in(std::string_view text) {
  Coordinates coordinates;
  for (const auto rest : after_each(text, "meshcoordinate(")) {
    if (!coordinates.insert(numbers_in(leading_value(rest))).second) refuse_several_tensors();
  }
  return coordinates;
}

// How many tensors stand in a row from the first on, with only line breaks between them.
std::size_t adjacent_parts(std::string_view text) {
  constexpr std::string_view opening = "ttnn.tensor(";
  std::size_t parts = 0;
  for (auto at = find_word(text, opening);
       at != std::string_view::npos && text.substr(at).starts_with(opening); ++parts) {
    const std::size_t end = at + leading_value(text.substr(at)).size();
    at = text.find_first_not_of(" \r\n", end);
    if (at == end) at = std::string_view::npos;
  }
  return parts;
}

// Empty unless they fill a rectangle.
std::optional<Mesh> rectangle_of(const Coordinates& coordinates) {
  std::array<std::set<std::size_t>, 2> axes;
  for (const auto& coordinate : coordinates) {
    if (coordinate.size() != axes.size()) return {};
    axes[0].insert(coordinate[0]);
    axes[1].insert(coordinate[1]);
  }
  const auto span = [](const auto& axis) { return axis.empty() ? 1 : *axis.rbegin() - *axis.begin() + 1; };
  const Mesh mesh{span(axes[0]), span(axes[1])};
  return mesh.devices() == coordinates.size() ? std::optional(mesh) : std::nullopt;
}

// One placement stands for both axes, since ttnn then counts the devices in row-major order.
std::optional<MeshDims> placements_in(std::string_view topology) {
  std::vector<std::string> dims;
  for (const auto rest : after_each(value_of(topology, "placements").value_or(""), "placement")) {
    constexpr std::string_view shard = "shard(";
    dims.emplace_back(rest.starts_with(shard) ? leading_value(rest.substr(shard.size())) : "none");
  }
  if (dims.empty() || dims.size() > 2) return {};
  return parse_mesh_dims(join(dims, ","));
}

}  // namespace

PrintedMesh read_printed_mesh(std::string_view text) {
  const auto at = std::min(find_word(text, "tensortopology("), text.size());
  const auto topology = leading_value(text.substr(at));
  const auto rest = std::string(text.substr(0, at)).append(text.substr(at + topology.size()));

  // A tensor on a mesh prints each device's part: after its coordinate, or on the host without. Its topology
  // is the whole tensor's even where one part has been taken out, so the parts come first.
  const std::size_t parts = after_each(rest, "ttnn.tensor(").size();
  const auto placed = parts == 0 ? Coordinates{} : coordinates_in(rest);
  if (parts > 1 && (placed.empty() ? adjacent_parts(rest) : placed.size()) != parts) refuse_several_tensors();
  const auto listed = coordinates_in(topology);
  const std::size_t devices = parts > 1 || !placed.empty() ? parts : std::max(listed.size(), parts);
  if (devices > max_devices) {
    throw UsageError(fmt::format("the text has {}, and the limit is {}", counted(devices, "part"),
                                 format_count(max_devices)));
  }
  if (devices == 0) {
    const auto device = after_each(rest, "meshdevice(");
    if (device.empty() || numbers_in(leading_word(device.front())).empty()) return {};
    return {parse_mesh(leading_word(device.front()))};
  }
  PrintedMesh printed{rectangle_of(placed.empty() ? listed : placed)};
  if (listed.size() == devices) {
    printed.dims = placements_in(topology);
    const auto sides = parse_shape(value_of(topology, "distribution_shape").value_or("1"));
    if (sides.size() == 2 && sides[0] * sides[1] == devices) printed.mesh = {sides[0], sides[1]};
  }
  if (!printed.mesh || printed.mesh->devices() != devices) {
    printed.mesh = {1, devices};
    printed.sides_assumed = devices > 1 && listed.size() != devices;
  }
  return printed;
}

}  // namespace readbench
