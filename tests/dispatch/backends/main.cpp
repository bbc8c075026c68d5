// devices_test [GOOGLETEST FLAGS] [DEVICE [--double]]
// Without a device it tests `soft`, and all that needs no device. With --double, the double of the runtime
// must be on LD_LIBRARY_PATH. It exits with 77 if the device does not exist.
#include <dlfcn.h>
#include <link.h>

#include <iostream>

#include "base/error.hpp"
#include "base/units.hpp"
#include "dispatch/backends/loader.hpp"
#include "dispatch/backends/subject.hpp"
#include "dispatch/soft_device.hpp"

namespace readbench {

Subject& subject() {
  static Subject chosen;
  return chosen;
}

std::unique_ptr<Device> Subject::open() const {
  if (backend != "soft") return open_real_device(backend, index);
  // The rings are smaller than the larger reads, which therefore take several passes.
  return std::make_unique<SoftDevice>(RingSizes::for_read(mib, 64, 32), Pages::small, 0);
}

namespace {

constexpr int skipped_exit = 77;

// Searches the plug-in and the libraries that it was bound to.
doubles::Control* find_double(const std::string& backend) {
  std::vector<std::string> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* names) {
        static_cast<std::vector<std::string>*>(names)->emplace_back(object->dlpi_name);
        return 0;
      },
      &loaded);
  for (const auto& path : loaded) {
    if (!path.ends_with("/" + backend + ".so")) continue;
    void* const find = dlsym(dlopen(path.c_str(), RTLD_NOW), doubles::control_symbol);
    if (find != nullptr) return reinterpret_cast<doubles::Control* (*)()>(find)();
  }
  return nullptr;
}

// The suites that apply, as a GoogleTest filter.
std::string choose_subject(const std::string& name, bool over_double) {
  if (name == "soft") return "Conformance.*:Loader.*:CuptiRecords.*:BusyTime.*";
  auto& chosen = subject();
  const auto parts = split(name, ':');
  if (parts.size() != 2) throw UsageError("'" + name + "' is not a device, such as cuda:0");
  chosen.backend = parts[0];
  chosen.index = parse_count(parts[1], 0, 1024);
  const DeviceInfo info = chosen.open()->info();
  std::cout << info.name << ": " << info.model << "; driver " << info.driver << "; runtime " << info.runtime
            << "\n";
  std::cout << "timers:";
  for (const auto& timer : info.timers) std::cout << " " << timer_names(timer.timer);
  std::cout << "\n";

  chosen.control = find_double(chosen.backend);
  if (over_double != (chosen.control != nullptr)) {
    throw UsageError(over_double ? "no double is on LD_LIBRARY_PATH" : "a double stands in for the runtime");
  }
  if (!over_double) return "Conformance.*:RealDevice.*";
  return chosen.backend == "opencl" ? "Faults.*" : "Conformance.*:RealDevice.*:Faults.*:GpuDouble.*";
}

}  // namespace
}  // namespace readbench

int main(int count, char** words) {
  testing::InitGoogleMock(&count, words);
  const bool over_double = count > 2 && std::string(words[2]) == "--double";
  try {
    const auto suites = readbench::choose_subject(count > 1 ? words[1] : "soft", over_double);
    if (GTEST_FLAG_GET(filter) == "*") GTEST_FLAG_SET(filter, suites);
  } catch (const readbench::Unavailable& error) {
    std::cout << "skipped: " << error.what() << "\n";
    return over_double ? 1 : readbench::skipped_exit;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << "\n";
    return 1;
  }
  return RUN_ALL_TESTS();
}
