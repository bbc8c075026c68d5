#include "dispatch/backends/loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "dispatch/backends/plugin.hpp"
#include "dispatch/backends/shared_library.hpp"

namespace readbench {
namespace {

struct KnownBackend {
  std::string_view name;
  std::string_view toolkit;
  std::string_view runtime;
};

constexpr std::array<KnownBackend, 3> known_backends{{
    {"cuda", "the CUDA toolkit", "the CUDA runtime"},
    {"hip", "hipcc and libamdhip64-dev", "ROCm's HIP runtime"},
    {"opencl", "ocl-icd-opencl-dev", "an OpenCL loader, such as ocl-icd-libopencl1"},
}};

// Plug-ins are never unloaded: their runtimes keep threads, and their errors carry their code.
struct LoadedPlugins {
  std::mutex mutex;
  std::map<std::filesystem::path, const Plugin*> by_path;
};

LoadedPlugins& loaded_plugins() {
  static LoadedPlugins plugins;
  return plugins;
}

const KnownBackend& known_backend(std::string_view name) {
  const auto* found = std::ranges::find(known_backends, name, &KnownBackend::name);
  if (found != known_backends.end()) return *found;
  throw UsageError(fmt::format("there is no back end '{}'", name),
                   {"choose one of: " + join(backend_names(), ", ")});
}

std::filesystem::path plugin_path(std::string_view name) {
  const char* const chosen = std::getenv("READBENCH_PLUGIN_PATH");
  const auto folder = chosen != nullptr && *chosen != '\0' ? std::filesystem::path(chosen) : plugin_folder();
  return folder / fmt::format("{}.so", name);
}

const Plugin* load_plugin(const KnownBackend& backend, const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) {
    throw Unavailable(
        fmt::format("this build has no {} plug-in: {} does not exist", backend.name, path.string()),
        {fmt::format("install {}, and build again", backend.toolkit)});
  }
  // CUDA's and HIP's plug-ins define the same names, so neither may see the other's.
  const auto [library, refusal] = open_shared_library(path);
  if (library == nullptr) {
    throw Unavailable(fmt::format("cannot load the {} plug-in: {}", backend.name, refusal),
                      {fmt::format("install {}, or build again on this host", backend.runtime)});
  }
  const auto* plugin = static_cast<const Plugin*>(dlsym(library, plugin_symbol));
  if (plugin == nullptr || std::string_view(plugin->interface) != READBENCH_PLUGIN_INTERFACE) {
    throw Unavailable(fmt::format("{} is not a plug-in of this build of readbench", path.string()),
                      {"build the programs and the plug-ins together, and check READBENCH_PLUGIN_PATH"});
  }
  return plugin;
}

const Plugin& plugin_of(std::string_view name) {
  const auto& backend = known_backend(name);
  const auto path = plugin_path(name);
  auto& plugins = loaded_plugins();
  const std::scoped_lock lock(plugins.mutex);
  if (!plugins.by_path.contains(path)) {
    const Plugin* const plugin = load_plugin(backend, path);
    plugin->set_trace_sink(zones::active_sink.load());
    plugins.by_path.emplace(path, plugin);
  }
  return *plugins.by_path.at(path);
}

}  // namespace

const std::vector<std::string>& backend_names() {
  static const auto names = [] {
    std::vector<std::string> all(known_backends.size());
    std::ranges::transform(known_backends, all.begin(), &KnownBackend::name);
    return all;
  }();
  return names;
}

std::size_t count_devices(std::string_view backend) { return plugin_of(backend).count_devices(); }

std::unique_ptr<Device> open_real_device(std::string_view backend, std::size_t index) {
  const auto& plugin = plugin_of(backend);
  if (const auto count = plugin.count_devices(); index >= count) {
    throw Unavailable(fmt::format("there is no {}:{}: this host has {}", backend, index,
                                  counted(count, fmt::format("{} device", backend))),
                      {fmt::format("choose {}:0{}", backend,
                                   count > 1 ? fmt::format(" to {}:{}", backend, count - 1) : "")});
  }
  return plugin.open_device(index);
}

void set_trace_sink(zones::Sink* sink) {
  auto& plugins = loaded_plugins();
  const std::scoped_lock lock(plugins.mutex);
  zones::active_sink.store(sink);
  for (const auto& [path, plugin] : plugins.by_path) plugin->set_trace_sink(sink);
}

}  // namespace readbench
