// The type that the user needs on the host, and the way to it in one pass.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/text.hpp"
#include "kernels/geometry.hpp"
#include "readbench/convert.hpp"
#include "scenario/dtype.hpp"
#include "scenario/read_method.hpp"

namespace readbench {

// The types as readbench::decode names them. It has none for one that is only moved.
std::optional<Type> library_type(Dtype dtype);
Type library_type(HostType type);

// It is `none` where the tensor has that type already.
enum class ConversionNeed { none, needed, impossible };
ConversionNeed conversion_of(Dtype dtype, HostType to);

// Empty unless it is impossible.
std::optional<std::string> why_not_converted(Dtype dtype, HostType to);

// The same pages, with elements of the host's type and no padding between the pages.
Geometry converted_geometry(const Geometry& geometry, HostType to);

// readbench::decode's plan, for a conversion that is needed.
struct Conversion;
std::shared_ptr<const Conversion> plan_decode(const Layout& layout, Dtype dtype, HostType to);

}  // namespace readbench
