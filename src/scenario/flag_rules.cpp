#include "scenario/flag_rules.hpp"

#include <fmt/format.h>

#include <initializer_list>
#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"

namespace readbench {
namespace {

// Each flag with whether it was given.
void refuse_given(std::initializer_list<std::pair<std::string_view, bool>> flags, std::string_view subject,
                  std::string_view way_out) {
  for (const auto& [flag, given] : flags) {
    if (given)
      throw UsageError(fmt::format("{} no {}", subject, flag), {fmt::format("leave it out, or {}", way_out)});
  }
}

void refuse_card_flags(const WorkloadSpec& f, std::string_view subject, std::string_view way_out) {
  refuse_given({{"--card", f.card.has_value()},
                {"--memory", f.memory.has_value()},
                {"--align", f.alignment.has_value()},
                {"--shard", f.sharding && f.sharding != Sharding::interleaved},
                {f.grid_flag, f.grid.has_value()},
                {"--shard-shape", f.shard_shape.has_value()},
                {"--orientation", f.orientation.has_value()},
                {"--tile", f.tile.has_value()},
                {"--mesh", f.mesh.has_value()},
                {"--mesh-dims", f.mesh_dims.has_value()}},
               subject, way_out);
}

void refuse_dense_flags(const WorkloadSpec& f, std::string_view subject, std::string_view way_out) {
  refuse_given({{"--pitch", f.pitch.has_value()}, {"--reads", f.reads.has_value()}}, subject, way_out);
}

}  // namespace

void check_flags_fit(const Workload& w, const WorkloadSpec& flags) {
  if (w.scattered) {
    constexpr std::string_view subject = "scattered blocks have";
    constexpr std::string_view way_out = "describe a tensor with --shape";
    refuse_given({{"--dtype", flags.dtype.has_value()},
                  {"--layout", flags.order.has_value()},
                  {"--shard", flags.sharding.has_value()}},
                 subject, way_out);
    refuse_card_flags(flags, subject, way_out);
    refuse_dense_flags(flags, subject, way_out);
  } else if (w.order == Order::dense) {
    refuse_card_flags(flags, "a dense tensor has",
                      "give --layout tile or row; --pitch and --reads describe a dense tensor");
  } else {
    refuse_dense_flags(flags, "a tensor in a card's pages has", "give --layout dense");
    refuse_given({{"--tile", flags.tile && w.order == Order::row}}, "a row-major tensor has",
                 "give --layout tile");
    refuse_given({{"--shard-shape", flags.shard_shape && !w.sharded()}}, "an interleaved tensor has",
                 "give --shard height, width, block or nd");
  }
}

std::vector<IdleFlag> idle_flags(const Workload& w, const WorkloadSpec& flags) {
  std::vector<IdleFlag> idle;
  if (flags.grid && !w.sharded()) idle.push_back({flags.grid_flag, "sharded tensors"});
  if (flags.orientation == Orientation::column && w.sharding != Sharding::block)
    idle.push_back({"--orientation", "--shard block"});
  if (flags.mesh_dims && !w.on_mesh()) idle.push_back({"--mesh-dims", "a --mesh of several devices"});
  return idle;
}

std::optional<std::string> page_padding_warning(const Workload& workload) {
  constexpr std::size_t suspect_factor = 10;
  const Geometry g = workload.geometry();
  const std::size_t in_pages = g.pages() * g.page_bytes;
  const std::size_t padded = workload.moved_bytes() - workload.unused_page_bytes();
  if (padded / suspect_factor < in_pages) return {};
  auto text = fmt::format("each row of {} takes {} on the device, so {} times the rows' bytes move",
                          format_size(g.page_bytes), format_size(g.page_stride),
                          format_figure(ratio_of(padded, in_pages)));
  // With a card, such pages are real. Without, the rows are more likely not the ones that the user means.
  if (workload.card) return text;
  auto joined = workload.shape;
  if (joined.size() > 1 && g.shards_across == 1) {
    joined.pop_back();
    joined.back() *= workload.shape.back();
    text += fmt::format("; if the last two dimensions make one row, give --shape {}", fmt::join(joined, "x"));
  }
  return text + (workload.order == Order::dense ? "" : "; for a GPU tensor, give --layout dense");
}

}  // namespace readbench
