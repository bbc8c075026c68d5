#include "convert/conversion.hpp"

#include <stdexcept>

#include "kernels/strip_kernels.hpp"

namespace readbench {
namespace {

Geometry device_geometry(Layout layout, Type device) {
  if (device < Type::f32 || device > Type::bfloat4_b) throw std::invalid_argument("there is no such Type");
  if (is_block(device) && !layout.tiled) throw std::invalid_argument("a block float exists only in tiles");
  layout.element_bytes = bytes_of(1, device);
  return geometry_of(layout, is_block(device) ? block_tile_bytes(layout, value_bits(device)) : 0);
}

void check_host(Type host) {
  if (host != Type::f32 && host != Type::bf16)
    throw std::invalid_argument("the host's type must be f32 or bf16");
}

}  // namespace

Conversion::Conversion(const Layout& layout, Type device_type, Type host_type)
    : device(device_type), host(host_type), geometry(device_geometry(layout, device)) {
  static const TileKernels& best = widest_usable(all_tile_kernels());
  page = {.stride = geometry.page_stride,
          .rows = geometry.page_rows,
          .faces_across = geometry.page_columns / face_side,
          .face_rows = geometry.face_rows,
          .exponent_bytes = is_block(device) ? block_exponent_bytes(layout) : 0};
  host_pitch = bytes_of(layout.columns, host);
  kernels = &best;
  streams_to_host = host_bytes(layout, host) >= large_strip_bytes;
  streams_to_device = geometry.padded_bytes >= large_strip_bytes;
}

std::size_t device_bytes(const Layout& layout, Type device) {
  return device_geometry(layout, device).padded_bytes;
}

std::size_t host_bytes(const Layout& layout, Type host) {
  check_host(host);
  return packed_bytes({.element_bytes = bytes_of(1, host),
                       .batches = layout.batches,
                       .rows = layout.rows,
                       .columns = layout.columns});
}

void decode(void* to, Type host, const void* from, Type device, const Layout& layout) {
  const Conversion conversion(layout, device, host);
  decode_chunk(static_cast<std::byte*>(to),
               {static_cast<const std::byte*>(from), conversion.geometry.padded_bytes}, 0, conversion);
}

void decode(void* to, Type host, const void* from, Type device, const Layout& layout, std::size_t offset,
            std::size_t bytes) {
  const Conversion conversion(layout, device, host);
  check_chunk(conversion.geometry, offset, bytes);
  decode_chunk(static_cast<std::byte*>(to), {static_cast<const std::byte*>(from), bytes}, offset, conversion);
}

void encode(void* to, Type device, const void* from, Type host, const Layout& layout) {
  encode_all(static_cast<std::byte*>(to), static_cast<const std::byte*>(from),
             Conversion(layout, device, host));
}

}  // namespace readbench
