// How fast is readbench::encode, from a cold array into the pages that a device would read? The baseline is
// memcpy of the array's bytes.
#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "benches/catalogue.hpp"
#include "benches/library_calls.hpp"
#include "convert/conversion.hpp"
#include "convert/values.hpp"
#include "harness/case_setup.hpp"

namespace readbench {
namespace {

// The array's type. It has the name of decode's axis, as --to is the type on the host either way.
constexpr Axis<HostType> array_type{"to", "bf16",
                                    [](std::string_view text) { return host_type_names.parse(text); },
                                    [](const HostType& type) { return host_type_names(type); }};

std::uint32_t value_at(const std::byte* value, Type type) {
  return type == Type::f32 ? load_value<Type::f32>(value) : load_value<Type::bf16>(value);
}

// The values of one row of a face, which share an exponent if they are block floats.
void encode_face_row(std::byte* page, std::size_t index, std::span<const std::uint32_t> values,
                     const Conversion& conversion) {
  std::uint32_t exponent = 0;
  for (const std::uint32_t value : values) exponent = std::max(exponent, value >> 23 & 0xFF);
  page[index / face_side] = static_cast<std::byte>(exponent);
  std::byte* const stored = page + block_exponent_bytes(conversion.geometry.layout);
  for (const std::uint32_t value : values) {
    const std::size_t bit = index++ * value_bits(conversion.device);
    stored[bit / 8] |= static_cast<std::byte>(round_to_block(value, exponent, conversion.device) << bit % 8);
  }
}

// What encode must give, worked out a value at a time. `g` counts a block float as one byte.
std::vector<std::byte> expected_pages(const std::byte* array, const Geometry& g,
                                      const Conversion& conversion) {
  std::vector<std::byte> pages(g.padded_bytes);
  std::vector<std::uint32_t> values;
  for (std::size_t row = 0; row < g.layout.batches * g.layout.rows; ++row) {
    for (std::size_t column = 0; column < g.layout.columns; ++column) {
      const std::uint32_t value = value_at(array + conversion.host_offset(row, column), conversion.host);
      if (conversion.device == Type::f32) {
        store_value<Type::f32, Type::f32>(&pages[g.offset_of(row, column)], value);
      } else if (conversion.device == Type::bf16 && conversion.host == Type::f32) {
        store_value<Type::bf16, Type::f32>(&pages[g.offset_of(row, column)], value);
      } else if (conversion.device == Type::bf16) {
        store_value<Type::bf16, Type::bf16>(&pages[g.offset_of(row, column)], value);
      } else {
        values.push_back(value);
        if (values.size() < face_side && column + 1 < g.layout.columns) continue;
        const std::size_t first = column + 1 - values.size();
        const std::size_t index = g.index_in_tile(row % g.layout.rows % g.page_rows, first % g.page_columns);
        encode_face_row(&pages[g.offset_of(row, first) - index], index, values, conversion);
        values.clear();
      }
    }
  }
  return pages;
}

Operation build_encode(CaseSetup& setup) {
  const Workload workload = setup[axis::workload];
  const Geometry geometry = workload.geometry();
  const auto conversion = plan_decode(geometry.layout, workload.dtype, setup[array_type]);
  const bool library = setup[axis::call] == Call::library;
  const std::size_t host_size = host_bytes(geometry.layout, conversion->host);
  const std::size_t target_size = library ? geometry.padded_bytes : host_size;
  setup.expect_memory(host_size + 2 * target_size);
  const auto to = setup.source(target_size);
  auto& array = setup.destination(host_size, "array");
  const Pattern values;
  values.fill(array.bytes());
  const auto expected = std::make_shared<const std::vector<std::byte>>(
      library ? expected_pages(array.bytes().data(), geometry, *conversion) : std::vector<std::byte>{});
  if (library) setup.note("convert_kernel", std::string(isa_name(conversion->kernels->isa)));

  // The array stays the same, so the pages are overwritten before each run.
  return {.prepare =
              [=, &array] {
                array.prepare(true);
                values.next().fill_cold(to);
              },
          .run =
              [=, from = array.bytes()](Stopwatch& watch) {
                time_call(watch, Stage::convert, "convert", [&] {
                  if (library) return encode_all(to.data(), from.data(), *conversion);
                  std::memcpy(to.data(), from.data(), from.size());
                });
              },
          .verify = [=] { return library ? check_equal(to, *expected) : values.check(to); },
          .stages = {Stage::convert},
          .traffic = Traffic{target_size, library ? workload.useful_bytes() : host_size}};
}

std::optional<std::string> why_no_encode(const Case& measured, const DeviceInfo& /*device*/) {
  if (measured[array_type] == HostType::unchanged) return "the array must be f32 or bf16";
  return why_not_converted(measured[axis::workload].dtype, measured[array_type]);
}

}  // namespace

const Benchmark& padding_encode() {
  static const Benchmark benchmark{
      .name = "padding/encode",
      .axes = {axis::workload.over({"4096x4096-bf16-tile-a32-interleaved-8x8",
                                    "1000x1000-bf16-tile-a32-interleaved-8x8",
                                    "4096x4096-bfloat8_b-tile-a32-interleaved-8x8"}),
               array_type, both_calls(), axis::pages.optional()},
      .build = build_encode,
      .why_not = why_no_encode};
  return benchmark;
}

}  // namespace readbench
