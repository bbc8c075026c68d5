#include "readbench/join.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <ctime>
#include <deque>
#include <numeric>
#include <string>
#include <thread>

#include "convert/joining.hpp"
#include "convert/random_cases.hpp"
#include "convert/reference.hpp"
#include "convert/worker_threads.hpp"
#include "kernels/control_groups.hpp"
#include "support/reference.hpp"

namespace readbench {
namespace {

struct PlainTensor {
  std::vector<std::size_t> shape;
  std::vector<std::byte> bytes;
};

// As numpy.concatenate. Copies give the first.
PlainTensor concatenated(const std::vector<PlainTensor>& parts, const MeshAxis& axis) {
  if (!axis.dimension) return parts.front();
  PlainTensor whole{parts.front().shape, {}};
  const std::size_t dimension = (*axis.dimension + whole.shape.size()) % whole.shape.size();
  std::size_t slices = 1;
  for (std::size_t i = 0; i < dimension; ++i) slices *= whole.shape[i];
  const std::size_t slice_bytes = parts.front().bytes.size() / slices;
  whole.shape[dimension] *= parts.size();
  whole.bytes.resize(parts.size() * slices * slice_bytes);
  for (std::size_t i = 0; i < slices * parts.size(); ++i)
    std::memcpy(&whole.bytes[i * slice_bytes], &parts[i % parts.size()].bytes[i / parts.size() * slice_bytes],
                slice_bytes);
  return whole;
}

MeshLayout any_mesh(Layout& layout, std::mt19937_64& random) {
  std::vector<std::size_t> shape(1 + random() % 5);
  for (std::size_t& side : shape) side = 1 + random() % (shape.size() == 5 ? 2 : 3);
  shape.back() = layout.columns;
  if (shape.size() == 1) layout.rows = 1;
  if (shape.size() > 1) shape[shape.size() - 2] = layout.rows = std::min<std::size_t>(layout.rows, 64);
  layout.batches = 1;
  for (std::size_t i = 0; i + 2 < shape.size(); ++i) layout.batches *= shape[i];
  const auto any_axis = [&] {
    MeshAxis axis{1 + random() % 3};
    if (random() % 6 != 0) axis.dimension = static_cast<int>(random() % (2 * shape.size()) - shape.size());
    if (random() % 4 == 0) axis.dimension = -1;
    return axis;
  };
  return {shape, any_axis(), any_axis()};
}

// Random shards between guard pages, and what joining them must give.
struct JoinSample {
  explicit JoinSample(std::uint64_t seed) : random(seed) {
    if (seed % 3 != 0) types = {host_types[random() % 2], all_types[random() % 4]};
    layout = any_layout(random, types ? types->device : Type::f32);
    if (!types) layout.element_bytes = std::size_t{1} << random() % 3;
    if (random() % 3 == 0) layout.alignment = 1, layout.pitch = layout.shard_columns = 0;
    mesh = any_mesh(layout, random);
    std::vector<PlainTensor> mesh_rows;
    for (std::size_t y = 0; y < mesh.rows.devices; ++y) {
      std::vector<PlainTensor> row(mesh.columns.devices);
      for (PlainTensor& part : row) part = {mesh.shard_shape, add_shard()};
      mesh_rows.push_back(concatenated(row, mesh.columns));
    }
    expected = concatenated(mesh_rows, mesh.rows);
  }

  std::vector<std::byte> add_shard() {
    const auto bytes =
        memory.emplace_back(types ? device_bytes(layout, types->device) : padded_bytes(layout), random).bytes;
    fill_with_any_bytes(bytes, random);
    shards.push_back({bytes.data(), bytes.size()});
    return types ? reference_decode(types->host, bytes, types->device, layout)
                 : ReferenceStrip(layout, bytes).plain;
  }

  std::mt19937_64 random;
  std::optional<JoinTypes> types;
  Layout layout;
  MeshLayout mesh;
  std::deque<Placed> memory;
  std::vector<Shard> shards;
  PlainTensor expected;
};

TEST(Join, MatchesTheReferenceOnRandomMeshesHoweverItIsCut) {
  for (std::uint64_t seed = 0; seed < seeds * 3 / 4 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    JoinSample s(seed);
    EXPECT_EQ(joined_shape(s.layout, s.mesh), s.expected.shape);
    const std::size_t part_bytes = s.types ? host_bytes(s.layout, s.types->host) : packed_bytes(s.layout);
    const Placed result(distinct_shards(s.mesh) * part_bytes, s.random);
    if (s.types) {
      join(result.bytes.data(), s.types->host, s.shards, s.types->device, s.layout, s.mesh);
    } else {
      join_raw(result.bytes.data(), s.shards, s.layout, s.mesh);
    }
    EXPECT_TRUE(result.holds_only(s.expected.bytes));

    Joining joining(s.layout, s.mesh, s.types);
    for (const bool large : {false, true, true}) {
      joining.large = large;
      joining.piece_bytes = std::size_t{100} << s.random() % 12;
      join_shards(result.bytes.data(), s.shards, joining, 1 + s.random() % 4);
      EXPECT_TRUE(result.holds_only(s.expected.bytes)) << large << ", " << joining.piece_bytes;
    }
  }
}

TEST(Join, PutsAMeshTogetherAsItLies) {
  const std::string parts[]{"abcd", "efgh", "ijkl", "mnop"};
  std::vector<Shard> shards;
  for (const std::string& part : parts) shards.push_back({part.data(), part.size()});
  const auto joined = [&](std::optional<int> down, std::optional<int> across) {
    const MeshLayout mesh{{2, 2}, {2, down}, {2, across}};
    std::string result(4 * distinct_shards(mesh), '?');
    join_raw(result.data(), shards, {.rows = 2, .columns = 2}, mesh);
    return result;
  };
  EXPECT_EQ(joined(0, 1), "abefcdghijmnklop");
  EXPECT_EQ(joined(1, 0), "abijcdklefmnghop");
  EXPECT_EQ(joined(1, -1), "abefijmncdghklop");
  EXPECT_EQ(joined(0, 0), "abcdefghijklmnop");
  EXPECT_EQ(joined(0, {}), "abcdijkl");
  EXPECT_EQ(joined({}, {}), "abcd");
}

TEST(Join, SaysWhatIsWrongAndWritesNothing) {
  const std::string part = "abcd";
  std::string result(8, '?');
  const Shard good{part.data(), 4};
  const auto refusal = [&](const std::vector<Shard>& shards, const MeshLayout& mesh) -> std::string {
    try {
      join_raw(result.data(), shards, {.rows = 2, .columns = 2}, mesh);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "";
  };
  const MeshLayout pair{.columns = {2, -1}};
  EXPECT_EQ(refusal({good}, pair), "the mesh has 2 devices and needs a shard for each, but got 1");
  EXPECT_EQ(refusal({good, {part.data(), 3}}, pair),
            "shard 1 has 3 bytes, but its shape, type and layout need 4");
  EXPECT_TRUE(refusal({good, {nullptr, 4}}, pair).starts_with("shard 1 has 0 bytes"));
  EXPECT_TRUE(refusal({good, {&result[4], 4}}, pair).starts_with("the output overlaps shard 1"));
  EXPECT_TRUE(refusal({good, good}, {.columns = {2, 3}}).ends_with("numbered 0 to 2"));
  EXPECT_TRUE(refusal({good, good}, {.columns = {2, -4}}).ends_with("numbered 0 to 2"));
  EXPECT_TRUE(refusal({good}, {.shard_shape = {4}}).starts_with("the mesh's shard_shape"));
  EXPECT_TRUE(refusal({good}, {.shard_shape = {2, 2, 2}}).starts_with("the mesh's shard_shape"));
  EXPECT_TRUE(refusal({}, {.rows = {0, 0}}).ends_with("at least one device"));
  EXPECT_TRUE(refusal({good}, {.rows = {SIZE_MAX, 0}, .columns = {SIZE_MAX, 0}}).ends_with("2^56 elements"));
  EXPECT_THROW(join(result.data(), Type::bfloat8_b, {good}, Type::f32, {}, {}), std::invalid_argument);
  EXPECT_EQ(result, "????????");
}

cpu_set_t cpus_of_this_thread() {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  return cpus;
}

// Each of its two pieces waits for the other, so it ends only if a worker really comes.
struct Meeting final : SharedWork {
  void run(std::size_t first, std::size_t last) const noexcept override {
    if (std::this_thread::get_id() != caller) worker_cpus = cpus_of_this_thread();
    for (arrived += last - first; arrived < 2;) std::this_thread::yield();
  }

  std::thread::id caller = std::this_thread::get_id();
  mutable std::atomic<std::size_t> arrived = 0;
  mutable cpu_set_t worker_cpus{};
};

// 4 MiB in two halves, each byte of which says where it belongs.
bool joins_a_large_tensor(std::size_t threads) {
  static const auto source = [] {
    std::vector<std::uint32_t> values(std::size_t{1} << 20);
    std::iota(values.begin(), values.end(), 1);
    return values;
  }();
  const std::size_t half = source.size() / 2;
  const Shard shards[]{{source.data(), 4 * half}, {&source[half], 4 * half}};
  std::vector<std::uint32_t> result(source.size());
  const Joining joining({.element_bytes = 4, .columns = half}, {.columns = {2, 0}}, {});
  join_shards(reinterpret_cast<std::byte*>(result.data()), shards, joining, threads);
  return result == source;
}

TEST(JoinThreads, AreChosenBySizeWithinTheCallersCpus) {
  const Joining small({.tiled = true, .element_bytes = 2, .rows = 32, .columns = 1024}, {.columns = {8, -1}},
                      {});
  const Joining large({.tiled = true, .element_bytes = 2, .rows = 4096, .columns = 1024},
                      {.columns = {8, -1}}, {});
  const cpu_set_t all = cpus_of_this_thread();
  const auto cpus =
      static_cast<std::size_t>(std::clamp<double>(cgroup_cpu_quota().value_or(1e6), 1, CPU_COUNT(&all)));
  EXPECT_EQ(threads_for(small, 0), 1);
  EXPECT_EQ(threads_for(large, 0), std::min<std::size_t>(cpus, 8));
  EXPECT_EQ(threads_for(large, 1), 1);
  EXPECT_EQ(threads_for(large, SIZE_MAX), cpus);
  std::jthread([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(threads_for(large, 0), 1);
    EXPECT_EQ(threads_for(large, 4), 1);
    const Meeting meeting;
    EXPECT_EQ(share_work(meeting, 2, 2), 2);
    EXPECT_TRUE(CPU_EQUAL(&meeting.worker_cpus, &one));
  }).join();
}

TEST(JoinThreads, SleepBetweenCalls) {
  const auto others_nanoseconds = [] {
    timespec process{}, thread{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &thread);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &process);
    return (process.tv_sec - thread.tv_sec) * 1000000000 + process.tv_nsec - thread.tv_nsec;
  };
  EXPECT_EQ(share_work(Meeting(), 2, 2), 2);
  const auto before = others_nanoseconds();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_LT(others_nanoseconds() - before, 20000000);
}

TEST(JoinThreads, ServeSeveralCallersAtOnce) {
  std::atomic<int> right = 0;
  std::vector<std::jthread> callers(3);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int i = 0; i < 3; ++i) right += joins_a_large_tensor(3);
    });
  }
  callers.clear();
  EXPECT_EQ(right, 9);
}

// The parent forks while another of its threads has the workers.
TEST(JoinThreads, AForkedChildStartsItsOwn) {
#ifdef READBENCH_NO_THREADS_AFTER_FORK
  GTEST_SKIP() << "this way of running the tests cannot start a thread in the child of a threaded process";
#endif
  struct Holding final : SharedWork {
    void run(std::size_t /*first*/, std::size_t /*last*/) const noexcept override {
      for (++holders; holders != 0;) std::this_thread::yield();
    }
    mutable std::atomic<int> holders = 0;
  } holding;
  const std::jthread caller([&] { share_work(holding, 2, 2); });
  while (holding.holders != 2) std::this_thread::yield();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(share_work(Meeting(), 2, 2) == 2 && joins_a_large_tensor(2) ? 0 : 1);
  }
  holding.holders = 0;
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace readbench
