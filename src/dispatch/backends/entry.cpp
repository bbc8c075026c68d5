#include "dispatch/backends/plugin.hpp"

extern "C" __attribute__((visibility("default"))) const readbench::Plugin readbench_plugin{
    .interface = READBENCH_PLUGIN_INTERFACE,
    .count_devices = readbench::backend::count_devices,
    .open_device = readbench::backend::open_device,
    .set_trace_sink = [](readbench::trace::Sink* sink) { readbench::trace::active_sink.store(sink); },
};
