#include "base/units.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/table.hpp"
#include "base/text.hpp"

namespace readbench {
namespace {

TEST(Units, SizesAsPeopleTypeThem) {
  for (const char* text :
       {"675840", "675,840", "660KiB", " 660 kib", "675840B", "660K", "675,840 bytes", "0.67584MB"})
    EXPECT_EQ(parse_bytes(text), 675840) << text;
  EXPECT_EQ(parse_bytes("21.6MB"), 21600000);
  EXPECT_EQ(parse_bytes("1GiB"), 1 << 30);
  for (const char* text :
       {"", "0", "-1", "1.5", "21,6MB", "0,500", "1,,000", "4X", "nan", "inf", "1e30", "MB", "0x10"}) {
    EXPECT_THROW(parse_bytes(text), UsageError) << text;
  }
}

TEST(Units, TimesAndRates) {
  EXPECT_DOUBLE_EQ(parse_seconds("10.5ms"), 0.0105);
  EXPECT_DOUBLE_EQ(parse_seconds("2 µs"), 2e-6);
  EXPECT_DOUBLE_EQ(parse_seconds("3"), 3);
  EXPECT_DOUBLE_EQ(parse_seconds("10.5MS"), 0.0105);
  for (const char* text : {"2GB/s", "2GBps", "2 GB/sec", "2GBPS"}) {
    EXPECT_TRUE(has_rate_unit(text)) << text;
    EXPECT_DOUBLE_EQ(parse_rate(text), 2e9) << text;
  }
  EXPECT_FALSE(has_rate_unit("10.5MS"));
  EXPECT_DOUBLE_EQ(parse_frame_rate("2,000 frames/s"), 2000);
  EXPECT_DOUBLE_EQ(parse_rate("3 GiB/s"), 3.0 * (1 << 30));
  for (const char* text : {"2", "2GB", "0GB/s", "16Gb/s", "16Gbps", "/s"})
    EXPECT_THROW(parse_rate(text), UsageError) << text;
  for (const char* text : {"0", "-1s", "1e99", "fast"}) EXPECT_THROW(parse_seconds(text), UsageError) << text;
}

TEST(Units, CountsAndLists) {
  EXPECT_EQ(parse_count("4,096", 1, 65536), 4096);
  for (const char* text : {"0", "65537", "-3", "8x", "", "99999999999999999999"})
    EXPECT_THROW(parse_count(text, 1, 65536), UsageError) << text;
  EXPECT_THAT(parse_id_list("8,0-2,1"), testing::ElementsAre(8, 0, 1, 2));
  for (const char* text : {"", "1,", "-1", "3-1", "a", "1-2-3"})
    EXPECT_THROW(parse_id_list(text), UsageError) << text;
  EXPECT_EQ(format_id_list({8, 0, 1, 2, 10, 11}), "0-2,8,10-11");
}

TEST(Units, AListThatCouldBeANumberSaysWhichItWas) {
  EXPECT_THROW(split_list("1,048,576"), UsageError);
  EXPECT_THROW(parse_counts("1,024", 4096), UsageError);
  EXPECT_THAT(split_list("64,128,256").note, testing::Optional(testing::HasSubstr("a list of 3 values")));
  EXPECT_THAT(note_if_list_like("64,128,256"), testing::Optional(testing::HasSubstr("one number 64128256")));
  for (const char* text : {"0,16", "0.5MB,1MB", "64,128KiB,1MiB", "4096,128", "auto,memcpy", "128"}) {
    EXPECT_FALSE(split_list(text).note) << text;
    EXPECT_FALSE(note_if_list_like(text)) << text;
  }
  EXPECT_FALSE(note_if_list_like("1,048,576"));
}

TEST(Text, ChoicesAsPeoplePasteThem) {
  constexpr std::array<std::string_view, 3> choices{"4k", "2m", "fresh-huge"};
  constexpr std::array aliases{Alias{"new_huge", "fresh-huge"}};
  const auto index = [&](const char* text) { return choice_index("kind", text, choices, aliases); };
  for (const char* text : {"2M", "2MB", "2 MiB"}) EXPECT_EQ(index(text), 1) << text;
  for (const char* text : {"FRESH_HUGE", "Dest::FreshHuge", "<Dest.FRESH_HUGE: 2>", "new-huge"})
    EXPECT_EQ(index(text), 2) << text;
  for (const char* text : {"", "<", "1.2m", "fresh"}) EXPECT_THROW(index(text), UsageError) << text;
}

TEST(Units, FormatsKeepThreeDigits) {
  EXPECT_EQ(format_count(21626880), "21,626,880");
  EXPECT_EQ(format_size(21626880), "20.6 MiB");
  EXPECT_EQ(format_seconds(0.00099996), "1.00 ms");
  EXPECT_EQ(format_seconds(2.5e-7), "250 ns");
  EXPECT_EQ(format_figure(9.996), "10.0");
  EXPECT_EQ(format_figure(14686.4), "14,686");
  EXPECT_EQ(format_rate(2e9), "2.00 GB/s");
}

TEST(Units, APercentageIsNoneOrAllOnlyWhenItIsExactly) {
  std::string shown;
  for (const double fraction : {0.0, 0.0001, 0.0025, 0.03125, 0.05, 0.875, 0.996, 0.9999, 1.0, 1.234})
    shown += format_percent(fraction) + " ";
  EXPECT_EQ(shown, "0% under 0.1% 0.3% 3.1% 5% 88% 99.6% over 99.9% 100% 123% ");
}

TEST(Text, TablesAndParagraphs) {
  EXPECT_EQ(format_table({{"a", "1"}, {"µµµ", "100"}, {"b"}}, "lr"), "  a      1\n  µµµ  100\n  b\n");
  EXPECT_EQ(wrap("one two three", "  ", 8), "one two\n  three");
  EXPECT_EQ(format_bar(0.5, 4) + format_bar(0.001, 4) + format_bar(0, 4), "##|");
}

}  // namespace
}  // namespace readbench
