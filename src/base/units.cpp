#include "base/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <set>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace readbench {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

constexpr auto size_units = std::to_array<Unit>({{"", 1},
                                                 {"b", 1},
                                                 {"byte", 1},
                                                 {"bytes", 1},
                                                 {"k", 0x1p10},
                                                 {"m", 0x1p20},
                                                 {"g", 0x1p30},
                                                 {"t", 0x1p40},
                                                 {"kb", 1e3},
                                                 {"mb", 1e6},
                                                 {"gb", 1e9},
                                                 {"tb", 1e12},
                                                 {"kib", 0x1p10},
                                                 {"mib", 0x1p20},
                                                 {"gib", 0x1p30},
                                                 {"tib", 0x1p40}});
constexpr auto time_units = std::to_array<Unit>({{"", 1},
                                                 {"s", 1},
                                                 {"ms", 1e-3},
                                                 {"us", 1e-6},
                                                 {"µs", 1e-6},
                                                 {"μs", 1e-6},
                                                 {"ns", 1e-9},
                                                 {"min", 60},
                                                 {"sec", 1},
                                                 {"seconds", 1},
                                                 {"msec", 1e-3},
                                                 {"usec", 1e-6},
                                                 {"nsec", 1e-9}});
constexpr auto frame_units = std::to_array<Unit>({{"", 1}, {"fps", 1}, {"frames/s", 1}, {"hz", 1}});
constexpr auto no_unit = std::to_array<Unit>({{"", 1}});

// Commas pass only as thousands separators, so that a decimal comma is refused rather than misread.
std::optional<std::string> without_separators(std::string_view text) {
  const auto whole = text.substr(0, text.find_first_not_of("0123456789,"));
  const auto groups = split(whole, ',');
  if (groups.size() > 1 && (groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0')) return {};
  if (std::any_of(groups.begin() + 1, groups.end(), [](const auto& group) { return group.size() != 3; })) {
    return {};
  }
  return join(groups, "") + std::string(text.substr(whole.size()));
}

std::optional<double> quantity(std::string_view text, std::span<const Unit> units) {
  const auto plain = without_separators(trim(text));
  if (!plain) return {};
  double number = 0;
  const auto [end, error] = std::from_chars(plain->data(), plain->data() + plain->size(), number);
  if (error != std::errc{}) return {};
  const auto unit = std::ranges::find(units, lower(trim(end)), &Unit::name);
  if (unit == units.end()) return {};
  const double value = number * unit->scale;
  return std::isfinite(value) && value > 0 ? std::optional(value) : std::nullopt;
}

// Digits in groups of three, of which none starts with a zero, and then perhaps a unit.
bool is_list_or_number(std::string_view text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789,"));
  return digits.find(',') != std::string_view::npos && digits.find(",0") == std::string_view::npos &&
         text.find(',', digits.size()) == std::string_view::npos && without_separators(text);
}

// The size in a rate: the 2GB of 2GB/s.
std::optional<std::string_view> size_in_rate(std::string_view text) {
  const auto rate = trim(text);
  for (const std::string_view per_second : {"/s", "/sec", "ps"}) {
    if (lower(rate).ends_with(per_second)) return rate.substr(0, rate.size() - per_second.size());
  }
  return {};
}

[[noreturn]] void refuse(std::string_view text, std::string_view what, std::string_view example) {
  throw UsageError(fmt::format("'{}' is not {}", text, what), {fmt::format("for example: {}", example)});
}

}  // namespace

std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most) {
  const auto plain = without_separators(trim(text)).value_or("");
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), count);
  if (error != std::errc{} || *end != '\0' || count < least || count > most) {
    throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, format_count(least),
                                 format_count(most)));
  }
  return count;
}

double parse_frame_rate(std::string_view text) {
  const auto value = quantity(text, frame_units);
  if (!value) refuse(text, "a number above zero", "2000 or 240fps");
  return *value;
}

std::size_t parse_bytes(std::string_view text) {
  const auto value = quantity(text, size_units);
  const bool part_of_a_byte = value && *value != std::floor(*value) && quantity(text, no_unit);
  if (!value || *value < 1 || *value > static_cast<double>(max_bytes) || part_of_a_byte) {
    refuse(text, "a size from 1 B to 2^56 B", "675840, 675,840, 660KiB or 21.6MB");
  }
  return static_cast<std::size_t>(std::llround(*value));
}

double parse_seconds(std::string_view text) {
  const auto value = quantity(text, time_units);
  if (!value || *value < 1e-12 || *value > 1e6)
    refuse(text, "a time above zero and under 10^6 s", "10.5ms, 200ns or 2s");
  return *value;
}

double parse_rate(std::string_view text) {
  const auto size = size_in_rate(text).value_or("");
  if (size.ends_with('b') && size.find_first_of("KMGT") != std::string_view::npos) {
    refuse(text, "a rate in bytes: a small b means bits", "2GB/s");
  }
  const auto value = lower(size).ends_with('b') ? quantity(size, size_units) : std::nullopt;
  if (!value || *value < 1) refuse(text, "a rate above zero, with its unit", "2GB/s or 800MiB/s");
  return *value;
}

bool has_rate_unit(std::string_view text) { return size_in_rate(text).has_value(); }

std::vector<int> parse_id_list(std::string_view text) {
  constexpr std::size_t most = 65535;
  std::vector<int> ids;
  std::set<std::size_t> seen;
  for (const auto& item : split(trim(text), ',')) {
    const auto ends = split(item, '-');
    const auto is_number = [](std::string_view end) {
      return !trim(end).empty() && trim(end).find_first_not_of("0123456789") == std::string_view::npos;
    };
    if (ends.size() > 2 || !std::ranges::all_of(ends, is_number)) refuse(text, "a list of numbers", "0-3,8");
    const auto first = parse_count(ends.front(), 0, most);
    const auto last = parse_count(ends.back(), first, most);
    for (auto id = first; id <= last; ++id) {
      if (seen.insert(id).second) ids.push_back(static_cast<int>(id));
    }
  }
  return ids;
}

ListItems split_list(std::string_view text) {
  ListItems list{split(text, ',')};
  for (const auto& item : list.items) {
    const auto value = trim(item);
    if (list.items.size() > 1 && value.size() > 1 && value[0] == '0' && value[1] >= '0' && value[1] <= '9') {
      throw UsageError(fmt::format("'{}' is a list, and its item '{}' has a leading zero", text, value),
                       {"in a list a comma always separates; for one number, write " + join(list.items, "")});
    }
  }
  if (is_list_or_number(trim(text))) {
    list.note = fmt::format("{} was taken as a list of {} values; for one number, write {}", trim(text),
                            list.items.size(), join(list.items, ""));
  }
  return list;
}

std::optional<std::string> note_if_list_like(std::string_view text) {
  if (!is_list_or_number(trim(text))) return {};
  return fmt::format("{} was taken as the one number {}, and not as a list", trim(text),
                     join(split(trim(text), ','), ""));
}

std::vector<std::size_t> parse_counts(const std::string& text, std::size_t most) {
  std::vector<std::size_t> counts;
  for (const auto& item : split_list(text).items) {
    const std::size_t count = parse_count(item, 1, most);
    if (std::ranges::count(counts, count) == 0) counts.push_back(count);
  }
  return counts;
}

std::string format_count(std::size_t count) {
  auto text = std::to_string(count);
  for (auto at = text.size(); at > 3; at -= 3) text.insert(at - 3, ",");
  return text;
}

std::string format_figure(double value) {
  const double size = std::abs(value);
  if (!std::isfinite(value) || size == 0) return fmt::format("{}", value);
  if (size >= 99.95 && size < 1e18) {
    return (value < 0 ? "-" : "") + format_count(static_cast<std::size_t>(std::llround(size)));
  }
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(size * 1.0005)));
  return fmt::format("{:.{}f}", value, std::clamp(decimals, 0, 9));
}

std::string format_size(std::size_t bytes) {
  for (const auto& [name, unit] : {std::pair{"GiB", gib}, {"MiB", mib}, {"KiB", kib}}) {
    if (bytes < unit) continue;
    if (bytes % unit == 0) return fmt::format("{} {}", format_count(bytes / unit), name);
    return fmt::format("{} {}", format_figure(ratio_of(bytes, unit)), name);
  }
  return fmt::format("{} B", format_count(bytes));
}

std::string format_seconds(double seconds) {
  if (seconds == 0) return "0 s";
  for (const auto& [name, unit] : {std::pair{"s", 1.0}, {"ms", 1e-3}, {"us", 1e-6}}) {
    if (std::abs(seconds) >= unit * 0.9995) return fmt::format("{} {}", format_figure(seconds / unit), name);
  }
  return fmt::format("{} ns", format_figure(seconds * 1e9));
}

std::string format_rate(double bytes_a_second) { return format_figure(bytes_a_second / 1e9) + " GB/s"; }

std::string format_percent(double fraction) {
  const double percent = 100 * fraction;
  if (percent > 0 && percent < 0.05) return "under 0.1%";
  if (percent >= 99.95 && percent < 100) return "over 99.9%";
  const bool near_an_end = std::abs(percent) < 10 || (percent > 99 && percent < 100);
  return fmt::format("{}%", near_an_end ? std::round(10 * percent) / 10 : std::round(percent));
}

std::string format_id_list(std::vector<int> ids) {
  std::ranges::sort(ids);
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    while (last + 1 < ids.size() && ids[last + 1] <= ids[last] + 1) ++last;
    runs.push_back(ids[first] == ids[last] ? std::to_string(ids[first])
                                           : fmt::format("{}-{}", ids[first], ids[last]));
  }
  return join(runs, ",");
}

}  // namespace readbench
