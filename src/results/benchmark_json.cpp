// Google Benchmark's JSON. A case's repetitions are used where the file has them, and else its median, its
// mean, or the least or greatest of them.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <unordered_map>

#include "base/text.hpp"
#include "results/formats.hpp"
#include "results/json_input.hpp"
#include "results/spelling.hpp"

namespace readbench {
namespace {

using nlohmann::json;

// One element of "benchmarks".
struct BenchmarkRow {
  std::size_t line = 0;
  std::string name, run_name, run_type, statistic, skipped, failed;
  std::vector<Measurement> figures;
  bool timed = false;
  std::pair<double, double> indices;  // of its family, and within that
  double repetitions = 0;
};

std::string text_at(const json& object, const char* key) {
  const auto& value = member(object, key);
  return value.is_string() ? std::string(trim(value.get_ref<const std::string&>())) : "";
}

std::optional<double> number_at(const json& object, const char* key) {
  const auto& value = member(object, key);
  return value.is_number() ? value.get<double>() : read_number(text_at(object, key), '.');
}

BenchmarkRow read_benchmark_row(const Input& input, std::size_t line, const json& object) {
  BenchmarkRow row{line, text_at(object, "name"), text_at(object, "run_name"),
                   lower(text_at(object, "run_type")), text_at(object, "aggregate_name")};
  if (!row.run_type.empty() && row.run_type != "iteration" && row.run_type != "aggregate")
    input.refuse(line, "unknown run_type " + excerpt(row.run_type), {"use iteration or aggregate"});
  const auto reason = [&](const char* flag, const char* key) -> std::string {
    if (member(object, flag) != true) return "";
    return text_at(object, key).empty() ? "no reason was given" : text_at(object, key);
  };
  row.failed = reason("error_occurred", "error_message");
  row.skipped = reason("skipped", "skip_message");
  row.indices = {number_at(object, "family_index").value_or(0),
                 number_at(object, "per_family_instance_index").value_or(0)};
  row.repetitions = number_at(object, "repetitions").value_or(0);
  const auto real_time = number_at(object, "real_time");
  row.timed = real_time.has_value();

  static const std::map<std::string, double> units{
      {"", 1e9}, {"ns", 1e9}, {"us", 1e6}, {"ms", 1e3}, {"s", 1}};
  const auto unit = text_at(object, "time_unit");
  const auto a_second = units.find(lower(unit));
  if (real_time && a_second == units.end())
    input.refuse(line, "unknown time_unit " + excerpt(unit), {"use ns, us, ms or s"});
  if (real_time) row.figures.push_back({"time(s)", *real_time / a_second->second});
  if (const auto cpu = number_at(object, "cpu_time"); cpu && real_time)
    row.figures.push_back({"cpu_time(s)", *cpu / a_second->second});
  constexpr auto no_counters = std::to_array<std::string_view>(
      {"family_index", "per_family_instance_index", "repetitions", "repetition_index", "iterations",
       "real_time", "cpu_time", "time(s)", "cpu_time(s)"});
  for (const auto& [key, value] : object.get_ref<const json::object_t&>()) {
    if (value.is_number() && std::ranges::count(no_counters, key) == 0)
      row.figures.push_back({key, value.get<double>()});
  }
  return row;
}

// tt-metal's benchmarks declare their metrics in the context, and those that are not built on Google
// Benchmark report no time. Any other row without one has no figure.
void keep_declared_metrics(const json& context, std::vector<BenchmarkRow>& rows, Run& run) {
  const bool untimed = std::ranges::none_of(rows, &BenchmarkRow::timed);
  for (auto& row : rows) {
    if (row.timed) continue;
    std::erase_if(row.figures, [&](const Measurement& figure) {
      const auto declaration = text_at(context, ("perf.metric." + figure.name).c_str());
      if (declaration.empty() || !untimed) return declaration.empty();
      run.metrics[figure.name] =
          declaration.find("better=higher") == std::string::npos ? Better::lower : Better::higher;
      return false;
    });
  }
}

// Gives an aggregate its case's name. In old releases only the end of its own name marked it, so there it
// must have company: its case's repetitions, or another aggregate.
void name_aggregates(std::vector<BenchmarkRow>& rows) {
  const auto parts_of = [](const BenchmarkRow& row) {
    const auto bar = std::min(row.name.rfind('_'), row.name.size());
    return std::pair(row.name.substr(0, bar), row.name.substr(std::min(bar + 1, row.name.size())));
  };
  std::set<std::string> names;
  for (const auto& row : rows) {
    if (row.run_type != "iteration") names.insert(row.name);
  }
  for (auto& row : rows) {
    if (row.run_type == "iteration") {
      row.statistic.clear();
      continue;
    }
    const auto [base, ending] = parts_of(row);
    const bool usual = ending == "mean" || ending == "median" || ending == "stddev" || ending == "cv";
    const bool has_statistics = names.contains(base + "_mean") && names.contains(base + "_stddev");
    const bool has_company =
        has_statistics ? usual || ending == "min" || ending == "max" : usual && names.contains(base);
    if (row.run_type.empty() && row.statistic.empty() && !has_company) continue;
    const bool known = usual || has_statistics || ending == "min" || ending == "max";
    if (row.statistic.empty()) row.statistic = known ? ending : "mean";
    if (row.figures.empty() && row.failed.empty() && row.skipped.empty()) continue;
    if (!row.run_name.empty()) {
      row.name = row.run_name;
    } else if (ending == row.statistic) {
      row.name = base;
    }
  }
}

// In the order of their indices, and not by them: those shift whenever another benchmark is added.
void number_namesakes(std::vector<BenchmarkRow>& rows, Run& run) {
  std::unordered_map<std::string, std::map<std::pair<double, double>, std::size_t>> namesakes;
  for (const auto& row : rows) namesakes[row.name][row.indices] = 0;
  for (auto& [name, numbers] : namesakes) {
    std::size_t count = 0;
    for (auto& entry : numbers) entry.second = ++count;
  }
  for (auto& row : rows) {
    const auto number = namesakes[row.name][row.indices];
    if (namesakes[row.name].size() == 1 || row.name.empty()) continue;
    auto own_name = fmt::format("{} #{}", row.name, number);
    run.shared_names[own_name] = row.name;
    row.name = std::move(own_name);
  }
}

// Google Benchmark has a `threads` of its own. We write ours as threads_used, and once wrote it as a second
// `threads`, which is the one that the parser keeps.
void restore_our_row(BenchmarkRow& row, Run& run) {
  constexpr std::string_view added = "/iterations:1/manual_time";
  if (row.name.ends_with(added)) row.name.resize(row.name.size() - added.size());
  auto& figures = row.figures;
  if (std::ranges::count(figures, "threads_used", &Measurement::name) > 0)
    std::erase_if(figures, [](const auto& figure) { return figure.name == "threads"; });
  for (auto& figure : figures) {
    if (figure.name == "threads_used") figure.name = "threads";
    if (figure.name == "busy_host" && figure.value > 0) run.config.busy_host = true;
  }
}

void add_aggregate(const BenchmarkRow& row, std::string_view held, Run& run) {
  // About as far as the repetitions themselves would have put the 95% interval of their median.
  constexpr double reach = 1.96 * 1.2533;
  const double share = std::min(1.0, reach / std::sqrt(std::max(1.0, row.repetitions)));
  for (const auto& figure : row.figures) {
    auto& known = run.aggregates[{row.name, figure.name}];
    if (row.statistic == "stddev") known.uncertainty = share * std::abs(figure.value);
    if (row.statistic == "min") known.min = figure.value;
    if (row.statistic == "max") known.max = figure.value;
    if (held == "min" || held == "max") known.held = held == "min" ? Aggregate::min : Aggregate::max;
  }
}

void add_cases(std::vector<BenchmarkRow>& rows, Run& run) {
  constexpr auto best_first = std::to_array<std::string_view>({"", "median", "mean", "min", "max"});
  struct Best {
    std::size_t rank = 0;
    std::size_t kept = 0;
  };
  const auto rank_of = [&](const BenchmarkRow& row) -> std::size_t {
    return std::ranges::find(best_first, row.statistic) - best_first.begin();
  };
  std::unordered_map<std::string_view, Best> cases;
  std::vector<BenchmarkRow*> usable;
  for (auto& row : rows) {
    const bool is_time = rank_of(row) < best_first.size();
    if (row.name.empty()) {
      run.unusable.push_back({row.line, "", "", "the row has no name"});
    } else if (!row.failed.empty()) {
      run.config.cases[row.name].failed = row.failed;
    } else if (!row.skipped.empty()) {
      run.config.cases[row.name].skipped = row.skipped;
    } else if (!row.figures.empty()) {
      usable.push_back(&row);
      if (!is_time) continue;
      auto& best = cases.try_emplace(row.name, Best{rank_of(row)}).first->second;
      best.rank = std::min(best.rank, rank_of(row));
    } else if (is_time || row.statistic == "BigO" || row.statistic == "RMS") {
      run.unusable.push_back({row.line, row.name, "time(s)", "real_time is absent or not a finite number"});
    }
  }
  for (auto* row : usable) {
    const auto found = cases.find(row->name);
    if (found == cases.end()) {
      run.unusable.push_back(
          {row->line, row->name, "time(s)",
           "the aggregate " + excerpt(row->statistic) + " is no median, mean, min or max"});
      continue;
    }
    auto& [rank, kept] = found->second;
    if (rank > 0) add_aggregate(*row, best_first[rank], run);
    if (rank_of(*row) == rank)
      run.records.push_back({row->name, kept++, run.info.start, run.info.start, {}, std::move(row->figures)});
  }
}

void read_context(const Input& input, const json& context, Run& run) {
  const auto date = read_timestamp(text_at(context, "date"));
  if (!date) {
    run.date_problem = fmt::format("{}: date {} is not a date with a clear day and month", input.name,
                                   excerpt(text_at(context, "date")));
  }
  run.info.start = run.info.end = date.value_or(Timestamp{});
  auto plain = json::object();
  for (const auto& entry : context.items()) {
    if (entry.value().is_primitive() && !entry.value().is_null()) plain[entry.key()] = entry.value();
  }
  run.info.config_params = plain.dump();
  const auto program = text_at(context, "executable");
  if (run.origin != Origin::suite)
    run.info.model = program.empty() ? "benchmark" : split(program, '/').back();
  run.config.commit = text_at(context, "readbench_version");

  for (const auto* key :
       {"date", "host_name", "executable", "readbench_version", "run_csv", "measurement_csv"})
    plain.erase(key);
  auto& host = run.config.host = {{"name", text_at(context, "host_name")}};
  for (const auto& entry : plain.items()) {
    const json& value = entry.value();
    // Some tools save 8 as 8.0.
    const auto number = value.is_number_float() ? fmt::to_string(value.get<double>()) : value.dump();
    host.emplace(entry.key(), value.is_string() ? value.get<std::string>() : number);
  }
  std::vector<double> caches;
  for (const auto& cache : member(context, "caches"))
    caches.push_back(number_at(cache, "size").value_or(0) / 1024);
  if (!caches.empty()) host["caches"] = fmt::format("{:.0f} KiB", fmt::join(caches, "/"));
}

}  // namespace

void parse_benchmark_json(const Input& input, Run& run) {
  std::vector<BenchmarkRow> rows;
  const auto take_row = [&](std::size_t line, const json& row) {
    rows.push_back(read_benchmark_row(input, line, row));
  };
  const auto tree = parse_json(input, 1, input.text, {"benchmarks", take_row});
  const auto& others = member(tree, "benchmarks");
  if (!others.is_array() && member(tree, "environments").is_object() && tree.contains("schema_version"))
    return parse_golden_json(input, tree, run);
  if (!others.is_array()) {
    throw NotARun(
        printable(input.name) + ": this JSON has no \"benchmarks\" list, so it is not Google Benchmark's",
        {"give the file that --benchmark_out wrote, a golden, or a CSV pair"});
  }
  for (const auto& other : others)
    run.unusable.push_back({0, "", "", "the row " + excerpt(other.dump()) + " is no object"});
  const auto& context = member(tree, "context");
  run.origin = context.contains("readbench_version") ? Origin::suite : Origin::google_benchmark;
  read_context(input, context, run);
  keep_declared_metrics(context, rows, run);
  name_aggregates(rows);
  for (auto& row : rows) {
    if (run.origin == Origin::suite) {
      restore_our_row(row, run);
    } else {
      std::erase_if(row.figures, [](const auto& figure) { return figure.name == "threads"; });
    }
  }
  number_namesakes(rows, run);
  add_cases(rows, run);
}

}  // namespace readbench
