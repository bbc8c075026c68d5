// Hand-made buffers, walked by the real CUPTI, which needs no driver for that.
#include "dispatch/backends/gpu/cupti_records.hpp"

#include <cupti_version.h>
#include <dlfcn.h>
#include <gmock/gmock.h>

#include "dispatch/backends/doubles/cupti_samples.hpp"
#include "support/errors.hpp"

namespace readbench {
namespace {

using doubles::copy_record;
using doubles::in_graph;
using doubles::kernel_record;

class CuptiRecords : public testing::Test {
 protected:
  void SetUp() override {
    void* const library = dlopen(READBENCH_CUPTI_FILE, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) GTEST_SKIP() << dlerror();
    next_record = reinterpret_cast<decltype(next_record)>(dlsym(library, "cuptiActivityGetNextRecord"));
    ASSERT_NE(next_record, nullptr);
  }

  template <class... Records>
  void read_buffer(const Records&... list) {
    std::vector<std::uint8_t> buffer;
    [[maybe_unused]] const auto append = [&](const auto& record) {
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(&record);
      buffer.insert(buffer.end(), bytes, bytes + sizeof record);
    };
    (append(list), ...);
    records.read(buffer, next_record, version);
  }

  [[nodiscard]] double nanoseconds(const EnqueuedWork& work) const { return records.seconds(work, 0) * 1e9; }

  std::string refusal(const EnqueuedWork& work, std::size_t dropped = 0) {
    return error_text<Failure>([&] { (void)records.seconds(work, dropped); });
  }

  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  std::uint32_t version = CUPTI_API_VERSION;
  gpu::CuptiRecords records;
};

TEST_F(CuptiRecords, AddsKernelsAndCopiesOverSeveralBuffers) {
  read_buffer(kernel_record("readbench_pack", 1000, 1300), copy_record(64, 2000, 2050),
              kernel_record("readbench_gather", 3000, 3007));
  read_buffer();
  read_buffer(copy_record(36, 5000, 5020));
  EXPECT_NEAR(nanoseconds({.kernels = 2, .copies = 2, .copied_bytes = 100}), 377, 1e-6);
}

TEST_F(CuptiRecords, LeavesOutLoadsOtherKernelsAndOtherKinds) {
  CUpti_ActivityAPI api{};
  api.kind = CUPTI_ACTIVITY_KIND_RUNTIME;
  read_buffer(copy_record(4096, 100, 900, 1, true), api, kernel_record("theirs", 1000, 1900),
              kernel_record(nullptr, 0, 0), copy_record(64, 2000, 2050));
  EXPECT_NEAR(nanoseconds({.copies = 1, .copied_bytes = 64}), 50, 1e-6);
}

TEST_F(CuptiRecords, CountsCopiesToTheDeviceInAnUpload) {
  read_buffer(copy_record(4096, 100, 900, 1, true), kernel_record("readbench_gather", 1000, 1010));
  EXPECT_NEAR(nanoseconds({.kernels = 1, .copies = 1, .copied_bytes = 4096, .has_uploads = true}), 810, 1e-6);
}

TEST_F(CuptiRecords, TakesACopyThatTheDriverSplit) {
  read_buffer(copy_record(60, 100, 110), copy_record(40, 120, 130));
  EXPECT_NEAR(nanoseconds({.copies = 1, .copied_bytes = 100}), 20, 1e-6);
}

#if CUDA_VERSION >= 12080
TEST_F(CuptiRecords, TakesOneRecordForSeveralCopiesOfABatch) {
  read_buffer(copy_record(10, 100, 200, 5), copy_record(10, 150, 260, 3));
  EXPECT_NEAR(nanoseconds({.copies = 8, .copied_bytes = 80}), 160, 1e-6);
  EXPECT_THAT(refusal({.copies = 9, .copied_bytes = 90}), testing::HasSubstr("8 transfers of 20 bytes"));
}

TEST_F(CuptiRecords, ReadsNoCountOfCopiesFromAnOlderCupti) {
  version = 18;
  read_buffer(copy_record(10, 100, 200, 5));
  EXPECT_THAT(refusal({.copies = 5, .copied_bytes = 50}), testing::HasSubstr("and 1 transfer of 10 bytes"));
}
#endif

TEST_F(CuptiRecords, TakesAGraphsCopiesAsKernelsOrTwice) {
  read_buffer(in_graph(kernel_record("memcpy32_post", 100, 110)), in_graph(copy_record(64, 120, 130)),
              in_graph(copy_record(64, 125, 135)), kernel_record("readbench_pack", 10, 15));
  EXPECT_NEAR(nanoseconds({.kernels = 1, .replayed = 2}), 30, 1e-6);
  EXPECT_THAT(refusal({.kernels = 1, .replayed = 4}), testing::HasSubstr("beside 3 graph nodes"));
  EXPECT_THAT(refusal({.kernels = 1}), testing::HasSubstr("beside 3 graph nodes"));
}

TEST_F(CuptiRecords, RefusesMissingForeignAndDroppedRecords) {
  read_buffer(copy_record(64, 100, 110), copy_record(64, 120, 130));
  EXPECT_THAT(refusal({.copies = 3, .copied_bytes = 192}),
              testing::HasSubstr("for 0 kernels and 3 transfers"));
  EXPECT_THAT(refusal({.copies = 1, .copied_bytes = 64}),
              testing::HasSubstr("recorded 0 kernels and 2 transfers"));
  EXPECT_THAT(refusal({.kernels = 1, .copies = 2, .copied_bytes = 128}), testing::HasSubstr("for 1 kernel "));
  EXPECT_THAT(refusal({.copies = 2, .copied_bytes = 128}, 4), testing::HasSubstr("dropped 4 records"));
}

TEST_F(CuptiRecords, RefusesARecordWithoutTimes) {
  read_buffer(kernel_record("readbench_empty", 0, 0));
  EXPECT_THAT(refusal({.kernels = 1}), testing::HasSubstr("lacks its times"));
}

TEST_F(CuptiRecords, StopsAtAnIncompleteRecord) {
  read_buffer(copy_record(64, 100, 110), doubles::CopySample{}, copy_record(64, 120, 130));
  EXPECT_THAT(refusal({.copies = 2, .copied_bytes = 128}), testing::HasSubstr("an incomplete record"));
}

}  // namespace
}  // namespace readbench
