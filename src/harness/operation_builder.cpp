#include "harness/operation_builder.hpp"

#include <algorithm>
#include <iterator>
#include <memory>

#include "base/error.hpp"
#include "readback/destination_heap.hpp"

namespace readbench {
namespace {

std::vector<Destination*> destinations_where(const UsedResources& used, bool (Destination::*holds)() const) {
  std::vector<Destination*> found;
  std::ranges::copy_if(used.destinations, std::back_inserter(found), holds);
  return found;
}

// The sampler knows only numbers.
void name_failures(Operation& operation, const std::string& name) {
  operation.verify = [verify = operation.verify, name] {
    try {
      return verify();
    } catch (const Failure& failure) {
      throw Failure(name + ": " + failure.what(), failure.hints());
    }
  };
}

void run_in_heap_frame(Operation& operation, const std::vector<Destination*>& buffers) {
  const auto frame = std::make_shared<HeapFrame>(buffers);
  operation.prepare = [prepare = operation.prepare, frame] {
    prepare();
    frame->enter();
  };
  operation.release = [release = operation.release, frame] {
    release();
    frame->leave();
  };
}

// Such a frame allocates and frees as it goes, on several threads. Only the frame before, run in earnest,
// leaves the heap as a loop has it. What is far larger than the heap keeps is new in every frame anyway.
void run_on_aged_heap(Operation& operation, const std::vector<Destination*>& buffers) {
  std::size_t bytes = 0;
  for (const Destination* buffer : buffers) bytes += buffer->allocated_bytes();
  operation.prepare = [prepare = operation.prepare, run = operation.run,
                       recycles = bytes < 2 * aged_heap_bytes] {
    age_heap();
    if (recycles) {
      prepare();
      Clock clock;
      Stopwatch unused(clock);
      run(unused);
    }
    prepare();
  };
}

}  // namespace

void keep_warm(Operation& operation, const std::vector<Destination*>& buffers) {
  for (Destination* buffer : buffers) buffer->keep_warm();
  operation.prepare = [prepare = operation.prepare, buffers] {
    prepare();
    for (Destination* buffer : buffers) buffer->warm();
  };
}

Operation build_operation(CaseSetup& setup) {
  Operation operation = setup.measured().benchmark->build(setup);
  const UsedResources& used = setup.used();
  name_failures(operation, setup.measured().name());
  if (operation.whole_readback) keep_warm(operation, used.destinations);
  if (const auto on_heap = destinations_where(used, &Destination::is_on_heap); !on_heap.empty())
    (operation.has_aged_heap ? run_on_aged_heap : run_in_heap_frame)(operation, on_heap);
  if (auto freed = destinations_where(used, &Destination::is_freed_in_time); !freed.empty()) {
    operation.free_buffers = [freed = std::move(freed)] {
      for (Destination* destination : freed) destination->give_back();
    };
  }
  operation.sole_worker =
      used.team == nullptr && !used.runtime && setup.resources().context().ranks().size() == 1;
  return operation;
}

}  // namespace readbench
