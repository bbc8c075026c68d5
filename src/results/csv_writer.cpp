#include "results/csv_writer.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/encoding.hpp"

namespace readbench {

bool could_be_formula(std::string_view text) {
  const auto first = text.find_first_not_of(" '\n");
  return first != std::string_view::npos && text.find_first_of("=+-@\t\r") == first;
}

std::string csv_text(std::string_view text) {
  std::string cell;
  if (could_be_formula(text)) cell += '\'';
  for (const char c : valid_utf8(text)) cell.append(c == '"' ? 2 : 1, c);
  return text.find_first_of(",\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

std::string csv_number(double value) {
  if (value == std::floor(value) && std::abs(value) < 0x1p62) {
    return std::to_string(static_cast<std::int64_t>(value));
  }
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

std::string csv_line(const std::vector<std::string>& cells) { return join(cells, ",") + "\r\n"; }

std::string run_csv(const RunInfo& run) {
  return std::string(run_csv_header) +
         csv_line({format_timestamp(run.start), format_timestamp(run.end), csv_text(run.run_type),
                   csv_text(run.model), "", "", "", csv_text(run.config_params), csv_text(run.precision), "",
                   "", "", "", ""});
}

std::string measurement_csv_rows(const StepRows& record) {
  const auto start = format_timestamp(record.start);
  const auto end = format_timestamp(record.end);
  const auto warm_up = record.warm_up_iterations ? std::to_string(*record.warm_up_iterations) : "";
  std::string rows;
  for (const auto& [name, value, target] : record.measurements) {
    if (!std::isfinite(value) || !std::isfinite(target.value_or(0))) {
      throw Failure(name + " of " + record.step + " is not a finite number");
    }
    rows += csv_line({start, end, std::to_string(record.iteration), csv_text(record.step), csv_text(name),
                      csv_number(value), warm_up, target ? csv_number(*target) : "", "", ""});
  }
  return rows;
}

}  // namespace readbench
