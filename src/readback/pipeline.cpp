#include "readback/pipeline.hpp"

#include <fmt/format.h>

#include <atomic>

#include "base/error.hpp"
#include "base/zones.hpp"

namespace readbench {
namespace {

// One run of the two threads. When either fails, the other's waits end too.
class Relay {
 public:
  explicit Relay(SoftDevice& device) : device_(device) {}

  template <class Reader, class Issuer>
  PipelineTimes run(Team& team, Reader reader, Issuer issuer) {
    const auto span = team.run([&](std::size_t member) {
      try {
        if (member == 0) {
          reader();
        } else {
          issuer();
        }
      } catch (...) {
        failed_ = true;
        device_.reader().cancel_wait();
        throw;
      }
    });
    return {span, generate_, device_wait_, reader_wait_};
  }

  [[nodiscard]] bool failed() const { return failed_.load(std::memory_order_relaxed); }

  // Issues what fits of the request, and writes its records. Returns how many extents that was.
  std::size_t issue(const Request& request, std::size_t first) {
    const auto start = steady_now();
    const std::size_t taken = device_.submit(request, first);
    generate_ += steady_now() - start;
    for (device_.advance(); !device_.engine().idle() && !failed(); device_.advance()) {
      device_waits([&] { return device_.engine().has_room(); });
    }
    return taken;
  }

  template <class Ready>
  void device_waits(Ready ready) {
    wait(zones::Track::device, device_wait_, [&] { spin_until(ready); });
  }

  // Sleeps until a read is issued, and then reads until none is outstanding.
  void read(ChunkSink& sink) {
    wait(zones::Track::reader, reader_wait_, [&] { device_.reader().wait_for_work(); });
    while (!failed() && !device_.drain(sink)) {
      wait(zones::Track::reader, reader_wait_,
           [&] { spin_until([&] { return device_.reader().has_news(); }); });
    }
  }

 private:
  template <class Ready>
  void spin_until(Ready ready) const {
    for (Backoff backoff; !ready() && !failed();) backoff.wait();
  }

  template <class Body>
  static void wait(zones::Track track, Nanoseconds& total, Body body) {
    const auto start = steady_now();
    zones::zone(track, "wait", body);
    total += steady_now() - start;
  }

  SoftDevice& device_;
  std::atomic<bool> failed_{false};
  alignas(128) Nanoseconds generate_{};
  Nanoseconds device_wait_{};
  alignas(128) Nanoseconds reader_wait_{};
};

}  // namespace

PipelineTimes run_pipeline(Team& team, SoftDevice& device, const Request& request, ChunkSink& sink,
                           const std::function<std::size_t()>& received) {
  const std::size_t total = request.extents.back().target_offset + request.extents.back().bytes();
  Relay relay(device);
  const auto reader = [&] {
    while (received() < total && !relay.failed()) relay.read(sink);
  };
  const auto issuer = [&] {
    for (std::size_t first = 0; first < request.extents.size() && !relay.failed();) {
      // The device starts on each doorbell, so the reader can catch up and fall asleep between two of them.
      Request part = request;
      if (request.mode == Mode::per_core) part.extents = request.extents.first(first + 1);
      first += relay.issue(part, first);
    }
  };
  return relay.run(team, reader, issuer);
}

PipelineTimes run_launches(Team& team, SoftDevice& device, std::size_t count, std::size_t depth) {
  Relay relay(device);
  std::atomic<std::size_t> seen{0};
  EmptySink sink;
  const auto reader = [&] {
    const std::size_t before = device.reader().records();
    for (; seen < count && !relay.failed(); seen = device.reader().records() - before) relay.read(sink);
  };
  const auto issuer = [&] {
    for (std::size_t issued = 1; issued <= count && !relay.failed(); ++issued) {
      relay.issue({}, 0);
      if (issued % depth == 0) relay.device_waits([&] { return seen >= issued; });
    }
  };
  return relay.run(team, reader, issuer);
}

void EmptySink::take(std::size_t offset, std::span<const std::byte> chunk) {
  throw Failure(fmt::format("an empty command delivered {} B at offset {}", chunk.size(), offset));
}

}  // namespace readbench
