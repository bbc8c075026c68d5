// Eight devices each hold 16,032 of a model's 128,256 logits. This joins them into one array of floats.
#include <cstdio>
#include <readbench/buffer_pool.hpp>
#include <readbench/join.hpp>
#include <vector>

int main() {
  using readbench::Type;
  const readbench::Layout layout{.tiled = true, .rows = 32, .columns = 16032};
  const readbench::MeshLayout mesh{.columns = {.devices = 8, .dimension = -1}};

  // In place of a read from the devices, encode each one's number into its tiles.
  std::vector<std::vector<std::byte>> sent(8);
  std::vector<readbench::Shard> shards;
  for (auto& tiles : sent) {
    const std::vector values(layout.rows * layout.columns, static_cast<float>(shards.size()));
    tiles.resize(readbench::device_bytes(layout, Type::bfloat8_b));
    readbench::encode(tiles.data(), Type::bfloat8_b, values.data(), Type::f32, layout);
    shards.push_back({tiles.data(), tiles.size()});
  }

  readbench::BufferPool pool;  // keep it from one frame to the next
  const readbench::Buffer result = pool.take(shards.size() * readbench::host_bytes(layout, Type::f32));
  readbench::join(result.data(), Type::f32, shards, Type::bfloat8_b, layout, mesh);

  const auto* logits = reinterpret_cast<const float*>(result.data());
  std::printf("%zu columns, from %g to %g\n", readbench::joined_shape(layout, mesh).back(), logits[0],
              logits[128255]);
}
