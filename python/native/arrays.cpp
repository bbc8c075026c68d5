// The conversions and the pool. The package words most errors, and this checks what keeps memory safe.
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "boundary.hpp"
#include "readbench/buffer_pool.hpp"
#include "readbench/join.hpp"

namespace readbench::python {

static_assert(sizeof(Layout) == 11 * sizeof(std::size_t), "_native.py repeats the members of Layout");

// How the shards of a mesh become one array, or one array the bytes of a device.
struct Plan {
  Layout layout;
  bool converts;  // if not, elements are only moved, and the two types mean nothing
  Type device;
  Type host;
  const std::size_t* shard_shape;
  std::size_t rank;
  std::size_t devices[2];
  int dimensions[2];  // counted from the end, where -1 is the last; 0 for copies
};

namespace {

MeshAxis axis_of(const Plan& plan, std::size_t axis) {
  const int dimension = plan.dimensions[axis];
  return {plan.devices[axis], dimension == 0 ? std::nullopt : std::optional(dimension)};
}

void require_bytes(std::size_t found, std::size_t needed) {
  if (found == needed) return;
  throw std::invalid_argument("a buffer has " + std::to_string(found) + " bytes, and needs " +
                              std::to_string(needed));
}

void require_apart(const void* to, std::size_t to_bytes, const Shard& from) {
  const auto target = reinterpret_cast<std::uintptr_t>(to);
  const auto source = reinterpret_cast<std::uintptr_t>(from.data);
  if (target < source + from.bytes && source < target + to_bytes)
    throw std::invalid_argument("the output overlaps the input; give it memory of its own");
}

// It is never destroyed, since a daemon thread may still use it while the process exits.
BufferPool& result_pool() {
  static auto& pool = *new BufferPool;
  return pool;
}

}  // namespace

READBENCH_EXPORT const char* readbench_version() { return READBENCH_PACKAGE_VERSION; }

READBENCH_EXPORT const char* readbench_last_text() { return last_text.c_str(); }

READBENCH_EXPORT Status readbench_shard_bytes(const Plan* plan, std::size_t* bytes) {
  return guarded([&] {
    *bytes = plan->converts ? device_bytes(plan->layout, plan->device) : padded_bytes(plan->layout);
  });
}

READBENCH_EXPORT Status readbench_join(const Plan* plan, void* to, std::size_t to_bytes, const Shard* from,
                                       std::size_t count, std::size_t threads) {
  return guarded([&] {
    const Layout& layout = plan->layout;
    const std::vector<Shard> shards(from, from + count);
    const MeshLayout mesh{
        {plan->shard_shape, plan->shard_shape + plan->rank}, axis_of(*plan, 0), axis_of(*plan, 1)};
    const std::size_t part_bytes = plan->converts ? host_bytes(layout, plan->host) : packed_bytes(layout);
    require_bytes(to_bytes, distinct_shards(mesh) * part_bytes);
    for (const Shard& shard : shards) require_apart(to, to_bytes, shard);
    if (plan->converts) {
      join(to, plan->host, shards, plan->device, layout, mesh, threads);
    } else {
      join_raw(to, shards, layout, mesh, threads);
    }
  });
}

READBENCH_EXPORT Status readbench_encode(const Plan* plan, void* to, std::size_t to_bytes, const void* from,
                                         std::size_t from_bytes) {
  return guarded([&] {
    require_bytes(to_bytes, device_bytes(plan->layout, plan->device));
    require_bytes(from_bytes, host_bytes(plan->layout, plan->host));
    encode(to, plan->device, from, plan->host, plan->layout);
  });
}

struct Loan {
  Buffer* buffer;
  void* data;
};

READBENCH_EXPORT Status readbench_take(std::size_t bytes, Loan* loan) {
  return guarded([&] {
    auto buffer = std::make_unique<Buffer>(result_pool().take(bytes));
    loan->data = buffer->data();
    loan->buffer = buffer.release();
  });
}

READBENCH_EXPORT void readbench_give_back(Buffer* buffer) { delete buffer; }

READBENCH_EXPORT void readbench_trim() { result_pool().trim(); }

}  // namespace readbench::python
