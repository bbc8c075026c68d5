#include "base/table.hpp"

#include <algorithm>
#include <cmath>

namespace readbench {
namespace {

std::size_t code_points(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace

std::string format_table(const std::vector<TableRow>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), code_points(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - code_points(row[i]), ' ');
      line += "  " + (alignment[i] == 'r' ? gap + row[i] : row[i] + gap);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

std::string format_bar(double fraction, std::size_t width) {
  if (!(fraction > 0)) return "";
  const auto length = std::lround(std::min(fraction, 1.0) * static_cast<double>(width));
  return length == 0 ? "|" : std::string(static_cast<std::size_t>(length), '#');
}

}  // namespace readbench
