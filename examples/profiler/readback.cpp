// Reads a padded tensor back, verifies every value, checks the rate, and saves the run.
// Usage: profiler_example [FOLDER [LEAST_GB_PER_SECOND]]
#include <cstdint>
#include <exception>
#include <iostream>
#include <readbench/profiler.hpp>
#include <readbench/strip.hpp>
#include <string>
#include <vector>

namespace {

// Each row holds 24 useful values, and the device pads it to 64 bytes.
constexpr std::size_t rows = 65536;
constexpr std::size_t columns = 24;
constexpr std::size_t padded_columns = 32;
constexpr readbench::Layout layout{.element_bytes = 2, .rows = rows, .columns = columns, .alignment = 64};

// Differs by iteration, so that values left from the last one cannot pass.
std::uint16_t expected(std::size_t index, std::size_t iteration) {
  return static_cast<std::uint16_t>(1 + (index * 7 + iteration) % 65521);
}

// Stands in for your device.
void produce(std::vector<std::uint16_t>& staging, std::size_t iteration) {
  for (std::size_t i = 0; i < rows * columns; ++i) {
    staging[i / columns * padded_columns + i % columns] = expected(i, iteration);
  }
}

int run(const std::string& folder, double least_rate) {
  std::vector<std::uint16_t> staging(rows * padded_columns);
  std::vector<std::uint16_t> output(rows * columns);
  const auto gigabytes = static_cast<double>(readbench::packed_bytes(layout)) / 1e9;

  readbench::Profiler profiler("my-model");
  for (std::size_t iteration = 0; iteration < 20; ++iteration) {
    produce(staging, iteration);
    const double seconds = profiler.time("readback", iteration,
                                         [&] { readbench::strip(output.data(), staging.data(), layout); });
    for (std::size_t i = 0; i < output.size(); ++i) {
      if (output[i] == expected(i, iteration)) continue;
      std::cerr << "value " << i << " is wrong\n";
      return 3;
    }
    profiler.add("readback", iteration, "useful(GB/s)", gigabytes / seconds, least_rate);
  }

  std::cout << profiler.save(folder).string() << '\n';
  if (profiler.meets_targets()) return 0;
  std::cerr << "the readback is below " << least_rate << " GB/s\n";
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc > 1 ? argv[1] : "results", argc > 2 ? std::stod(argv[2]) : 1.0);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
