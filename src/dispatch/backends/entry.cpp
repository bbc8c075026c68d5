#include "dispatch/backends/plugin.hpp"

extern "C" __attribute__((visibility("default"))) const readbench::Plugin readbench_plugin{
    .interface = READBENCH_PLUGIN_INTERFACE,
    .count_devices = readbench::backend::count_devices,
    .open_device = readbench::backend::open_device,
    .set_trace_sink = [](readbench::zones::Sink* sink) { readbench::zones::active_sink.store(sink); },
};
