// Sends the traced pass's zones to Tracy, on the threads that really ran them.
#include <tracy/TracyC.h>

#include <array>
#include <cstring>
#include <vector>

#include "harness/trace_pass.hpp"

namespace readbench {
namespace {

class TracySink final : public zones::Sink {
 public:
  void begin(zones::Track track, const char* name) override {
    TracyCZone(zone, 1);
    TracyCZoneName(zone, name, std::strlen(name));
    const auto label = track_names.names[static_cast<std::size_t>(track)];
    TracyCZoneText(zone, label.data(), label.size());  // NOLINT(bugprone-suspicious-stringview-data-usage)
    open_[static_cast<std::size_t>(track)].push_back(zone);
  }

  void end(zones::Track track) override {
    auto& open = open_[static_cast<std::size_t>(track)];
    TracyCZoneEnd(open.back());
    open.pop_back();
  }

 private:
  std::array<std::vector<TracyCZoneCtx>, 3> open_;
};

}  // namespace

std::unique_ptr<zones::Sink> make_tracy_sink() { return std::make_unique<TracySink>(); }

}  // namespace readbench
