#include "scenario/ops_profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

#include "base/units.hpp"
#include "results/csv_table.hpp"
#include "scenario/printed_tensor.hpp"

namespace readbench {
namespace {

constexpr std::size_t profile_rank = 4;

enum ProfileColumn : std::size_t {
  op_column,
  layout_column,
  dtype_column,
  memory_column,
  attributes_column,
  arch_column,
  newer_shape_columns,
  older_shape_columns = newer_shape_columns + profile_rank,
};

constexpr auto profile_columns = std::to_array<CsvColumn>({{"OP CODE", true},
                                                           {"OUTPUT_0_LAYOUT", true},
                                                           {"OUTPUT_0_DATATYPE", true},
                                                           {"OUTPUT_0_MEMORY", true},
                                                           {"ATTRIBUTES"},
                                                           {"DEVICE ARCH"},
                                                           {"OUTPUT_0_W_PAD[LOGICAL]"},
                                                           {"OUTPUT_0_Z_PAD[LOGICAL]"},
                                                           {"OUTPUT_0_Y_PAD[LOGICAL]"},
                                                           {"OUTPUT_0_X_PAD[LOGICAL]"},
                                                           {"OUTPUT_0_W", false, true},
                                                           {"OUTPUT_0_Z", false, true},
                                                           {"OUTPUT_0_Y", false, true},
                                                           {"OUTPUT_0_X", false, true}});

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
    throw UsageError(fmt::format("{} is {}, and no dimension", profile_columns[column].name, excerpt(cell)));
  return {static_cast<std::size_t>(size)};
}

// DEV_1_L1_HEIGHT_SHARDED
void read_memory(WorkloadSpec& spec, std::string_view cell) {
  auto words = split(lower(cell), '_');
  std::erase(words, "small");
  if (words.size() < 4) throw UsageError("OUTPUT_0_MEMORY is " + excerpt(cell) + ", which names no memory");
  if (words[3] == "nd") throw UsageError("sharding in N dimensions cannot be modelled");
  spec.memory = card_memory_names.parse(words[2]);
  spec.sharding = sharding_names.parse(join(std::span(words).subspan(3), "_"));
}

// The name of the attribute whose value comes next.
std::string_view last_key(std::string_view before) {
  before = before.substr(0, before.find_last_not_of("'\"=: ") + 1);
  return before.substr(before.find_last_of("'\"(;,{ ") + 1);
}

// An op's attributes may hold several configs. The output's has the output's sharding, and is named for the
// output or for neither side.
void read_output_shard(WorkloadSpec& spec, std::string_view cell) {
  const auto attributes = lower(cell);
  const std::string_view text = attributes;
  for (auto at = text.find("memoryconfig("); at != std::string_view::npos;
       at = text.find("memoryconfig(", at + 1)) {
    const auto key = last_key(text.substr(0, at));
    const bool named_output = key.find("out") != std::string_view::npos;
    if (!named_output && (key.starts_with("in") || spec.shard_shape)) continue;
    const auto config = read_memory_config(text.substr(at));
    if (config.sharding != spec.sharding || !config.shard_shape) continue;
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
  if (spec.shard_shape) counted_shape.back() = round_up(counted_shape.back(), spec.shard_shape->columns);
  return !std::ranges::equal(padded, counted_shape, std::less_equal{});
}

SourceTensor read_output(CsvTable& table, std::size_t shape_columns) {
  SourceTensor output;
  WorkloadSpec& spec = output.says;
  spec.order = order_names.parse(table.text(layout_column));
  spec.dtype = dtype_names.parse(table.text(dtype_column));
  read_memory(spec, table.text(memory_column));
  if (!table.text(arch_column).empty()) spec.card = card_names.parse(table.text(arch_column));

  if (lower(table.text(op_column)).starts_with("halo")) {
    output.why_no_shard = "a Halo op records its input's";
  } else if (spec.sharding != Sharding::interleaved) {
    read_output_shard(spec, table.text(attributes_column));
  }

  std::vector<std::size_t> padded;
  bool all_logical = true;
  spec.shape.emplace();
  for (std::size_t i = 0; i < profile_rank; ++i) {
    const auto dimension = read_dimension(table, shape_columns + i);
    padded.push_back(dimension.padded);
    spec.shape->push_back(dimension.logical.value_or(dimension.padded));
    all_logical = all_logical && dimension.logical;
  }
  if (!all_logical) {
    output.assumed.emplace_back("the padded shape is all data (--shape)");
  } else if (is_padded_further(spec, padded)) {
    output.assumed.push_back(fmt::format("no further padding to {}", fmt::join(padded, "x")));
  }
  return output;
}

}  // namespace

SourcedScenario ProfileOp::resolve(const WorkloadSpec& flags) const {
  if (!has_output) throw UsageError("it has no output on the device");
  if (fault) throw UsageError(*fault);
  return from_tensor(output, flags, "the row");
}

std::vector<ProfileOp> read_ops_profile(const Input& input) {
  if (!CsvTable::has_header(input, std::span(profile_columns).first(1))) {
    input.refuse(0, "this is neither a trace nor an ops profile, which has a column named OP CODE",
                 {"give the ops_perf_results*.csv that tt-metal's profiler writes"});
  }
  CsvTable table(input, profile_columns);
  const std::size_t shape_columns =
      table.has(older_shape_columns) ? older_shape_columns : newer_shape_columns;
  for (std::size_t column = shape_columns; column < shape_columns + profile_rank; ++column) {
    if (!table.has(column))
      input.refuse(table.line(),
                   fmt::format("the header has no column named {}", profile_columns[column].name));
  }
  std::vector<ProfileOp> ops;
  while (table.next()) {
    ProfileOp op{.number = ops.size() + 1,
                 .name = std::string(table.text(op_column)),
                 .has_output = lower(table.text(memory_column)).starts_with("dev_")};
    try {
      if (op.has_output) op.output = read_output(table, shape_columns);
    } catch (const UsageError& error) {
      op.fault = error;
    }
    ops.push_back(std::move(op));
  }
  if (std::ranges::none_of(ops, &ProfileOp::has_output)) input.refuse(0, "no op has an output on the device");
  return ops;
}

const ProfileOp& choose_op(const std::vector<ProfileOp>& ops, std::optional<std::size_t> number) {
  if (!number) return *std::find_if(ops.rbegin(), ops.rend(), [](const auto& op) { return op.has_output; });
  if (*number == 0 || *number > ops.size()) {
    throw UsageError(
        fmt::format("there is no op {}, as the profile has {}", *number, counted(ops.size(), "row")),
        {"list them:  readbench describe --from FILE"});
  }
  return ops[*number - 1];
}

}  // namespace readbench
