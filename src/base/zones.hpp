// Zones for the traced pass. While no sink is set, a zone costs one load and one branch.
#pragma once

#include <atomic>

namespace readbench::zones {

enum class Track { host, reader, device };

// Hears of zones from any thread. One thread at a time uses a track, and its zones nest. Names are literals.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void begin(Track track, const char* name) = 0;
  virtual void end(Track track) = 0;
};

// Null except during a traced pass. A plug-in has its own copy, which the loader keeps in step.
extern std::atomic<Sink*> active_sink;

class Span {
 public:
  Span(Sink& sink, Track track, const char* name) : sink_(sink), track_(track) { sink.begin(track, name); }
  ~Span() { sink_.end(track_); }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

 private:
  Sink& sink_;
  Track track_;
};

// Runs `body` inside a zone. A scope guard would cost a second branch, in its destructor.
template <class Body>
decltype(auto) zone(Track track, const char* name, Body&& body) {
  Sink* const sink = active_sink.load(std::memory_order_relaxed);
  if (sink == nullptr) [[likely]] {
    return body();
  }
  const Span span(*sink, track, name);
  return body();
}

}  // namespace readbench::zones
