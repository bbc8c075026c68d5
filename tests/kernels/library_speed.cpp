// Prints the figures of docs/library.md. `library_speed [PART]... [EARLIER.so]` measures only the parts that
// are named, and holds strip against an earlier release's; scripts/library-speed.sh builds that. The two
// sides of a ratio take turns on the same buffers.
#include <dlfcn.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <functional>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/cache.hpp"
#include "kernels/geometry.hpp"
#include "kernels/kernels.hpp"
#include "readbench/buffer_pool.hpp"
#include "readbench/copy.hpp"
#include "readbench/join.hpp"
#include "readbench/strip.hpp"

namespace readbench {
namespace {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;
constexpr std::size_t most_bytes = 256 * mib;
constexpr int rounds = 31;

using Step = std::function<void()>;
using StripFunction = void (*)(void*, const void*, const Layout&);

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Each side runs once untimed first, so that it inherits its own state of the caches and not the other's.
// The ratio is taken in each round, since a shared host's speed changes from one second to the next.
void compare(const std::string& name, const char* against, const Step& prepare, const Step& theirs,
             const Step& ours) {
  const auto seconds = [&](const Step& step) {
    prepare();
    step();
    prepare();
    const auto start = std::chrono::steady_clock::now();
    step();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  std::vector<double> ratios;
  std::vector<double> our_times;
  for (int round = 0; round < rounds; ++round) {
    const double their_time = seconds(theirs);
    our_times.push_back(seconds(ours));
    ratios.push_back(their_time / our_times.back());
  }
  std::printf("| %s | %.1f | %s | %.2fx |\n", name.c_str(), median(our_times) * 1e6, against, median(ratios));
  std::fflush(stdout);
}

// A source on huge pages, and a destination on base pages that is used again.
class Buffers {
 public:
  Buffers() : source_(BufferPool().take(most_bytes)), target_(most_bytes + 4 * kib), from(source_.data()) {
    madvise(to, most_bytes, MADV_NOHUGEPAGE);
    std::mt19937_64 random(1);
    std::generate_n(reinterpret_cast<std::uint64_t*>(source_.data()), most_bytes / 8, random);
  }

  [[nodiscard]] Step cold(std::size_t from_bytes, std::size_t to_bytes) const {
    return [=, this] {
      flush_caches({from, from_bytes});
      flush_caches({to, to_bytes});
    };
  }

  // Throws unless both steps write the same `bytes`.
  void require_same(std::size_t bytes, const Step& theirs, const Step& ours) const {
    std::memset(to, 0, bytes);
    theirs();
    const std::vector expected(to, to + bytes);
    std::memset(to, 0, bytes);
    ours();
    if (std::memcmp(to, expected.data(), bytes) != 0)
      throw std::runtime_error("the two sides wrote different bytes");
  }

 private:
  Buffer source_;
  std::vector<std::byte> target_;

 public:
  const std::byte* const from;
  std::byte* const to = target_.data() + -reinterpret_cast<std::uintptr_t>(target_.data()) % (4 * kib);
};

void copies(const Buffers& b) {
  constexpr std::size_t unet = 21626880;
  const Step plain = [&] { std::memcpy(b.to, b.from, unet); };
  const Step tuned = [&] { copy(b.to, b.from, unet); };
  b.require_same(unet, plain, tuned);
  compare("`copy`, 21,626,880 B", "`memcpy`", b.cold(unet, unet), plain, tuned);

  const auto readers = usable_kernels(Role::read);
  const auto reader = std::ranges::find_if(readers.rbegin(), readers.rend(), [](const Kernel& kernel) {
    return kernel.name.ends_with("-read-plain");
  });
  const KernelFunction read = reader == readers.rend() ? readers.front().run : reader->run;
  for (const std::size_t bytes :
       {64 * kib, 256 * kib, std::size_t{675840}, 4 * mib, unet, 64 * mib, most_bytes}) {
    const auto then_read = [&](auto copier) -> Step {
      return [&, copier] {
        std::uint64_t sum = 0;
        copier(b.to, b.from, bytes);
        read(&sum, b.to, bytes);
      };
    };
    const std::string name = "`copy_for_reading` and the read, " + std::to_string(bytes) + " B";
    b.require_same(bytes, then_read(std::memcpy), then_read(copy_for_reading));
    compare(name, "`memcpy`", b.cold(bytes, 0), then_read(std::memcpy), then_read(copy_for_reading));
    if (bytes <= 4 * mib)
      compare(name + ", warm", "`memcpy`", b.cold(0, 0), then_read(std::memcpy), then_read(copy_for_reading));
  }
}

void gathers(const Buffers& b) {
  constexpr std::size_t bytes = 16 * mib;
  for (const std::size_t block : {4 * kib, 16 * kib, 64 * kib}) {
    std::vector<const void*> blocks;
    for (std::size_t at = 0; at < 2 * bytes; at += block) blocks.push_back(b.from + at);
    std::ranges::shuffle(blocks, std::mt19937_64(block));
    blocks.resize(bytes / block);
    const Step one_by_one = [&] {
      for (std::size_t i = 0; i < blocks.size(); ++i) std::memcpy(b.to + i * block, blocks[i], block);
    };
    const Step gathered = [&] { gather(b.to, blocks.data(), blocks.size(), block); };
    b.require_same(bytes, one_by_one, gathered);
    compare("`gather`, 16 MiB in blocks of " + std::to_string(block / kib) + " KiB", "one `memcpy` each",
            b.cold(2 * bytes, bytes), one_by_one, gathered);
  }
}

void pools(const Buffers& b) {
  constexpr std::size_t bytes = 48 * mib;
  BufferPool pool;
  compare(
      "`BufferPool` and `copy`, 48 MiB", "a new vector and `memcpy`", b.cold(bytes, 0),
      [&] {
        std::vector<std::byte> frame(bytes);
        asm volatile("" : : "r"(frame.data()) : "memory");
        std::memcpy(frame.data(), b.from, bytes);
        asm volatile("" : : "r"(frame.data()) : "memory");
      },
      [&] { copy(pool.take(bytes).data(), b.from, bytes); });
}

// Pitches are written as alignments, which every release understands.
void strips(const Buffers& b, StripFunction earlier) {
  struct Shape {
    const char* name;
    Layout layout;
    std::size_t misalignment = 0;
    std::size_t header = 0;  // before the source, as in a ring
  };
  const auto tiled = [](std::size_t rows, std::size_t columns, std::size_t element_bytes = 2) {
    return Layout{.tiled = true, .element_bytes = element_bytes, .rows = rows, .columns = columns};
  };
  const auto pitched = [](std::size_t bytes, std::size_t pitch) {
    return Layout{.rows = 16 * mib / pitch, .columns = bytes, .alignment = pitch};
  };
  for (const Shape& shape : {Shape{"337920x1", tiled(337920, 1)},
                             {"337920x1, from +16 B", tiled(337920, 1), 0, 16},
                             {"50176x3", tiled(50176, 3)},
                             {"1x128256", tiled(1, 128256)},
                             {"1000x1000", tiled(1000, 1000)},
                             {"4096x4096", tiled(4096, 4096)},
                             {"4096x4096, to +16 B", tiled(4096, 4096), 16},
                             {"32x128256", tiled(32, 128256)},
                             {"32x128256, to +16 B", tiled(32, 128256), 16},
                             {"32x128256, from +16 B", tiled(32, 128256), 0, 16},
                             {"4096x4096 bytes", tiled(4096, 4096, 1)},
                             {"4096x4096 bytes, to +16 B", tiled(4096, 4096, 1), 16},
                             {"1000x1000 bytes", tiled(1000, 1000, 1)},
                             {"32x128256 bytes", tiled(32, 128256, 1)},
                             {"1x128256 bytes", tiled(1, 128256, 1)},
                             {"131072x32 bytes", tiled(131072, 32, 1)},
                             {"32768x96 bytes", tiled(32768, 96, 1)},
                             {"16384x128 bytes, to +16 B", tiled(16384, 128, 1), 16},
                             {"65536x16 bytes", tiled(65536, 16, 1)},
                             {"131072x3 bytes", tiled(131072, 3, 1)},
                             {"131072x64 bytes, to +16 B", tiled(131072, 64, 1), 16},
                             {"131072x32, to +16 B", tiled(131072, 32), 16},
                             {"131072x16 float32, to +16 B", tiled(131072, 16, 4), 16},
                             {"1x128256 float32, to +16 B", tiled(1, 128256, 4), 16},
                             {"8x128256 float32, to +16 B", tiled(8, 128256, 4), 16},
                             {"rows of 64 B in 128, to +16 B", pitched(64, 128), 16},
                             {"rows of 64 B in 256, to +16 B", pitched(64, 256), 16},
                             {"rows of 200 B in 256", pitched(200, 256)},
                             {"rows of 2,000 B in 2,048", pitched(2000, 2048)},
                             {"rows of 3,000 B in 4,096", pitched(3000, 4096)}}) {
    const std::string name = std::string("`strip`, ") + shape.name;
    const std::byte* const from = b.from + shape.header;
    const std::size_t sent = padded_bytes(shape.layout);
    const std::size_t written = packed_bytes(shape.layout) + shape.misalignment;
    const Step ours = [&] { strip(b.to + shape.misalignment, from, shape.layout); };
    if (earlier == nullptr) {
      compare(
          name, "`memcpy` of what is sent", b.cold(shape.header + sent, sent),
          [&] { std::memcpy(b.to, from, sent); }, ours);
      continue;
    }
    const Step theirs = [&] { earlier(b.to + shape.misalignment, from, shape.layout); };
    b.require_same(written, theirs, ours);
    compare(name, "the earlier `strip`", b.cold(shape.header + sent, written), theirs, ours);
  }
}

void conversions(const Buffers& b) {
  const Layout logits{.tiled = true, .rows = 32, .columns = 128256};
  for (const Type device : {Type::bf16, Type::bfloat8_b}) {
    const std::string types = device == Type::bf16 ? "bfloat16" : "bfloat8_b";
    const std::size_t plain = host_bytes(logits, Type::f32);
    compare(
        "`decode`, 32x128256 " + types + " to float32", "`memcpy` of the output", b.cold(plain, plain),
        [&] { std::memcpy(b.to, b.from, plain); }, [&] { decode(b.to, Type::f32, b.from, device, logits); });
    compare(
        "`encode`, 32x128256 float32 to " + types, "`memcpy` of the input", b.cold(plain, plain),
        [&] { std::memcpy(b.to, b.from, plain); }, [&] { encode(b.to, device, b.from, Type::f32, logits); });
  }
}

// Shards of four dimensions, whose elements are only moved unless they have a type.
struct JoinCase {
  const char* name;
  MeshLayout mesh;
  bool tiled;
  std::size_t element_bytes;  // of the result
  std::optional<Type> device{};

  [[nodiscard]] Layout layout() const {
    const auto& shape = mesh.shard_shape;
    return {tiled, element_bytes, shape[0] * shape[1], shape[2], shape[3]};
  }
  [[nodiscard]] std::size_t shard_bytes() const {
    return device ? device_bytes(layout(), *device) : padded_bytes(layout());
  }
  [[nodiscard]] std::size_t result_bytes() const { return distinct_shards(mesh) * packed_bytes(layout()); }

  // Each starts 16 B into a page, as large blocks from malloc do.
  [[nodiscard]] std::vector<Shard> shards(const std::byte* from) const {
    std::vector<Shard> all(distinct_shards(mesh));
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = {from + i * round_up(shard_bytes() + 16, 4 * kib) + 16, shard_bytes()};
    return all;
  }

  std::size_t run(std::byte* to, const std::vector<Shard>& from, std::size_t threads) const {
    if (!device) return join_raw(to, from, layout(), mesh, threads);
    return join(to, element_bytes == 4 ? Type::f32 : Type::bf16, from, *device, layout(), mesh, threads);
  }
};

std::vector<JoinCase> join_cases() {
  return {{"8 of 32x16032 bfloat16", {{1, 1, 32, 16032}, {}, {8, 3}}, true, 2},
          {"8 of 32x16032 bfloat8_b to float32", {{1, 1, 32, 16032}, {}, {8, 3}}, true, 4, Type::bfloat8_b},
          {"32 of 32x4032 bfloat16", {{1, 1, 32, 4032}, {4, 3}, {8, 3}}, true, 2},
          {"81 frames of 720p in uint8 on 2x4", {{3, 81, 360, 320}, {2, 2}, {4, 3}}, false, 1},
          {"81 frames of 720p in uint8 on 4x8", {{3, 81, 180, 160}, {4, 2}, {8, 3}}, false, 1},
          {"9 frames of 720p in uint8 tiles on 4x8", {{3, 9, 180, 160}, {4, 2}, {8, 3}}, true, 1},
          {"9 frames of 480p in bfloat16 to float32 on 4x8",
           {{3, 9, 120, 104}, {4, 2}, {8, 3}},
           false,
           4,
           Type::bf16},
          {"8 of 2048x512 bfloat16", {{1, 1, 2048, 512}, {}, {8, 3}}, true, 2},
          {"8 of 2048x360 bfloat8_b to float32", {{1, 1, 2048, 360}, {}, {8, 3}}, true, 4, Type::bfloat8_b},
          {"32 of 32x4008 bfloat16", {{1, 1, 32, 4008}, {4, 3}, {8, 3}}, true, 2},
          {"8 of 32x16032 bfloat16, row-major and stacked: a plain copy",
           {{1, 1, 32, 16032}, {}, {8, 0}},
           false,
           2},
          {"8 of 32x8000 bfloat16", {{1, 1, 32, 8000}, {}, {8, 3}}, true, 2}};
}

void joins(const Buffers& b) {
  for (const JoinCase& c : join_cases()) {
    const std::string name = std::string("`join`, ") + c.name;
    const auto shards = c.shards(b.from);
    const std::size_t bytes = c.result_bytes();
    const Step cold = b.cold(std::max(bytes, shards.size() * (c.shard_bytes() + 8 * kib)), bytes);
    const Step alone = [&] { c.run(b.to, shards, 1); };
    const Step shared = [&] { c.run(b.to, shards, 2); };
    compare(name, "`memcpy` of the output", cold, [&] { std::memcpy(b.to, b.from, bytes); }, alone);
    if (c.run(b.to, shards, 2) != 2) continue;
    b.require_same(bytes, alone, shared);
    compare(name + ", on two threads", "one thread", cold, alone, shared);
  }
}

// A figure of /proc/self/status.
std::size_t status_kib(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != key;) continue;
  std::size_t value = 0;
  status >> value;
  return value;
}

// What the first join of a new process adds to it, at each size and at ten times that. The allocator is told
// to give nothing back, so this is the peak.
void join_memory() {
  std::printf("\n| `join` of | Output, MB | Threads | Memory beyond the output, KiB |\n|---|---|---|---|\n");
  for (JoinCase c : join_cases()) {
    for (const std::size_t times : {1, 10}) {
      c.mesh.shard_shape[1] *= times;
      std::fflush(stdout);
      if (fork() == 0) {
        mallopt(M_MMAP_MAX, 0);
        mallopt(M_TRIM_THRESHOLD, -1);
        const Buffer shard = BufferPool().take(c.shard_bytes());
        const Buffer result = BufferPool().take(c.result_bytes());
        std::memset(shard.data(), 1, shard.size());
        std::memset(result.data(), 1, result.size());
        const std::vector shards(distinct_shards(c.mesh), Shard{shard.data(), shard.size()});
        const std::size_t before = status_kib("RssAnon:");
        const std::size_t threads = c.run(result.data(), shards, 2);
        std::printf("| %s%s | %.1f | %zu | %zu |\n", c.name, times == 1 ? "" : ", ten times",
                    static_cast<double>(result.size()) / 1e6, threads, status_kib("RssAnon:") - before);
        std::fflush(stdout);
        _exit(0);
      }
      int status = 0;
      if (wait(&status) < 0 || status != 0)
        throw std::runtime_error("a join of ten times the size needs 2.4 GB");
    }
  }
}

StripFunction load_strip(const char* path) {
  void* const library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* const function =
      library == nullptr ? nullptr : dlsym(library, "_ZN9readbench5stripEPvPKvRKNS_6LayoutE");
  if (function == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<StripFunction>(function);
}

void stay_on_this_cpu() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  if (sched_setaffinity(0, sizeof cpus, &cpus) != 0) throw std::runtime_error("cannot pin this thread");
}

}  // namespace
}  // namespace readbench

int main(int count, char** words) try {
  using namespace readbench;
  const std::vector<std::string> all{"join", "copy", "gather", "pool", "strip", "convert", "memory"};
  std::vector<std::string> parts;
  StripFunction earlier = nullptr;
  for (const std::string& word : std::vector<std::string>(words + 1, words + count)) {
    if (word.ends_with(".so")) {
      earlier = load_strip(word.c_str());
    } else if (std::ranges::count(all, word) != 0) {
      parts.push_back(word);
    } else {
      throw std::runtime_error("the parts are join, copy, gather, pool, strip, convert and memory");
    }
  }
  const auto wanted = [&](const char* part) { return parts.empty() || std::ranges::count(parts, part) != 0; };
  if (wanted("memory")) join_memory();
  if (parts == std::vector<std::string>{"memory"}) return 0;
  const Buffers buffers;
  std::printf("\n| Call | Median, µs | Against | Speed |\n|---|---|---|---|\n");
  if (wanted("join")) joins(buffers);  // whose threads need the other CPUs
  stay_on_this_cpu();
  if (wanted("copy")) copies(buffers);
  if (wanted("gather")) gathers(buffers);
  if (wanted("pool")) pools(buffers);
  if (wanted("strip")) strips(buffers, earlier);
  if (wanted("convert")) conversions(buffers);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
