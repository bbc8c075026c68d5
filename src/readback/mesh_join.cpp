#include "readback/mesh_join.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

#include "host/affinity.hpp"
#include "readback/host_type.hpp"

namespace readbench {

MeshParts::MeshParts(const Workload& workload, std::size_t part_bytes)
    : part_bytes_(part_bytes), shape_(workload.shape), strides_(shape_.size()) {
  const auto joined = workload.joined_shape();
  std::size_t stride =
      part_bytes / std::reduce(shape_.begin(), shape_.end(), std::size_t{1}, std::multiplies());
  for (std::size_t dim = shape_.size(); dim-- > 0; stride *= joined[dim]) strides_[dim] = stride;

  const Mesh& mesh = workload.mesh;
  const auto [down, across] = mesh.dims;
  last_joined_dim_ = std::max(down.value_or(0), across.value_or(0));
  const auto part_step = [&](std::optional<std::size_t> dim) {
    return dim ? shape_[*dim] * strides_[*dim] : 0;
  };
  const std::size_t row_step = part_step(down) * (down == across ? mesh.columns : 1);
  for (const std::size_t device : joined_devices(mesh))
    starts_.push_back(device / mesh.columns * row_step + device % mesh.columns * part_step(across));
}

template <class Copy>
void MeshParts::for_each_piece(std::size_t part, Copy copy) const {
  const std::size_t piece_bytes = shape_[last_joined_dim_] * strides_[last_joined_dim_];
  std::vector<std::size_t> index(last_joined_dim_);
  std::size_t in_joined = starts_[part];
  for (std::size_t in_part = 0; in_part < part_bytes_; in_part += piece_bytes) {
    copy(in_joined, in_part, piece_bytes);
    for (std::size_t dim = index.size(); dim-- > 0; index[dim] = 0) {
      in_joined += strides_[dim];
      if (++index[dim] < shape_[dim]) break;
      in_joined -= shape_[dim] * strides_[dim];
    }
  }
}

void MeshParts::place(std::byte* joined, std::size_t part, std::span<const std::byte> bytes) const {
  for_each_piece(part, [&](std::size_t in_joined, std::size_t in_part, std::size_t size) {
    std::memcpy(joined + in_joined, &bytes[in_part], size);
  });
}

void MeshParts::extract(std::span<std::byte> bytes, std::size_t part, const std::byte* joined) const {
  for_each_piece(part, [&](std::size_t in_joined, std::size_t in_part, std::size_t size) {
    std::memcpy(&bytes[in_part], joined + in_joined, size);
  });
}

std::vector<std::size_t> joined_devices(const Mesh& mesh) {
  std::vector<std::size_t> devices;
  for (std::size_t row = 0; row < (mesh.dims[0] ? mesh.rows : 1); ++row) {
    for (std::size_t column = 0; column < (mesh.dims[1] ? mesh.columns : 1); ++column)
      devices.push_back(row * mesh.columns + column);
  }
  return devices;
}

LibraryJoin::LibraryJoin(const Workload& workload, bool padded, HostType to)
    : layout_(workload.geometry().layout), mesh_{workload.shape}, dtype_(workload.dtype), to_(to) {
  if (!padded) {
    layout_ = {.element_bytes = layout_.element_bytes,
               .batches = layout_.batches,
               .rows = layout_.rows,
               .columns = layout_.columns};
  }
  // Counted from the last, a dimension stays the same when a vector becomes a matrix of one row.
  const auto axis = [&](std::size_t index) {
    const auto dim = workload.mesh.dims[index];
    if (!dim) return MeshAxis{};
    return MeshAxis{workload.mesh.sides()[index],
                    static_cast<int>(*dim) - static_cast<int>(workload.shape.size())};
  };
  mesh_.rows = axis(0);
  mesh_.columns = axis(1);
  if (workload.shape.size() == 1) mesh_.shard_shape = {1, workload.shape[0]};
}

std::size_t LibraryJoin::run(std::byte* joined, PassInputs parts, std::size_t threads) const {
  std::vector<Shard> shards;
  shards.reserve(parts.size());
  for (const auto part : parts) shards.push_back({part.data(), part.size()});
  if (conversion_of(dtype_, to_) == ConversionNeed::none)
    return join_raw(joined, shards, layout_, mesh_, threads);
  return join(joined, library_type(to_), shards, library_type(dtype_).value(), layout_, mesh_, threads);
}

Pass join_by_runs(const MeshParts& parts, std::optional<Dest> dest) {
  return {Stage::join, parts.count() * parts.part_bytes(), dest, [parts](PassRun& run) {
            for (std::size_t part = 0; part < parts.count(); ++part)
              parts.place(run.to, part, run.from[part]);
          }};
}

Pass join_by_library(const Workload& workload, const ReadSteps& steps) {
  const LibraryJoin call(workload, steps.staged, steps.to);
  const Stage stage = steps.joins ? Stage::join : steps.converts() ? Stage::convert : Stage::strip;
  return {stage, workload.mesh.distinct_parts() * steps.output_bytes, Dest::pool, [call](PassRun& run) {
            const ScopedAffinity unpinned(run.workers.cpus);
            call.run(run.to, run.from, 0);
          }};
}

}  // namespace readbench
