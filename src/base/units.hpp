// Sizes, times and rates, as people type and read them. GB is 10^9 bytes and GiB is 2^30.
// Every parser throws UsageError with the text and an example.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace readbench {

inline constexpr std::size_t kib = std::size_t{1} << 10;
inline constexpr std::size_t mib = std::size_t{1} << 20;
inline constexpr std::size_t gib = std::size_t{1} << 30;

// No size may exceed this, so sums and small multiples of sizes cannot overflow.
inline constexpr std::size_t max_bytes = std::size_t{1} << 56;

// A whole number from `least` to `most`, with or without thousands separators.
std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most);

struct ListItems {
  std::vector<std::string> items;
  std::optional<std::string> note;  // if the text could also be one number, as 64,128,256 could
};

// A comma always separates. An item with a leading zero is refused, as 1,048,576 was not meant as a list.
ListItems split_list(std::string_view text);

// For a flag that takes one number: a note that says so, if the text could also be a list.
std::optional<std::string> note_if_list_like(std::string_view text);

// Such a list of counts from 1 to `most`, without repeats.
std::vector<std::size_t> parse_counts(const std::string& text, std::size_t most);

// A finite number above zero, alone or with its unit: 240 fps or 2,000 frames/s.
double parse_frame_rate(std::string_view text);

// 675840, 675,840, 660KiB or 21.6MB; above zero. K, M and G alone are binary.
std::size_t parse_bytes(std::string_view text);

// 10.5ms, 200ns or 2s. A bare number is seconds.
double parse_seconds(std::string_view text);

// 2GB/s, 2GBps or 3GiB/s, in bytes a second.
double parse_rate(std::string_view text);

// Whether the text ends as a rate does, and is therefore no time.
bool has_rate_unit(std::string_view text);

// A list in the kernel's form, such as 0-3,8, in the order given and without repeats.
std::vector<int> parse_id_list(std::string_view text);

std::string format_count(std::size_t count);       // 21,626,880
std::string format_size(std::size_t bytes);        // 20.6 MiB
std::string format_seconds(double seconds);        // 1.93 ms
std::string format_rate(double bytes_a_second);    // 11.2 GB/s
std::string format_figure(double value);           // three significant digits, never an exponent
std::string format_percent(double fraction);       // 97%, 3.1% or under 0.1%; 0% and 100% are exact
std::string format_id_list(std::vector<int> ids);  // 0-3,8

// `part` over `whole`, for any two numbers.
template <class Part, class Whole>
constexpr double ratio_of(Part part, Whole whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace readbench
