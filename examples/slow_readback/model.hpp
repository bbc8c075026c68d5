// What the two programs without an accelerator share. Each frame they copy a tensor out of the device's
// buffer, and make a plain array of it. --fix applies the changes that `readbench diagnose` names.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <readbench/convert.hpp>
#include <readbench/copy.hpp>
#include <readbench/strip.hpp>
#include <stdexcept>
#include <string>

#include "device.hpp"
#include "frame_loop.hpp"
#include "host_memory.hpp"
#include "options.hpp"

// What a program writes for itself, where one that uses readbench would call the library.
struct Habits {
  const char* dest;  // where its buffers come from, unless --dest says otherwise

  // Block floats are first unpacked to tiles of floats, and then untilized as those.
  void (*unpack)(std::byte* to, const std::byte* from, const Tensor& tensor);
  void (*untilize)(std::byte* to, const std::byte* from, const Tensor& tensor);
  void (*widen)(std::byte* to, const std::byte* from, std::size_t count);  // bf16 to f32
};

// What ttnn.untilize_with_unpadding gives: the same shards, with a page for each of their rows. Narrow ones
// are then reshaped, so that each core sends its share of the elements without padding.
inline Tensor in_rows(Tensor tensor) {
  const std::size_t elements = tensor.rows * tensor.columns;
  const std::size_t shards = round_up(tensor.rows, tensor.shard_rows) / tensor.shard_rows *
                             round_up(tensor.columns, tensor.shard_columns) / tensor.shard_columns;
  tensor.tiled = false;
  tensor.shard_columns = std::min(tensor.shard_columns, tensor.columns);
  if (tensor.page_bytes() >= 2048) return tensor;
  tensor.rows = tensor.shard_rows = tensor.alignment = 1;
  tensor.columns = elements;
  tensor.shard_columns = round_up(elements, shards) / shards;
  return tensor;
}

inline Tensor tensor_of(const Options& options) {
  const std::map<std::string, std::size_t> bits{
      {"f32", 32}, {"bf16", 16}, {"u8", 8}, {"bfloat8_b", 8}, {"bfloat4_b", 4}};
  const std::string type = options.choice("--dtype", {"f32", "bf16", "u8", "bfloat8_b", "bfloat4_b"});
  const std::string layout = options.choice("--layout", {"tile", "row", "dense"});
  const bool dense = layout == "dense";
  Tensor tensor{.tiled = layout == "tile",
                .block_float = type.ends_with("_b"),
                .bits = bits.at(type),
                .rows = options.number("--rows"),
                .columns = options.number("--columns"),
                .shard_rows = dense ? 0 : options.number("--shard-rows", 0),
                .shard_columns = dense ? 0 : options.number("--shard-columns", 0),
                .alignment = dense ? 1 : options.number("--align", 4)};
  if (tensor.shard_rows == 0) tensor.shard_rows = round_up(tensor.rows, tensor.side());
  if (tensor.shard_columns == 0) tensor.shard_columns = round_up(tensor.columns, tensor.side());
  if (tensor.shard_rows % tensor.side() != 0 || tensor.shard_columns % tensor.side() != 0)
    throw std::invalid_argument("a shard holds whole tiles");
  if (!std::has_single_bit(tensor.alignment) || (tensor.tiled && tensor.alignment > 64))
    throw std::invalid_argument("--align takes a power of two, and for tiles 64 at most");
  return options.applies("remove-padding") ? in_rows(tensor) : tensor;
}

class Model {
 public:
  Model(const Options& options, const Habits& habits)
      : habits_(habits),
        tensor_(tensor_of(options)),
        device_(tensor_),
        to_f32_(options.choice("--to", {"same", "f32"}) == "f32" && tensor_.bits != 32),
        tuned_(options.applies("tune-copy")),
        tuned_for_reading_(options.applies("tune-copy-for-reading")),
        strips_(options.applies("strip-fused")),
        decodes_(options.applies("convert-fused")),
        layout_{.tiled = tensor_.tiled,
                .element_bytes = std::max<std::size_t>(tensor_.bits / 8, 1),
                .rows = tensor_.rows,
                .columns = tensor_.columns,
                .shard_rows = tensor_.shard_rows,
                .shard_columns = tensor_.shard_columns,
                .alignment = tensor_.alignment},
        new_output_(buffer_source(options, elements() * output_width())) {
    if (tensor_.block_float && (!tensor_.tiled || !to_f32_ || strips_))
      throw std::invalid_argument("block floats stay in tiles, take --to f32, and cannot be stripped");
    if (to_f32_ ? !tensor_.block_float && tensor_.bits != 16 : decodes_)
      throw std::invalid_argument("a conversion takes --to f32, and bf16 or a block float");
    if (decodes_) return;
    if (tensor_.tiled && !strips_) new_tiles_ = buffer_source(options, tensor_.device_bytes());
    if (to_f32_)
      new_halfway_ = buffer_source(options, tensor_.block_float ? tensor_.pages() * 4096 : elements() * 2);
  }

  void run_device(std::size_t frame) { device_.write(frame); }

  Bytes read_back() {
    Bytes output = new_output_();
    if (decodes_) {
      using readbench::Type;
      const Type block_type = tensor_.bits == 8 ? Type::bfloat8_b : Type::bfloat4_b;
      device_.read([&](const Device::Shard& shard, const std::byte* from) {
        readbench::decode(output.get(), Type::f32, from, tensor_.block_float ? block_type : Type::bf16,
                          layout_, shard.offset, shard.bytes);
      });
    } else if (tensor_.block_float) {
      const Bytes tiles = copy_tiles();
      const Bytes floats = new_halfway_();
      habits_.unpack(floats.get(), tiles.get(), tensor_);
      habits_.untilize(output.get(), floats.get(), tensor_);
    } else if (to_f32_) {
      const Bytes halves = new_halfway_();
      read_in_row_order(halves.get());
      habits_.widen(output.get(), halves.get(), elements());
    } else {
      read_in_row_order(output.get());
    }
    return output;
  }

  // Reads all of the output, as its user would, and holds some 10,000 elements against the device's own.
  bool is_right(const std::byte* output, std::size_t frame) {
    const std::size_t width = output_width();
    for (std::size_t offset = 0, end = elements() * width; offset < end; offset += 64) seen_ = output[offset];
    const std::size_t step = elements() / 10'000 | 1;
    for (std::size_t i = frame % step; i < elements(); i += step) {
      std::uint32_t value = 0;
      std::memcpy(&value, output + i * width, width);
      const std::uint32_t sent = device_.element(i / tensor_.columns, i % tensor_.columns);
      if (value != (to_f32_ && tensor_.bits == 16 ? sent << 16 : sent)) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] std::size_t elements() const { return tensor_.rows * tensor_.columns; }
  [[nodiscard]] std::size_t output_width() const { return to_f32_ ? 4 : tensor_.bits / 8; }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) const {
    if (tuned_) return readbench::copy(to, from, bytes);
    if (tuned_for_reading_) return readbench::copy_for_reading(to, from, bytes);
    std::memcpy(to, from, bytes);
  }

  void read_in_row_order(std::byte* to) {
    if (strips_) {
      device_.read([&](const Device::Shard& shard, const std::byte* from) {
        readbench::strip(to, from, layout_, shard.offset, shard.bytes);
      });
    } else if (tensor_.tiled) {
      habits_.untilize(to, copy_tiles().get(), tensor_);
    } else {
      copy_rows(to);
    }
  }

  Bytes copy_tiles() {
    Bytes tiles = new_tiles_();
    device_.read([&](const Device::Shard& shard, const std::byte* from) {
      copy(tiles.get() + shard.offset, from, shard.bytes);
    });
    return tiles;
  }

  void copy_rows(std::byte* to) {
    const std::size_t width = tensor_.bits / 8;
    const std::size_t row_bytes = tensor_.columns * width;
    const std::size_t page_bytes = tensor_.page_bytes();
    device_.read([&](const Device::Shard& shard, const std::byte* from) {
      std::byte* corner = to + shard.top * row_bytes + shard.left * width;
      const std::size_t useful = std::min(tensor_.shard_columns, tensor_.columns - shard.left) * width;
      if (useful == row_bytes && page_bytes == row_bytes) return copy(corner, from, shard.bytes);
      for (std::size_t y = 0; y < shard.height; ++y)
        copy(corner + y * row_bytes, from + y * page_bytes, useful);
    });
  }

  Habits habits_;
  Tensor tensor_;
  Device device_;
  bool to_f32_, tuned_, tuned_for_reading_, strips_, decodes_;
  readbench::Layout layout_;
  BufferSource new_output_, new_tiles_, new_halfway_;
  volatile std::byte seen_{};
};

inline int run_program(int argc, char** argv, const Habits& habits) {
  return exit_code_of([&] {
    // A shard of 0 rows or columns has all of them.
    const Options options(
        argc, argv,
        {{"--rows", "337920"},
         {"--columns", "1"},
         {"--dtype", "bf16"},
         {"--layout", "tile"},
         {"--shard-rows", "5280"},
         {"--shard-columns", "0"},
         {"--align", "32"},
         {"--to", "same"},
         {"--dest", habits.dest}},
        {"remove-padding", "strip-fused", "convert-fused", "tune-copy", "tune-copy-for-reading",
         "reuse-destination", "huge-destination", "pool-destination"});
    Model model(options, habits);
    run_frames(options, model);
  });
}
