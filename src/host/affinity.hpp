// Pins the calling thread, and watches whether the pin holds.
#pragma once

#include <set>
#include <vector>

namespace readbench {

// The calling thread's mask, in ascending order.
std::vector<int> allowed_cpus();

// Narrows or widens the calling thread's mask until it goes. If the kernel refuses, a PinWatch will tell.
class ScopedAffinity {
 public:
  explicit ScopedAffinity(const std::vector<int>& cpus);
  ~ScopedAffinity();
  ScopedAffinity(const ScopedAffinity&) = delete;
  ScopedAffinity& operator=(const ScopedAffinity&) = delete;

 private:
  std::vector<int> before_;
  std::vector<int> set_;
};

// Where one measuring thread really was.
struct PinWatch {
  int wanted = 0;
  bool held = true;    // at every look, the mask was `wanted` alone and the thread was on it
  std::set<int> seen;  // empty if nobody looked

  // To be called on that thread.
  void look();

  [[nodiscard]] bool pinned() const { return held && !seen.empty(); }
};

}  // namespace readbench
