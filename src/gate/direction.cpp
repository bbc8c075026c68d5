#include "gate/direction.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace readbench {
namespace {

// "decodeTokens/s(GB)" gives decode, tokens, per, s and gb.
std::vector<std::string> words_of(std::string_view name) {
  std::string spaced;
  char last = ' ';
  for (const char c : name) {
    if (c >= 'A' && c <= 'Z' && last >= 'a' && last <= 'z') spaced += ' ';
    if (c == '/') spaced += " per";
    spaced += std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : ' ';
    last = c;
  }
  auto words = split(lower(spaced), ' ');
  std::erase(words, "");
  return words;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool names_a_time(std::string_view word) {
  return is_among(word, {"time", "latency", "duration", "seconds", "ms", "us", "ns"});
}

bool is_unit_of_time(std::string_view word) {
  return is_among(word,
                  {"s", "sec", "secs", "second", "seconds", "ms", "us", "ns", "minute", "hour", "cycle"});
}

bool names_a_rate(std::string_view word) {
  return is_among(word, {"fps", "gbps", "mbps", "iops", "throughput", "bandwidth"}) ||
         word.ends_with("flops") || word.starts_with("speedup");
}

}  // namespace

std::optional<Better> better_direction(std::string_view measurement) {
  if (measurement.ends_with("(s)")) return Better::lower;
  const auto words = words_of(measurement);
  const bool is_time_to = words.size() > 1 && words[0] == "time" && words[1] == "to";
  // The last word that says anything is the quantity, as in bandwidth_test_time, unless a condition follows
  // it, as in latency_at_full_throughput.
  std::optional<Better> better;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto& word = words[i];
    if (better && is_among(word, {"at", "for", "under", "with"})) break;
    if (word == "per" && i + 1 < words.size() && is_unit_of_time(words[i + 1])) {
      // In decode_time/s the stroke gives the unit, and in tokens/s it makes a rate.
      const bool gives_unit =
          is_time_to || (i > 0 && (names_a_time(words[i - 1]) || words[i - 1] == "elapsed"));
      return gives_unit ? Better::lower : Better::higher;
    }
    if (names_a_rate(word)) better = Better::higher;
    if (names_a_time(word) || word == "cycles") better = Better::lower;
  }
  return better;
}

std::optional<Better> judged_direction(const Run& run, std::string_view step, std::string_view measurement) {
  if (const auto metric = run.metrics.find(measurement); metric != run.metrics.end()) return metric->second;
  // Its fixes are chosen for the frame. Where the link limits that, those of equal frames differ in the
  // host's time by a factor of two, and noise chooses among them.
  if (run.origin == Origin::suite && step.ends_with("/arm:all"))
    return equal_ignoring_case(measurement, "frames_per_second") ? std::optional(Better::higher)
                                                                 : std::nullopt;
  if (equal_ignoring_case(measurement, "time(s)")) return Better::lower;
  if (run.origin == Origin::suite || run.origin == Origin::google_benchmark) return {};
  return better_direction(measurement);
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  const auto folded = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, folded, folded);
}

std::optional<Better> FigureChoice::direction_of(const Run& run, std::string_view step,
                                                 std::string_view measurement) const {
  if (measurements.empty()) return judged_direction(run, step, measurement);
  for (const auto& [name, better] : measurements) {
    if (equal_ignoring_case(name, measurement)) return better;
  }
  return {};
}

}  // namespace readbench
