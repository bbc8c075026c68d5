#include "results/csv_writer.hpp"

#include <cmath>
#include <limits>

#include "support/errors.hpp"

namespace readbench {
namespace {

constexpr Timestamp july_morning{std::chrono::seconds(1720760505)};

TEST(CsvWriter, QuotesOnlyWhereNeeded) {
  EXPECT_EQ(csv_text("hugepage/copy/bytes:64 µs"), "hugepage/copy/bytes:64 µs");
  EXPECT_EQ(csv_text("a,b"), "\"a,b\"");
  EXPECT_EQ(csv_text("say \"hi\""), "\"say \"\"hi\"\"\"");
  EXPECT_EQ(csv_text("two\nlines"), "\"two\nlines\"");
  EXPECT_EQ(csv_text(""), "");
}

TEST(CsvWriter, TextCannotBecomeAFormula) {
  for (const std::string text : {"=1+1", "+1", "-x", "@SUM(A1)", "\t=1", " =1", "'=1"}) {
    EXPECT_EQ(csv_text(text), "'" + text);
  }
  EXPECT_EQ(csv_text("=a,b"), "\"'=a,b\"");
  EXPECT_EQ(csv_text("a=b"), "a=b");
  EXPECT_EQ(csv_text("'tis"), "'tis");
}

TEST(CsvWriter, NumbersAreShortAndExact) {
  EXPECT_EQ(csv_number(21626880), "21626880");
  EXPECT_EQ(csv_number(1e15), "1000000000000000");
  EXPECT_EQ(csv_number(-0.25), "-0.25");
  EXPECT_EQ(csv_number(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(csv_number(1e300), "1e+300");
}

TEST(CsvWriter, WritesUpstreamsRows) {
  const StepRows record{"copy",
                        2,
                        july_morning,
                        july_morning + std::chrono::seconds(1),
                        3,
                        {{"time(s)", 0.5}, {"GB/s", 9, 8.5}}};
  EXPECT_EQ(measurement_csv_rows(record),
            "2024-07-12T05:01:45+0000,2024-07-12T05:01:46+0000,2,copy,time(s),0.5,3,,,\r\n"
            "2024-07-12T05:01:45+0000,2024-07-12T05:01:46+0000,2,copy,GB/s,9,3,8.5,,\r\n");
  EXPECT_EQ(
      run_csv(
          {.start = july_morning, .end = july_morning, .config_params = R"({"a":1})", .precision = "bf16"}),
      std::string(run_csv_header) +
          "2024-07-12T05:01:45+0000,2024-07-12T05:01:45+0000,microbenchmark,readbench,,,,\"{\"\"a\"\":1}\","
          "bf16,,,,,\r\n");
}

TEST(CsvWriter, RefusesWhatIsNotFinite) {
  for (const Measurement& bad :
       {Measurement{"rate", std::nan("")}, {"rate", 1, std::numeric_limits<double>::infinity()}}) {
    EXPECT_EQ(error_text<Failure>([&] { measurement_csv_rows({.step = "copy", .measurements = {bad}}); }),
              "rate of copy is not a finite number");
  }
}

TEST(CsvWriter, WritesOnlyValidUtf8) {
  EXPECT_EQ(csv_text("µs 漢"), "µs 漢");
  EXPECT_EQ(csv_text("µ caf\xE9 \xE8"), "µ café è");
  EXPECT_EQ(csv_text("\xF4\xA1\xA1\xA1"), "ô¡¡¡");
}

}  // namespace
}  // namespace readbench
