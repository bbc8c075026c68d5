// The two files of a CSV pair.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "results/csv_table.hpp"
#include "results/formats.hpp"
#include "results/spelling.hpp"

namespace readbench {
namespace {

namespace run_file {
enum : std::size_t {
  start,
  end,
  run_type,
  model,
  config_params,
  precision,
  first_other,
  first_count = first_other + 4
};
constexpr auto columns = std::to_array<CsvColumn>({{"run_start_ts", true},
                                                   {"run_end_ts", true},
                                                   {"run_type", true},
                                                   {"ml_model_name", true},
                                                   {.name = "config_params", .guarded = true},
                                                   {"precision"},
                                                   {"ml_model_type"},
                                                   {"dataset_name"},
                                                   {"profiler_name"},
                                                   {"image_dimension"},
                                                   {"num_layers"},
                                                   {"batch_size"},
                                                   {"input_sequence_length"},
                                                   {"output_sequence_length"}});
}  // namespace run_file

namespace measurement_file {
enum : std::size_t { start, end, iteration, step, name, value, warm_up, target, power, temperature };
constexpr auto columns = std::to_array<CsvColumn>({{"step_start_ts"},
                                                   {"step_end_ts"},
                                                   {"iteration", true},
                                                   {"step_name", true},
                                                   {"measurement_name", true},
                                                   {"value", true, true},
                                                   {"step_warm_up_num_iterations"},
                                                   {.name = "target", .numeric = true, .guarded = true},
                                                   {"device_power", false, true},
                                                   {"device_temperature", false, true}});
}  // namespace measurement_file

// Only some commands need dates, so a bad one is kept for them to refuse. Neighbouring rows share theirs.
class DateColumn {
 public:
  DateColumn(const Input& input, std::span<const CsvColumn> columns, std::size_t column)
      : input_(input), name_(columns[column].name), column_(column) {}

  Timestamp read(const CsvTable& table, Run& run) {
    if (text_ == table.text(column_)) return time_;
    text_ = table.text(column_);
    const auto time = read_timestamp(*text_);
    if (!time && run.date_problem.empty()) {
      run.date_problem = fmt::format("{}:{}: {} {} is not a date with a clear day and month", input_.name,
                                     table.line(), name_, excerpt(*text_));
    }
    return time_ = time.value_or(Timestamp{});
  }

 private:
  const Input& input_;
  std::string_view name_;
  std::size_t column_;
  std::optional<std::string> text_;
  Timestamp time_{};
};

class MeasurementReader {
 public:
  MeasurementReader(const Input& input, Run& run)
      : input_(input),
        run_(run),
        table_(input, measurement_file::columns),
        starts_(input, measurement_file::columns, measurement_file::start),
        ends_(input, measurement_file::columns, measurement_file::end) {}

  void read() {
    while (table_.next()) read_row();
  }

 private:
  void read_row() {
    namespace column = measurement_file;
    const auto step = table_.text(column::step);
    const auto name = table_.text(column::name);
    const auto iteration = table_.whole_number(column::iteration);
    const auto value = table_.number(column::value);
    const auto target = table_.number(column::target);
    const bool has_target = !table_.text(column::target).empty();
    const auto list = [&](std::size_t cell, std::string_view fault) {
      auto cause = fmt::format("{} {} is {}", column::columns[cell].name, excerpt(table_.text(cell)), fault);
      run_.unusable.push_back({table_.line(), std::string(step), std::string(name), std::move(cause),
                               has_target && !step.empty() && !name.empty()});
    };
    if (step.empty() || name.empty()) return list(step.empty() ? column::step : column::name, "empty");
    if (!value) return list(column::value, "not a finite number");
    if (!iteration) return list(column::iteration, "not a whole number");
    if (has_target && !target) list(column::target, "not a finite number");

    const RowExtras extras{table_.whole_number(column::warm_up), table_.number(column::power),
                           table_.number(column::temperature)};
    const auto index = record_for(step, *iteration, extras);
    auto& record = run_.records[index];
    if (extras.warm_up_iterations != record.warm_up_iterations || extras.device_power ||
        extras.device_temperature) {
      run_.extras[{index, record.measurements.size()}] = extras;
    }
    record.measurements.push_back({std::string(name), *value, target});
    const auto [twin, is_new] = lines_.try_emplace({index, std::string(name)}, table_.line());
    if (is_new) return;
    input_.refuse(table_.line(),
                  fmt::format("this iteration, step and measurement are on line {} too", twin->second),
                  {"remove one of the rows, or give it another iteration"});
  }

  // A sorted sheet scatters a record's rows.
  std::size_t record_for(std::string_view step, std::size_t iteration, const RowExtras& extras) {
    auto& records = run_.records;
    const auto place = places_.try_emplace({iteration, std::string(step)}, records.size()).first->second;
    if (place < records.size()) return place;
    records.push_back({std::string(step), iteration, starts_.read(table_, run_), ends_.read(table_, run_),
                       extras.warm_up_iterations});
    return place;
  }

  const Input& input_;
  Run& run_;
  CsvTable table_;
  DateColumn starts_;
  DateColumn ends_;
  std::map<std::pair<std::size_t, std::string>, std::size_t> places_;  // of records, by iteration and step
  std::map<std::pair<std::size_t, std::string>, std::size_t> lines_;   // of rows, by record and measurement
};

}  // namespace

bool is_run_csv(const Input& input) { return CsvTable::has_header(input, run_file::columns); }

void parse_run_csv(const Input& input, Run& run) {
  namespace column = run_file;
  CsvTable table(input, column::columns);
  if (!table.next())
    input.refuse(0, "the run file has a header and no row", {"restore the file: it was cut short"});
  const auto text = [&](std::size_t cell) { return std::string(table.text(cell)); };
  run.info = {DateColumn(input, column::columns, column::start).read(table, run),
              DateColumn(input, column::columns, column::end).read(table, run),
              text(column::run_type),
              text(column::model),
              text(column::config_params),
              text(column::precision)};
  for (std::size_t other = column::first_other; other < column::columns.size(); ++other) {
    const auto count = other >= column::first_count ? table.whole_number(other) : std::nullopt;
    if (!text(other).empty())
      run.other_columns.emplace(column::columns[other].name, count ? std::to_string(*count) : text(other));
  }
  const auto line = table.line();
  if (table.next()) {
    input.refuse(table.line(), "a run file has one row, and this is a second",
                 {"remove the row that is not the run's"});
  }
  parse_config(input, line, run);
}

void parse_measurement_csv(const Input& input, Run& run) { MeasurementReader(input, run).read(); }

}  // namespace readbench
