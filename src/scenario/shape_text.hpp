// Shapes and grids, as people type them and as frameworks print them. Every parser throws UsageError.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "scenario/workload.hpp"

namespace readbench {

// Those of cores or devices, whatever stands between them.
std::vector<std::size_t> numbers_in(std::string_view text);

// 1x1x337920x1, 1×32, [1, 32], (1024,), torch.Size([1, 32]) or Shape([1, 19[32], 768]), whose padding is
// dropped.
std::vector<std::size_t> parse_shape(std::string_view text);

// Two dimensions, in any of those forms.
Sides parse_sides(std::string_view text);

// 8x7, CoreGrid(x=8, y=7), or ranges of cores such as {[(x=0,y=0) - (x=7,y=6)]} or
// [{"start":{"x":0,"y":0},"end":{"x":7,"y":6}]. Ranges that are no rectangle together become the squarest
// grid of as many cores.
Grid parse_grid(std::string_view text);

}  // namespace readbench
