#include "scenario/ops_profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <functional>
#include <set>
#include <span>
#include <utility>

#include "base/units.hpp"
#include "results/csv_table.hpp"
#include "scenario/memory_config.hpp"
#include "scenario/printed_text.hpp"
#include "scenario/sources.hpp"
#include "scenario/spec_reader.hpp"

namespace readbench {
namespace {

constexpr std::size_t profile_rank = 4;

constexpr std::size_t max_outputs = 1024;

enum OpColumn : std::size_t { op_column, attributes_column, arch_column, device_column, op_columns };

enum OutputColumn : std::size_t {
  layout_column,
  dtype_column,
  memory_column,
  newer_shape_columns,
  older_shape_columns = newer_shape_columns + profile_rank,
  output_columns = older_shape_columns + profile_rank,
};

constexpr std::size_t column_of(std::size_t output, std::size_t column) {
  return op_columns + output * output_columns + column;
}

struct ProfileColumns {
  std::deque<std::string> names;
  std::vector<CsvColumn> all{{"OP CODE", true}, {"ATTRIBUTES"}, {"DEVICE ARCH"}, {"DEVICE ID"}};

  [[nodiscard]] std::size_t outputs() const { return (all.size() - op_columns) / output_columns; }

  void add_outputs(std::size_t count) {
    for (std::size_t output = outputs(); count-- > 0; ++output) {
      const auto add = [&](std::string_view field, bool required, bool numeric) {
        all.push_back({names.emplace_back(fmt::format("OUTPUT_{}_{}", output, field)), required, numeric});
      };
      for (const char* field : {"LAYOUT", "DATATYPE", "MEMORY"}) add(field, output == 0, false);
      for (const std::string side : {"W", "Z", "Y", "X"}) add(side + "_PAD[LOGICAL]", false, false);
      for (const char* side : {"W", "Z", "Y", "X"}) add(side, false, true);
    }
  }
};

struct Dimension {
  std::size_t padded = 0;
  std::optional<std::size_t> logical;
};

// 32[19], or in older files a plain number.
Dimension read_dimension(CsvTable& table, std::size_t column) {
  const auto cell = table.text(column);
  const auto open = cell.find('[');
  if (open != std::string_view::npos && cell.ends_with(']')) {
    return {parse_count(cell.substr(0, open), 1, max_bytes),
            parse_count(cell.substr(open + 1, cell.size() - open - 2), 1, max_bytes)};
  }
  const double size = table.number(column).value_or(0);
  if (size < 1 || size > static_cast<double>(max_bytes) || size != std::floor(size))
    throw UsageError(excerpt(cell) + " is no dimension");
  return {static_cast<std::size_t>(size)};
}

// DEV_1_L1_HEIGHT_SHARDED
void read_memory(SpecReader& reader, std::string_view cell) {
  auto words = split(lower(cell), '_');
  std::erase(words, "small");
  if (words.size() < 4) throw UsageError(excerpt(cell) + " names no memory");
  reader.read(&WorkloadSpec::memory, "--memory", [&] { return card_memory_names.parse(words[2]); });
  reader.read(&WorkloadSpec::sharding, "--shard",
              [&] { return sharding_names.parse(join(std::span(words).subspan(3), "_")); });
}

// The name of the attribute whose value comes next.
std::string_view last_key(std::string_view before) {
  before = before.substr(0, before.find_last_not_of("=: ") + 1);
  return before.substr(before.find_last_of("(,{ ") + 1);
}

// An op's attributes may hold several configs. The output's has the output's sharding and memory, and is
// named for the output or for neither side. ttnn may have renamed a sharding in N dimensions after its equal
// in two.
void read_output_shard(SpecReader& reader, std::string_view cell) {
  WorkloadSpec& spec = reader.says;
  const auto sharding = spec.sharding;
  const auto attributes = plain_text(cell);
  const std::string_view text = attributes;
  for (auto at = text.find(config_opening); at != std::string_view::npos;) {
    const auto key = last_key(text.substr(0, at));
    const auto printed = leading_value(text.substr(at));
    at = text.find(config_opening, at + printed.size());
    const bool named_output = key.find("out") != std::string_view::npos;
    if (!named_output && (key.starts_with("in") || spec.shard_shape)) continue;
    const auto config = read_memory_config(printed, reader.flags);
    if ((config.sharding != sharding && config.sharding != Sharding::nd) || config.memory != spec.memory ||
        !config.shard_shape) {
      continue;
    }
    spec.sharding = config.sharding;
    spec.shard_shape = config.shard_shape;
    spec.grid = config.grid;
    spec.orientation = config.orientation;
    if (named_output) return;
  }
}

// Some ops give their output more padding than its tiles and shards call for. No flag can say that.
bool is_padded_further(const WorkloadSpec& spec, const std::vector<std::size_t>& padded) {
  const std::size_t unit = spec.order == Order::tile ? tile_side : 1;
  auto counted_shape = *spec.shape;
  for (auto& side : std::span(counted_shape).last(2)) side = round_up(side, unit);
  if (spec.shard_shape) counted_shape.back() = round_up(counted_shape.back(), spec.shard_shape->back());
  return !std::ranges::equal(padded, counted_shape, std::less_equal{});
}

void read_shape(SpecReader& reader, SourceTensor& tensor, CsvTable& table, std::size_t first_column) {
  std::vector<std::size_t> padded;
  bool all_logical = true;
  reader.read(&WorkloadSpec::shape, "--shape", [&] {
    std::vector<std::size_t> shape;
    for (std::size_t i = 0; i < profile_rank; ++i) {
      const auto dimension = read_dimension(table, first_column + i);
      padded.push_back(dimension.padded);
      shape.push_back(dimension.logical.value_or(dimension.padded));
      all_logical = all_logical && dimension.logical;
    }
    return shape;
  });
  if (reader.flags.shape) return;
  // A profile names no tile, but only a low one leaves the rows padded to less than the usual.
  if (const std::size_t odd_rows = padded[2] % tile_side; odd_rows != 0 && reader.says.order == Order::tile) {
    reader.says.tile = {std::size_t{1} << std::countr_zero(odd_rows), tile_side};
    if (!reader.flags.tile)
      tensor.assumed.push_back(fmt::format("{}x32 tiles (--tile)", reader.says.tile->rows));
  }
  if (!all_logical) {
    tensor.assumed.emplace_back("the padded shape is all data (--shape)");
  } else if (is_padded_further(reader.says, padded)) {
    tensor.assumed.push_back(fmt::format("no further padding to {}", fmt::join(padded, "x")));
  }
}

SourcedScenario read_output(CsvTable& table, std::size_t output, std::size_t shape_columns,
                            const WorkloadSpec& flags) {
  const auto cell = [&](std::size_t column) { return table.text(column_of(output, column)); };
  SpecReader reader{flags};
  reader.read(&WorkloadSpec::order, "--layout", [&] { return order_names.parse(cell(layout_column)); });
  reader.read(&WorkloadSpec::dtype, "--dtype", [&] { return dtype_names.parse(cell(dtype_column)); });
  read_memory(reader, cell(memory_column));
  if (const auto arch = table.text(arch_column); !arch.empty())
    reader.read(&WorkloadSpec::card, "--card", [&] { return card_names.parse(arch); });

  SourceTensor tensor;
  if (lower(table.text(op_column)).starts_with("halo")) {
    tensor.why_no_shard = "a Halo op records its input's";
  } else if (reader.says.sharding != Sharding::interleaved && flags.sharding != Sharding::interleaved) {
    read_output_shard(reader, table.text(attributes_column));
    if (output > 0 && !flags.shard_shape) tensor.assumed.emplace_back("the op's one shard (--shard-shape)");
  }
  read_shape(reader, tensor, table, column_of(output, shape_columns));
  tensor.says = reader.says;
  return from_tensor(tensor, flags, "the row");
}

ProfileOp read_op(CsvTable& table, std::size_t outputs, std::size_t shape_columns,
                  const WorkloadSpec& flags) {
  ProfileOp op{.name = std::string(table.text(op_column))};
  for (std::size_t number = 0; number < outputs; ++number) {
    if (!lower(table.text(column_of(number, memory_column))).starts_with("dev_")) continue;
    ProfileOutput& output = op.outputs.emplace_back(ProfileOutput{number});
    try {
      output.sourced = read_output(table, number, shape_columns, flags);
    } catch (const UsageError& error) {
      output.fault = error;
    }
  }
  return op;
}

// A profile has columns for as many outputs as its widest op.
ProfileColumns columns_of(const Input& input) {
  ProfileColumns columns;
  if (!CsvTable::has_header(input, std::span(columns.all).first(1))) {
    input.refuse(0, "this is neither a trace nor an ops profile, which has a column named OP CODE",
                 {"give the ops_perf_results*.csv that tt-metal's profiler writes",
                  "a trace must be a file, and not a pipe"});
  }
  do {
    if (columns.outputs() > max_outputs)
      input.refuse(0, fmt::format("an op has more than the limit of {}", counted(max_outputs, "output")));
    columns.add_outputs(std::min(columns.outputs() + 4, max_outputs + 1 - columns.outputs()));
  } while (CsvTable(input, columns.all).has(column_of(columns.outputs() - 1, memory_column)));
  return columns;
}

bool lacks_outputs(const ProfileOp& op) { return op.outputs.empty(); }

}  // namespace

std::vector<ProfileOp> read_ops_profile(const Input& input, const WorkloadSpec& flags) {
  const ProfileColumns columns = columns_of(input);
  CsvTable table(input, columns.all);
  const std::size_t shape_columns =
      table.has(column_of(0, older_shape_columns)) ? older_shape_columns : newer_shape_columns;
  for (std::size_t side = 0; side < profile_rank; ++side) {
    if (const std::size_t column = column_of(0, shape_columns + side); !table.has(column))
      input.refuse(table.line(), fmt::format("the header has no column named {}", columns.all[column].name));
  }
  std::vector<ProfileOp> ops;
  std::set<std::string> devices;
  while (table.next()) {
    ops.push_back(read_op(table, columns.outputs(), shape_columns, flags));
    ops.back().number = ops.size();
    if (!lacks_outputs(ops.back())) devices.emplace(table.text(device_column));
  }
  if (devices.empty()) input.refuse(0, "no op has an output on the device");

  // Each device of a mesh has a row of its own, and none says how the parts are joined.
  if (devices.size() == 1 || flags.mesh) return ops;
  for (auto& op : ops) {
    for (auto& output : op.outputs)
      output.sourced.assumed.push_back(
          fmt::format("one of the profile's {} devices (--mesh)", devices.size()));
  }
  return ops;
}

std::vector<ProfileOp> chosen_from(std::vector<ProfileOp> ops, const ProfileChoice& choice) {
  const std::vector<std::string> hints{"list the ops and their outputs:  readbench describe --from FILE"};
  if (choice.op) {
    if (*choice.op == 0 || *choice.op > ops.size()) {
      throw UsageError(
          fmt::format("there is no op {}, as the profile has {}", *choice.op, counted(ops.size(), "row")),
          hints);
    }
    std::erase_if(ops, [&](const ProfileOp& op) { return op.number != choice.op; });
  }
  const std::string subject =
      choice.op ? fmt::format("op {} ({})", *choice.op, printable(ops.front().name)) : "the profile";
  if (choice.output) {
    for (auto& op : ops)
      std::erase_if(op.outputs, [&](const ProfileOutput& output) { return output.number != choice.output; });
    std::erase_if(ops, lacks_outputs);
  }
  if (!std::ranges::all_of(ops, lacks_outputs)) return ops;
  throw UsageError(choice.output ? fmt::format("{} has no output {} on the device; outputs count from 0",
                                               subject, *choice.output)
                                 : subject + " has no output on the device",
                   hints);
}

std::string output_phrase(const ProfileOp& op, const ProfileOutput& output) {
  const bool only = output.number == 0 && op.outputs.size() == 1;
  return fmt::format("{}op {} ({})", only ? "" : fmt::format("output {} of ", output.number), op.number,
                     printable(op.name));
}

const SourcedScenario& require_scenario(const ProfileOp& op, const ProfileOutput& output) {
  if (!output.fault) return output.sourced;
  throw UsageError(output_phrase(op, output) + ": " + output.fault->what(), output.fault->hints());
}

}  // namespace readbench
