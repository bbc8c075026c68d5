// The loop of all the programs, and what they print.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "host_memory.hpp"
#include "options.hpp"

// Runs --frames frames, and more until --milliseconds have passed. A frame's time is what the program pays to
// get its output: allocating, reading, and freeing. The device's own work and the check are left out.
template <class Pipeline>
void run_frames(const Options& options, Pipeline& pipeline) {
  using Clock = std::chrono::steady_clock;
  load_weights(options.number("--weights", 0));
  const std::size_t frames = options.number("--frames");
  const auto deadline = Clock::now() + std::chrono::milliseconds(options.number("--milliseconds", 0));
  std::vector<std::chrono::duration<double>> times;
  // Growing this later could keep the allocator from handing a frame's buffers back to the system.
  times.reserve(frames + 100'000);
  for (std::size_t frame = 0; frame < frames || (Clock::now() < deadline && frame < times.capacity());
       ++frame) {
    pipeline.run_device(frame);
    const auto start = Clock::now();
    Bytes output = pipeline.read_back();
    const auto read = Clock::now();
    if (!pipeline.is_right(output.get(), frame))
      throw std::runtime_error("frame " + std::to_string(frame) + " is wrong");
    const auto checked = Clock::now();
    output = {};
    times.emplace_back(read - start + Clock::now() - checked);
  }
  std::ranges::sort(times);
  std::cout << R"({"frames": )" << times.size() << R"(, "median_frame_s": )"
            << times[times.size() / 2].count() << "}\n";
}

// Bad options are exit 2, and any other failure, such as a wrong frame, is exit 3.
template <class Body>
int exit_code_of(Body body) {
  try {
    body();
    return 0;
  } catch (const std::invalid_argument& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 3;
  }
}
