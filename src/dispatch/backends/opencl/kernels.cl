// The build puts queue/kernel_bodies.hpp before this.

struct Thread this_thread(void) {
  const struct Thread thread = {get_group_id(0), get_num_groups(0), get_local_id(0), get_local_size(0)};
  return thread;
}

__kernel void readbench_empty(void) {}

__kernel void readbench_pack(__global Word1* restrict to, __global const Word1* restrict from,
                             struct PackPlan plan) {
  pack_body(this_thread(), to, from, plan);
}

// A buffer can be passed only from its start.
__kernel void readbench_gather(__global Word1* restrict to, __global const Word1* restrict from,
                               __global const struct Piece* restrict pieces, Word8 count,
                               Word8 to_offset, Word8 from_offset) {
  gather_body(this_thread(), to + to_offset, from + from_offset, pieces, count);
}

__kernel void readbench_busy(__global Word8* total, Word8 steps) { busy_body(this_thread(), total, steps); }

#define READBENCH_KERNEL __kernel void
READBENCH_EACH_SUM(READBENCH_SUM_KERNEL)
