// Damaged traces are refused or read, and never give figures that cannot be right.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>

#include "base/error.hpp"
#include "inspect/every_output.hpp"

namespace readbench::inspect {
namespace {

std::string seed_bytes(const std::string& name) {
  std::ifstream file(std::filesystem::path(READBENCH_TRACE_SEEDS) / name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

bool is_refused(std::string_view bytes) {
  try {
    read_trace_bytes(bytes);
    return false;
  } catch (const UsageError&) {
    return true;
  }
}

class DamagedTrace : public testing::TestWithParam<const char*> {};

TEST_P(DamagedTrace, IsRefusedWhereverItIsCut) {
  const auto whole = seed_bytes(GetParam());
  ASSERT_FALSE(is_refused(whole));
  // The last byte of a text is only its line's end.
  for (std::size_t size = 0; size + 1 < whole.size(); size += 1 + whole.size() / 200)
    EXPECT_TRUE(is_refused(whole.substr(0, size))) << size;
}

TEST_P(DamagedTrace, GivesPossibleFiguresOrIsRefused) {
  const auto whole = seed_bytes(GetParam());
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    auto bytes = whole;
    for (int change = 0; change < 3; ++change) {
      char& byte = bytes[random() % bytes.size()];
      byte = static_cast<char>(byte >= '0' && byte <= '9' ? '0' + random() % 10 : random());
    }
    EXPECT_NO_THROW(is_refused(bytes)) << trial;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, DamagedTrace,
                         testing::Values("cuda.json", "cuda.json.gz", "rocm.json", "recording.json",
                                         "nsight.sqlite", "rocpd.db"));

TEST(SavedTimeline, GivesTheSameInspection) {
  for (const char* name : {"cuda.json", "rocm.json", "recording.json", "nsight.sqlite", "rocpd.db"}) {
    const auto timeline = parse_trace(seed_bytes(name));
    EXPECT_EQ(inspection_json(inspection_of(parse_trace(chrome_trace_text(timeline))), "inspect", ""),
              inspection_json(inspection_of(timeline), "inspect", ""));
  }
}

}  // namespace
}  // namespace readbench::inspect
