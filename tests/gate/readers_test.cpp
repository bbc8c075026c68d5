// Seeded round trips through the writer and the readers, and seeded damage.
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "results/input.hpp"
#include "results/result_files.hpp"
#include "results/run.hpp"
#include "support/folder.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);  // NOLINT

namespace readbench {
namespace {

constexpr auto awkward_pieces =
    std::to_array<std::string_view>({",",    ";",  "\"", "'",  "=",     "-", "@", "+",  " ", "\t",
                                     "\r\n", "\n", "µ",  "漢", "1.234", "{", "]", "\\", "*", "NaN"});

std::string awkward_name(std::mt19937_64& random, std::size_t serial) {
  std::string name(1, "='-@x\""[random() % 6]);
  for (auto count = random() % 5; count > 0; --count)
    name += awkward_pieces[random() % awkward_pieces.size()];
  return name + "#" + std::to_string(serial);
}

double awkward_number(std::mt19937_64& random) {
  const auto any = std::bit_cast<double>(random());
  return random() % 2 == 0 && std::isnormal(any) ? any
                                                 : static_cast<double>(random() % 2000000) / 1000 - 1000;
}

StepRows random_record(std::mt19937_64& random, std::size_t serial) {
  const Timestamp start{std::chrono::seconds(random() % 4000000000)};
  StepRows record{awkward_name(random, serial), random() % 2000, start,
                  start + std::chrono::seconds(random() % 100)};
  if (random() % 2 == 0) record.warm_up_iterations = random() % 10;
  for (auto count = 1 + random() % 4; count > 0; --count) {
    record.measurements.push_back({awkward_name(random, count), awkward_number(random)});
    if (random() % 3 == 0) record.measurements.back().target = awkward_number(random);
  }
  return record;
}

auto fields_of(const StepRows& record) {
  std::vector<std::tuple<std::string, double, std::optional<double>>> rows;
  rows.reserve(record.measurements.size());
  for (const auto& [name, value, target] : record.measurements) rows.emplace_back(name, value, target);
  return std::tuple(record.step, record.iteration, format_timestamp(record.start),
                    format_timestamp(record.end), record.warm_up_iterations, rows);
}

TEST(Readers, ReturnExactlyWhatWasWritten) {
  const TempFolder folder;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    const RunInfo info{.model = awkward_name(random, seed),
                       .config_params = R"({"format":1,"tags":{"a,\"":"=b"}})"};
    ResultFiles files(folder.path(), std::to_string(seed), info);
    std::vector<StepRows> written;
    for (auto count = 1 + random() % 20; count > 0; --count)
      files.add(written.emplace_back(random_record(random, count)));
    files.save(info);

    const auto run = read_run(seed % 2 == 0 ? files.run_path() : files.measurement_path());
    ASSERT_EQ(run.records.size(), written.size()) << seed;
    for (std::size_t i = 0; i < written.size(); ++i)
      ASSERT_EQ(fields_of(run.records[i]), fields_of(written[i])) << seed;
    EXPECT_EQ(run.info.model, info.model);
    EXPECT_EQ(run.config.tags, (TextMap{{"a,\"", "=b"}}));
    EXPECT_EQ(run.name, std::to_string(seed));
  }
}

TEST(Readers, SurviveDamage) {
  for (const auto* name : {"run_format1.csv", "measurement_format1.csv", "benchmark.json", "targets.csv"}) {
    const auto whole = read_input(std::filesystem::path(READBENCH_KEPT_RESULTS) / name).text.substr(0, 4000);
    std::mt19937_64 random(whole.size());
    for (int trial = 0; trial < 300; ++trial) {
      auto text = whole;
      for (auto edits = 1 + random() % 3; edits > 0; --edits) {
        text.replace(random() % text.size(), random() % 4, awkward_pieces[random() % awkward_pieces.size()]);
      }
      if (trial % 10 == 0) text.resize(random() % text.size());
      ASSERT_NO_THROW(LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()))
          << text;
    }
  }
}

}  // namespace
}  // namespace readbench
