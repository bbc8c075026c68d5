#include "readbench/buffer_pool.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <new>
#include <random>
#include <thread>
#include <vector>

namespace readbench {
namespace {

constexpr std::size_t megabytes(std::size_t count) { return count << 20; }

bool is_mapped(std::byte* page) { return msync(page, 1, MS_ASYNC) == 0; }

TEST(BufferPool, GivesAlignedBuffersOfTheSizeAsked) {
  BufferPool pool;
  for (const std::size_t bytes : {1, 100, 524287, 524288, 675840, 5000001}) {
    const Buffer buffer = pool.take(bytes);
    EXPECT_EQ(buffer.size(), bytes);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % (bytes < megabytes(2) ? 64 : megabytes(2)),
              0);
    std::memset(buffer.data(), 1, bytes);
  }
  EXPECT_EQ(pool.take(0).data(), nullptr);
  EXPECT_THROW(static_cast<void>(pool.take(SIZE_MAX)), std::bad_alloc);
  EXPECT_THROW(static_cast<void>(pool.take(std::size_t{1} << 60)), std::bad_alloc);
}

TEST(BufferPool, ReusesTheTightestFitAndNeverALiveBuffer) {
  BufferPool pool;
  Buffer small = pool.take(megabytes(8));
  Buffer large = pool.take(megabytes(9));
  const auto* small_data = small.data();
  const auto* large_data = large.data();
  small = {};
  large = {};
  const Buffer tiny = pool.take(megabytes(2));
  EXPECT_EQ(pool.kept_bytes(), megabytes(17));
  const Buffer first = pool.take(7800000);
  const Buffer second = pool.take(7800000);
  EXPECT_EQ(first.data(), small_data);
  EXPECT_EQ(second.data(), large_data);
  EXPECT_EQ(pool.kept_bytes(), 0);
}

TEST(BufferPool, ABufferHoldsAtMostAQuarterMoreThanItsSize) {
  for (std::size_t bytes = 1000; bytes < megabytes(40); bytes += bytes / 7) {
    BufferPool pool;
    static_cast<void>(pool.take(bytes + bytes / 3));
    const std::size_t larger = pool.kept_bytes();
    const Buffer held = pool.take(bytes);
    EXPECT_EQ(pool.kept_bytes(), larger) << bytes;
    static_cast<void>(pool.take(bytes));
    EXPECT_LE(pool.kept_bytes() - larger, bytes + bytes / 8) << bytes;
  }
}

TEST(BufferPool, AReusedBufferTakesNoPageFaults) {
  const auto faults = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
  };
  BufferPool pool;
  const auto faults_of_a_frame = [&] {
    const auto before = faults();
    std::memset(pool.take(megabytes(48)).data(), 1, megabytes(48));
    return faults() - before;
  };
  EXPECT_GE(faults_of_a_frame(), 24);
  // The system may move a page at any time, so one frame alone proves nothing.
  EXPECT_EQ(std::min({faults_of_a_frame(), faults_of_a_frame(), faults_of_a_frame()}), 0);
}

TEST(BufferPool, FreesTheLongestUnusedPastItsCap) {
  BufferPool pool(megabytes(10));
  std::vector<Buffer> buffers;
  std::vector<std::byte*> starts;
  for (const std::size_t size : {4, 4, 4, 12})
    starts.push_back(buffers.emplace_back(pool.take(megabytes(size))).data());
  for (auto& buffer : buffers) buffer = {};
  EXPECT_EQ(pool.kept_bytes(), megabytes(8));
  EXPECT_TRUE(!is_mapped(starts[0]) && is_mapped(starts[1]) && is_mapped(starts[2]) && !is_mapped(starts[3]));
  pool.trim();
  EXPECT_FALSE(is_mapped(starts[2]));

  buffers.resize(1000);
  for (auto& buffer : buffers) buffer = pool.take(64);
  buffers.clear();
  EXPECT_EQ(pool.kept_bytes(), 256 * 64);
}

TEST(BufferPool, ABufferOutlivesItsPool) {
  Buffer buffer = BufferPool().take(megabytes(1));
  std::byte* const start = buffer.data();
  Buffer moved = std::move(buffer);
  std::memset(moved.data(), 1, moved.size());
  moved = {};
  EXPECT_FALSE(is_mapped(start));
}

TEST(BufferPool, ThreadsNeverShareABuffer) {
  BufferPool pool(megabytes(4));
  std::atomic<int> overwritten = 0;
  std::vector<std::jthread> threads;
  for (int id = 1; id <= 4; ++id) {
    threads.emplace_back([&, id] {
      std::mt19937_64 random(id);
      for (int i = 0; i < 300; ++i) {
        const Buffer buffer = pool.take(std::size_t{1} << random() % 21);
        *buffer.data() = static_cast<std::byte>(id);
        std::this_thread::yield();
        if (*buffer.data() != static_cast<std::byte>(id)) ++overwritten;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(overwritten, 0);
  EXPECT_LE(pool.kept_bytes(), megabytes(4));
}

TEST(BufferPool, AForkedChildHasItsOwnWorkingPool) {
  BufferPool pool;
  const Buffer live = pool.take(megabytes(1));
  *live.data() = std::byte{1};
  static_cast<void>(pool.take(64));
  const std::jthread holds_the_lock([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) static_cast<void>(pool.kept_bytes());
  });
  for (int i = 0; i < 20; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      const bool works = *live.data() == std::byte{1} && pool.take(64).size() == 64;
      *live.data() = std::byte{2};
      _exit(works ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
  EXPECT_EQ(*live.data(), std::byte{1});
}

}  // namespace
}  // namespace readbench
