// What does a buffer cost to get ready, and to release?
#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/error.hpp"
#include "base/zones.hpp"
#include "benches/catalogue.hpp"
#include "benches/device_job.hpp"
#include "host/memory.hpp"

namespace readbench {
namespace {

constexpr bool needs_runtime(AcquireMethod method) {
  return method == AcquireMethod::pinned || method == AcquireMethod::registered;
}

// As a Region chooses. A runtime's own memory needs no huge pages.
Pages pages_to_acquire(const CaseSetup& setup) {
  if (setup[axis::method] == AcquireMethod::pinned) return Pages::small;
  if (setup[axis::pages] != Pages::automatic) return setup[axis::pages];
  if (has_pages(Pages::huge_2m, setup[axis::bytes], setup.plan().node)) return Pages::huge_2m;
  return transparent_mode() == "never" ? Pages::small : Pages::transparent;
}

class Acquisition {
 public:
  explicit Acquisition(CaseSetup& setup)
      : bytes_(setup[axis::bytes]),
        method_(setup[axis::method]),
        placement_{.pages = pages_to_acquire(setup), .node = setup.plan().node},
        pooled_(placement_.pages == Pages::huge_2m || placement_.pages == Pages::huge_1g),
        page_bytes_(page_bytes_of(placement_.pages)) {
    require_pages(placement_.pages, bytes_, placement_.node);
    if (!pooled_) {
      setup.expect_memory(round_up(bytes_, page_bytes_));
      require_memory(round_up(bytes_, page_bytes_), "the buffer");
    }
    if (setup[axis::threads] > 1) team_ = &setup.team(setup[axis::threads]);
    if (needs_runtime(method_)) device_ = &setup.device({});
  }

  void acquire(Stopwatch& watch) {
    if (method_ == AcquireMethod::pinned) {
      lease_ = device_->allocate_pinned(bytes_, placement_.node);
      memory_ = {lease_.get(), bytes_};
      touch_pages(memory_, page_bytes_, mark);  // OpenCL may leave the pages to a first touch
      return watch.lap(Stage::destination);
    }
    mapping_ = pooled_ ? Mapping::from_pool(bytes_, page_bytes_) : Mapping::guarded(bytes_, page_bytes_);
    if (!pooled_) mapping_.advise_huge(placement_.pages == Pages::transparent);
    placement_.bound = mapping_.bind(placement_.node);
    memory_ = mapping_.bytes().first(bytes_);
    if (team_ == nullptr) {
      fault_share(0, 1);
    } else {
      watch.lap(Stage::destination);
      watch.lap(Stage::destination,
                team_->run([this](std::size_t thread) { fault_share(thread, team_->size()); }));
    }
    if (method_ == AcquireMethod::registered) lease_ = device_->register_memory(memory_);
    watch.lap(Stage::destination);
  }

  // Checks the buffer, and then times its release, unless that has been done.
  void check_and_release(Pattern pattern) {
    if (memory_.empty()) return;
    if (method_ != AcquireMethod::pinned && !is_resident(memory_))
      throw Failure("a page of the buffer has no memory");
    for (std::size_t at = 0; method_ == AcquireMethod::pinned && at < bytes_; at += page_bytes_)
      check_filled(memory_.subspan(at, 1), mark, at);
    if (device_ != nullptr) check_device_delivers(pattern);
    if (!placement_.backing.huge_fraction) placement_.backing = backing_of(memory_);
    const auto start = steady_now();
    release();
    release_time_ = steady_now() - start;
    if (device_ != nullptr) device_->collect();  // which throws what releasing could not
  }

  void release() {
    lease_.reset();
    mapping_ = {};
    memory_ = {};
  }

  [[nodiscard]] Nanoseconds release_time() const { return release_time_; }
  [[nodiscard]] Placement placement() const { return placement_; }

 private:
  static constexpr std::byte mark{0x5A};

  // Threads share no page. A transparent one may turn out small, so each small page of it is touched.
  void fault_share(std::size_t thread, std::size_t threads) const {
    const auto start_of = [&](std::size_t share) {
      return std::min(bytes_, divide_up(bytes_, page_bytes_) * share / threads * page_bytes_);
    };
    const auto share = memory_.subspan(start_of(thread), start_of(thread + 1) - start_of(thread));
    if (method_ == AcquireMethod::touch)
      return touch_pages(share, pooled_ ? page_bytes_ : base_page_bytes(), mark);
    if (!share.empty() && !populate_pages(share))
      throw Unavailable("the kernel has no memory left for the buffer", {"measure a smaller size"});
  }

  // The device need not be able to hold the whole buffer, so it writes the last page.
  void check_device_delivers(Pattern pattern) const {
    const auto tail = memory_.last(std::min(bytes_, base_page_bytes()));
    const Extent extent{.row_bytes = tail.size()};
    pattern.fill(tail);
    device_->set_timing(untimed_device);
    device_->load(tail);
    std::ranges::fill(tail, std::byte{});
    time_request(*device_, {.extents = {&extent, 1}, .target = tail});
    pattern.check(tail);
  }

  std::size_t bytes_;
  AcquireMethod method_;
  Placement placement_;
  bool pooled_;
  std::size_t page_bytes_;
  Team* team_ = nullptr;
  Device* device_ = nullptr;
  Mapping mapping_;
  HostLease lease_;  // goes before the memory does
  std::span<std::byte> memory_;
  Nanoseconds release_time_{};
};

Operation build_acquire(CaseSetup& setup) {
  const std::size_t bytes = setup[axis::bytes];
  const auto buffer = std::make_shared<Acquisition>(setup);
  setup.report_source([buffer] { return buffer->placement(); });
  if (needs_runtime(setup[axis::method])) {
    setup.note("timer", "none");
    setup.note("host_memory", acquire_method_names(setup[axis::method]));
  }
  const auto finish = [buffer, bytes, &resources = setup.resources()] {
    buffer->check_and_release(resources.next_pattern());
    return bytes;
  };
  return {.prepare = [buffer] { buffer->release(); },
          .run =
              [buffer](Stopwatch& watch) {
                zones::zone(zones::Track::host, "destination", [&] { buffer->acquire(watch); });
              },
          .verify = finish,
          .report =
              [buffer, finish](StepRows& rows) {
                finish();
                rows.add("release_time(s)", to_seconds(buffer->release_time()));
              },
          .summarize = median_figures,
          .stages = {Stage::destination},
          .traffic = Traffic{bytes, bytes}};
}

std::optional<std::string> why_not_acquired(const Case& measured, const DeviceInfo& device) {
  const AcquireMethod method = measured[axis::method];
  if (needs_runtime(method) && !device.pins_memory)
    return device.name + " has no runtime to pin or register memory with";
  if (method == AcquireMethod::populate && !can_populate())
    return "the method populate needs Linux 5.14 or later";
  if (method == AcquireMethod::pinned &&
      (measured[axis::pages] != Pages::automatic || measured[axis::threads] > 1))
    return "the method pinned is one call, in which the runtime chooses the pages; registered lets you "
           "choose";
  return {};
}

// They apply on any device, as they are the buffer's and not a source's.
AxisRange own_pages() {
  AxisRange pages = axis::pages.over({"auto", "4k"});
  pages.reach = {};
  return pages;
}

}  // namespace

const Benchmark& hugepage_acquire() {
  static const Benchmark benchmark{
      .name = "hugepage/acquire",
      .axes = {axis::bytes.over({"21626880", "256MiB"}), own_pages(), axis::threads,
               axis::method.over({"touch", "populate", "pinned", "registered"}), axis::device.optional()},
      .build = build_acquire,
      .why_not = why_not_acquired};
  return benchmark;
}

}  // namespace readbench
