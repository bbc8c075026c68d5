#include "scenario/device_image.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/units.hpp"
#include "host/memory.hpp"
#include "scenario/read_plan.hpp"

namespace readbench {

DeviceImage::DeviceImage(const Workload& workload) : workload_(workload), geometry_(workload.geometry()) {
  require_memory(geometry_.padded_bytes, "the tensor");
  memory_ =
      Mapping::guarded(geometry_.padded_bytes, geometry_.padded_bytes < mib ? base_page_bytes() : 2 * mib);
  memory_.advise_huge(true);
  const auto image = memory_.bytes().first(geometry_.padded_bytes);
  if (workload.scattered) {
    for (const auto& extent : shard_extents(workload))
      pattern_.fill(image.subspan(extent.offset, extent.row_bytes), extent.target_offset);
  } else if (geometry_.packed() || workload.encoded()) {
    pattern_.fill(image);
  } else {
    pattern_.fill(image, max_bytes);
    place_elements(image);
  }
}

// Goes from each element to its place, the opposite way to the strip kernels, and shares no loop with them.
void DeviceImage::place_elements(std::span<std::byte> image) const {
  const Layout& layout = geometry_.layout;
  const std::size_t element = layout.element_bytes;
  const std::size_t run_columns = layout.tiled ? face_side : layout.shard_columns;
  std::vector<std::byte> block(64 * kib);
  std::size_t row = 0;
  std::size_t column = 0;
  for (std::size_t position = 0; position < geometry_.packed_bytes; position += block.size()) {
    auto rest = std::span(block).first(std::min(block.size(), geometry_.packed_bytes - position));
    pattern_.fill(rest, position);
    while (!rest.empty()) {
      const std::size_t columns =
          std::min({run_columns - column % run_columns, layout.columns - column, rest.size() / element});
      std::memcpy(&image[geometry_.offset_of(row, column)], rest.data(), columns * element);
      rest = rest.subspan(columns * element);
      column += columns;
      if (column == layout.columns) {
        column = 0;
        ++row;
      }
    }
  }
}

void DeviceImage::renew(Pattern pattern) {
  pattern.renew(memory_.bytes().first(geometry_.padded_bytes), pattern_);
  pattern_ = pattern;
}

std::size_t DeviceImage::check_packed(std::span<const std::byte> delivered) const {
  return pattern_.check(delivered);
}

std::size_t DeviceImage::check_padded(std::span<const std::byte> delivered) const {
  if (workload_.arrives_packed()) return check_packed(delivered);
  if (workload_.reads == 1) return check_equal(delivered, image());
  std::size_t checked = 0;
  for (const auto& read : shard_extents(workload_)) {
    checked += check_equal(delivered.subspan(read.target_offset, read.row_bytes),
                           image().subspan(read.offset, read.row_bytes), read.target_offset);
  }
  return checked;
}

}  // namespace readbench
