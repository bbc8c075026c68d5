// The threads that share a large join. They are started when first needed, and sleep between calls.
#pragma once

#include <cstddef>

namespace readbench {

// How many threads can run at once: the CPUs that the calling thread may use, within the cgroup's quota.
std::size_t usable_cpu_count();

// Work that is cut into pieces, which any threads may do in any order.
class SharedWork {
 public:
  // Does the pieces [first, last).
  virtual void run(std::size_t first, std::size_t last) const noexcept = 0;

 protected:
  ~SharedWork() = default;
};

// Does each piece once, on up to `threads` threads of which the caller is one, and returns how many it had.
// The caller works alone while another call has the workers, and where no thread can be started. The workers
// run on the CPUs that the caller may use.
std::size_t share_work(const SharedWork& work, std::size_t pieces, std::size_t threads);

}  // namespace readbench
