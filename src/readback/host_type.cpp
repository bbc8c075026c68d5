#include "readback/host_type.hpp"

#include <fmt/format.h>

#include "convert/conversion.hpp"

namespace readbench {

std::optional<Type> library_type(Dtype dtype) {
  if (dtype == Dtype::f32) return Type::f32;
  if (dtype == Dtype::bf16) return Type::bf16;
  if (dtype == Dtype::bf8_b) return Type::bfloat8_b;
  if (dtype == Dtype::bf4_b) return Type::bfloat4_b;
  return {};
}

Type library_type(HostType type) { return type == HostType::f32 ? Type::f32 : Type::bf16; }

ConversionNeed conversion_of(Dtype dtype, HostType to) {
  if (to == HostType::unchanged) return ConversionNeed::none;
  const auto from = library_type(dtype);
  if (!from) return ConversionNeed::impossible;
  return from == library_type(to) ? ConversionNeed::none : ConversionNeed::needed;
}

std::optional<std::string> why_not_converted(Dtype dtype, HostType to) {
  if (conversion_of(dtype, to) != ConversionNeed::impossible) return {};
  return fmt::format("{} is not converted to {}; only bf16, f32, bfloat8_b and bfloat4_b are",
                     dtype_names(dtype), host_type_names(to));
}

Geometry converted_geometry(const Geometry& geometry, HostType to) {
  Layout layout = geometry.layout;
  layout.element_bytes = to == HostType::f32 ? 4 : 2;
  layout.alignment = 1;
  layout.pitch = 0;
  return geometry_of(layout);
}

std::shared_ptr<const Conversion> plan_decode(const Layout& layout, Dtype dtype, HostType to) {
  const auto from = library_type(dtype);
  if (!from) return nullptr;
  return std::make_shared<Conversion>(layout, *from, library_type(to));
}

}  // namespace readbench
