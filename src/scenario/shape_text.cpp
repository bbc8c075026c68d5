#include "scenario/shape_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "base/error.hpp"
#include "base/units.hpp"

namespace readbench {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

std::string with_plain_times(std::string_view text) {
  auto plain = lower(trim(text));
  for (const std::string_view times : {"×", "*"}) replace_all(plain, times, "x");
  return plain;
}

// What a framework's brackets hold, without any name before them.
std::string_view inside_brackets(std::string_view text) {
  constexpr std::string_view openers = "([{";
  constexpr std::string_view closers = ")]}";
  for (;;) {
    const auto open = text.find_first_of(openers);
    if (open == std::string_view::npos || text.find_first_of(decimal_digits) < open ||
        text.back() != closers[openers.find(text[open])]) {
      return text;
    }
    text = trim(text.substr(open + 1, text.size() - open - 2));
  }
}

[[noreturn]] void refuse_grid(std::string_view text) {
  throw UsageError(fmt::format("'{}' is not a grid", text), {"for example: 8x8"});
}

// Each range is the x and y of its first core and of its last.
Grid grid_of_ranges(std::string_view text) {
  const auto corners = numbers_in(text);
  if (corners.empty() || corners.size() % 4 != 0) refuse_grid(text);
  Grid least{corners[0], corners[1]};
  Grid most = least;
  std::size_t cores = 0;
  for (std::size_t i = 0; i < corners.size(); i += 4) {
    const Grid first{corners[i], corners[i + 1]};
    const Grid last{corners[i + 2], corners[i + 3]};
    if (last.x < first.x || last.y < first.y) refuse_grid(text);
    cores += (last.x - first.x + 1) * (last.y - first.y + 1);
    least = {std::min(least.x, first.x), std::min(least.y, first.y)};
    most = {std::max(most.x, last.x), std::max(most.y, last.y)};
  }
  const Grid bounds{most.x - least.x + 1, most.y - least.y + 1};
  return bounds.cores() == cores ? bounds : grid_of(cores);
}

Grid grid_in(std::string_view text) {
  const auto plain = with_plain_times(text);
  const auto bare = inside_brackets(plain);
  if (bare == plain) {
    const auto sides = split(plain, 'x');
    if (sides.size() != 2) refuse_grid(text);
    return {parse_count(sides[0], 1, max_cores), parse_count(sides[1], 1, max_cores)};
  }
  const auto numbers = numbers_in(bare);
  if (numbers.size() != 2) return grid_of_ranges(text);
  if (numbers[0] == 0 || numbers[1] == 0) refuse_grid(text);
  return bare.starts_with('y') ? Grid{numbers[1], numbers[0]} : Grid{numbers[0], numbers[1]};
}

}  // namespace

std::vector<std::size_t> numbers_in(std::string_view text) {
  std::vector<std::size_t> numbers;
  for (auto at = text.find_first_of(decimal_digits); at != std::string_view::npos;) {
    const auto end = text.find_first_not_of(decimal_digits, at);
    numbers.push_back(parse_count(text.substr(at, end - at), 0, max_cores));
    at = text.find_first_of(decimal_digits, end);
  }
  return numbers;
}

std::vector<std::size_t> parse_shape(std::string_view text) {
  const auto plain = with_plain_times(text);
  auto bare = inside_brackets(plain);
  const bool bracketed = bare != plain;
  if (bracketed && bare.empty()) return {1};  // a scalar
  if (bracketed && bare.ends_with(',')) bare.remove_suffix(1);
  const bool by_commas = bare.find('x') == std::string_view::npos;
  const auto parts = split(bare, by_commas ? ',' : 'x');
  if (parts.size() > max_dimensions) {
    throw UsageError(
        fmt::format("'{}' has {} dimensions, and the limit is {}", text, parts.size(), max_dimensions),
        {"multiply the leading ones together; only the last two affect the layout"});
  }
  std::vector<std::size_t> shape;
  for (const auto& part : parts) {
    try {
      const bool padded = trim(part).ends_with(']');
      shape.push_back(parse_count(padded ? part.substr(0, part.find('[')) : part, 1, max_bytes));
    } catch (const UsageError&) {
      throw UsageError(fmt::format("'{}' in '{}' is not a dimension from 1 to 2^56", trim(part), text),
                       {"for example: 1x1x337920x1"});
    }
  }
  // Commas also separate thousands, so 337,920 on its own could be one dimension or two.
  const auto could_be_thousands = [](const std::string& part) { return part.size() == 3 && part[0] != ' '; };
  if (!bracketed && by_commas && parts.size() > 1 && parts[0].size() <= 3 &&
      std::all_of(parts.begin() + 1, parts.end(), could_be_thousands)) {
    throw UsageError(fmt::format("'{}' could be one dimension or {}", text, parts.size()),
                     {fmt::format("write {} or {}", join(parts, ""), join(parts, "x"))});
  }
  return shape;
}

Sides parse_sides(std::string_view text) {
  const auto sides = parse_shape(text);
  if (sides.size() != 2)
    throw UsageError(fmt::format("'{}' is not rows by columns", text), {"for example: 32x64"});
  return {sides[0], sides[1]};
}

Grid parse_grid(std::string_view text) {
  const Grid grid = grid_in(text);
  if (grid.cores() > max_cores) {
    throw UsageError(
        fmt::format("a grid of {} has more than the limit of {} cores", text, format_count(max_cores)));
  }
  return grid;
}

}  // namespace readbench
