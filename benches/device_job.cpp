#include "benches/device_job.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <span>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "benches/upload_steps.hpp"

namespace readbench {
namespace {

DeviceJob link_read(Device& device, Mode mode, Destination& buffer, std::span<std::byte> bytes,
                    DeviceImage& tensor) {
  const auto extent = std::make_shared<Extent>(Extent{.row_bytes = bytes.size()});
  const auto request =
      std::make_shared<Request>(Request{.extents = {extent.get(), 1}, .mode = mode, .target = bytes});
  return {&device, request,
          [extent, request, &buffer, &device, &tensor](Pattern pattern) {
            buffer.prepare(true);
            tensor.renew(pattern);
            device.load(tensor.image());
            device.reserve(*request);
            device.collect();
          },
          [bytes, &buffer, &tensor] {
            buffer.delivered();
            return tensor.check_packed(bytes);
          }};
}

DeviceJob link_upload(Device& device, Mode mode, Destination& buffer, std::span<std::byte> bytes,
                      DeviceMirror& mirror) {
  const Workload workload = plain_bytes(bytes.size());
  const auto upload = std::make_shared<Upload>(device, workload.geometry(),
                                               steps_for(workload, Strategy::padded, mode, device.info()),
                                               bytes, std::span<std::byte>(), mirror);
  return {&device,
          {upload, &upload->request()},
          [upload, &buffer](Pattern pattern) {
            upload->prepare(pattern);
            buffer.prepare(true);
          },
          [upload, &buffer] {
            buffer.delivered();
            return upload->verify();
          }};
}

std::size_t check_total(Device& device, std::uint64_t expected) {
  std::uint64_t total = 0;
  const Extent extent{.row_bytes = sizeof total};
  time_request(device, {.extents = {&extent, 1}, .target = std::as_writable_bytes(std::span(&total, 1))});
  device.collect();
  if (total == expected) return sizeof total;
  throw Failure(fmt::format("the kernels added up to {} instead of {}", total, expected),
                {"the device dropped a launch or an argument, so no time is reported"});
}

}  // namespace

DeviceJob link_copy(CaseSetup& setup, const Case& like, Device& device, const std::string& role) {
  const std::size_t size = like[axis::bytes];
  Destination& buffer = setup.destination(like, size + setup.largest(axis::offset), role);
  const auto bytes = buffer.bytes().subspan(like[axis::offset], size);
  const Mode mode = like[axis::engine] == LinkEngine::kernel ? Mode::gather_mapped : Mode::per_core;
  if (like[axis::link_direction] == Direction::to_device)
    return link_upload(device, mode, buffer, bytes, shared_mirror(setup, size));
  return link_read(device, mode, buffer, bytes, setup.tensor(plain_bytes(size)));
}

// A read has a buffer and the tensor; an upload a buffer and the two halves of its mirror.
std::size_t link_copy_memory(std::size_t bytes, Direction direction) {
  return bytes * ((direction != Direction::to_device ? 2 : 0) + (direction != Direction::to_host ? 3 : 0));
}

DeviceJob launch_job(Device& device, Launches launches, Mode mode, std::size_t times) {
  const auto request = std::make_shared<Request>(Request{.mode = mode, .launches = launches});
  const bool counts = launches.arguments != 0 || launches.busy_steps != 0;
  const std::size_t each = 1 + launches.arguments * (launches.arguments - 1) / 2;
  return {&device, request,
          [=, &device](Pattern /*pattern*/) {
            static constexpr std::uint64_t zero = 0;
            if (counts) device.load(std::as_bytes(std::span(&zero, 1)));
            device.reserve(*request);
            device.collect();
          },
          [=, &device] { return counts ? check_total(device, times * launches.count * each) : 0; }};
}

RunningJob::RunningJob(Device& device, const Request& request) : device_(device) {
  device.submit(request, 0);
  device.flush();
}

RunningJob::~RunningJob() {
  try {
    if (running_) device_.advance();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first error is the one to report
  }
}

Nanoseconds RunningJob::wait() {
  running_ = false;
  device_.advance();
  return steady_now() - start_;
}

Nanoseconds time_request(Device& device, const Request& request) {
  const auto start = steady_now();
  device.submit(request, 0);
  device.advance();
  return steady_now() - start;
}

StepRows median_figures(const FigureSeries& series) {
  StepRows rows;
  for (const auto& [name, values] : series) rows.add(name, median(values));
  return rows;
}

}  // namespace readbench
