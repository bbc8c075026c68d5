#include "results/spelling.hpp"

#include <gtest/gtest.h>

#include <random>

#include "gate/case_index.hpp"
#include "gate/figures.hpp"

namespace readbench {
namespace {

TEST(Spelling, Numbers) {
  for (const auto* text : {"1234.5", "1,234.5", "+1234.5", "1.2345E+03", "1'234.5", "1 234.5"}) {
    EXPECT_EQ(read_number(text, '.'), 1234.5) << text;
  }
  for (const auto* text : {"-1234,5", "-1.234,5", "-1\u00A0234,5", "\u22121,2345E+03"}) {
    EXPECT_EQ(read_number(text, ','), -1234.5) << text;
  }
  for (const auto* text : {"", "nan", "-inf", "1e999", "True", "12,5", "0,125", "1,23,4", "1.2.3", "5%",
                           "2 ms", "0x10", "#N/A", "8,165e-06", "12 345,678", "1'234,567"}) {
    EXPECT_EQ(read_number(text, '.'), std::nullopt) << text;
  }
  for (const auto* text : {"1.234", "-12,345", "999,000"}) EXPECT_TRUE(is_ambiguous_number(text)) << text;
  for (const auto* text : {"0.123", "1234.567", "1.2345", "1,23", "1.2e3"})
    EXPECT_FALSE(is_ambiguous_number(text)) << text;
}

TEST(Spelling, Dates) {
  for (const auto* text :
       {"2024-07-31T17:01:00+0000", "2024-07-31T19:01:00.250+02:00", "2024-07-31 17:01:00Z",
        "2024-07-31T12:01:00-0500", "2024/07/31 17:01", "31.07.2024 17:01:00", "31/07/2024 17:01",
        "7/31/2024 5:01 PM", "31 Jul 2024 17:01 UTC", "July 31, 2024, 5:01:00 pm", "31-07-2024 17:01"}) {
    EXPECT_EQ(format_timestamp(read_timestamp(text).value_or(Timestamp{})), "2024-07-31T17:01:00+0000")
        << text;
  }
  EXPECT_EQ(read_timestamp("01.02.2024"), read_timestamp("2024-02-01T00:00:00"));
  for (const auto* text : {"", "01/02/2024", "1/2/24", "31.07.24", "2024-02-30", "45504.7", "2024-07-31 noon",
                           "2024-07-31 25:00"}) {
    EXPECT_EQ(read_timestamp(text), std::nullopt) << text;
  }
}

TEST(Spelling, WhichWayIsBetter) {
  for (const auto* name :
       {"time(s)", "copy_time(s)", "compile(s)", "IterationTime", "time_to_token", "latency(ms)", "ms/sample",
        "decode_time/s", "latency / sec", "time_to_first_token/s", "convert_time(s)", "bandwidth_test_time",
        "latency_at_full_throughput"}) {
    EXPECT_EQ(better_direction(name), Better::lower) << name;
  }
  for (const auto* name :
       {"moved(GB/s)", "GB/s", "frames_per_second", "speedup_low", "tokens/s/user", "FPS", "TFLOPS",
        "overall_speedup", "real_time_tokens/s", "tokens/ms", "bytes_per_cycle", "cycles/s"}) {
    EXPECT_EQ(better_direction(name), Better::higher) << name;
  }
  for (const auto* name : {"bytes", "samples", "bytes/sample", "timeouts", "status", "samples_set_aside"}) {
    EXPECT_EQ(better_direction(name), std::nullopt) << name;
  }
}

TEST(Spelling, Changes) {
  EXPECT_EQ(format_change(0.469), "2.1x faster");
  EXPECT_EQ(format_change(1.06), "1.06x slower");
  EXPECT_EQ(format_change(0.01), "100x faster");
  EXPECT_EQ(format_change(0.999), "no change");
}

TEST(Spelling, TheIndexFindsWhatAScanFinds) {
  std::mt19937_64 random(1);
  const auto word = [&](std::string_view letters) {
    std::string text(random() % 8, ' ');
    for (char& c : text) c = letters[random() % letters.size()];
    return text;
  };
  std::vector<std::string> names(200);
  for (auto& name : names) name = word("abc");
  const CaseIndex index({names.begin(), names.end()});
  for (int trial = 0; trial < 300; ++trial) {
    const auto pattern = word("abc*");
    std::vector<std::size_t> scanned;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (match_stars(pattern, names[i])) scanned.push_back(i);
    }
    EXPECT_EQ(index.matching(pattern), scanned) << pattern;
  }
}

TEST(Spelling, Stars) {
  using Stars = std::vector<std::string_view>;
  EXPECT_EQ(match_stars("a/*/k:*", "a/b/c/k:auto"), (Stars{"b/c", "auto"}));
  EXPECT_EQ(match_stars("*ab", "abab"), Stars{"ab"});
  EXPECT_EQ(match_stars("a*", "a"), Stars{""});
  EXPECT_EQ(match_stars("ab*ba", "aba"), std::nullopt);
  EXPECT_EQ(match_stars("a.c", "abc"), std::nullopt);
}

}  // namespace
}  // namespace readbench
