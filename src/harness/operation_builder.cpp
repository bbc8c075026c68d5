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

void run_in_heap_frame(Operation& operation, const std::vector<Destination*>& buffers, Heap heap) {
  const auto frame = std::make_shared<HeapFrame>(buffers, heap);
  operation.prepare = [prepare = operation.prepare, frame] {
    prepare();
    frame->enter();
  };
  operation.release = [release = operation.release, frame] {
    release();
    frame->leave();
  };
}

// A mesh's frame allocates on several threads, each with its own heap. Only the frame before, run in earnest,
// leaves those as a loop has them. What is far larger than a heap keeps is new in every frame anyway.
void run_after_a_frame(Operation& operation, const std::vector<Destination*>& buffers) {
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
  if (const auto on_heap = destinations_where(used, &Destination::is_on_heap); !on_heap.empty()) {
    // A question's arms stand for the user's program. A case of `run` is a loop and nothing more.
    const bool in_program = operation.whole_readback && setup.resources().cases().size() > 1;
    if (operation.devices > 1) {
      run_after_a_frame(operation, on_heap);
    } else {
      run_in_heap_frame(operation, on_heap, in_program || operation.in_python ? Heap::aged : Heap::bare);
    }
  }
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
