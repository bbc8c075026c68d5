#include "results/csv_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/text.hpp"
#include "results/csv_writer.hpp"
#include "results/spelling.hpp"

namespace readbench {
namespace {

constexpr std::size_t most_title_lines = 100;
constexpr std::size_t most_cells = 16384;  // a spreadsheet has no more columns

// "Step Name" and "step_name" are one column.
std::string column_key(std::string_view name) {
  auto key = lower(name);
  std::erase_if(key, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; });
  return key;
}

// Such as rel, relative, rel_to or related_to for relative_to: its start, or mostly the same letters in
// order.
bool is_near_miss(std::string_view name, std::string_view key) {
  if (name.size() >= 3 && key.starts_with(name)) return true;
  if (name.size() < 4 || name[0] != key[0]) return false;
  std::vector<std::size_t> common(key.size() +
                                  1);  // the longest common subsequence with each start of the key
  for (const char letter : name) {
    const auto before = common;
    for (std::size_t i = 0; i < key.size(); ++i)
      common[i + 1] = letter == key[i] ? before[i] + 1 : std::max(common[i], before[i + 1]);
  }
  return 3 * common.back() >= name.size() + key.size();
}

std::string_view take_cell(std::string_view& rest, char separator) {
  std::size_t size = 0;
  while (size < rest.size() && rest[size] != separator && rest[size] != '\r' && rest[size] != '\n') ++size;
  const auto cell = rest.substr(0, size);
  rest.remove_prefix(size);
  return cell;
}

void skip_line_end(std::string_view& rest) {
  if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
}

std::string_view without_blanks(std::string_view cell) {
  constexpr std::string_view no_break_space = "\u00A0";
  if (cell.empty() || (cell.front() > ' ' && cell.back() > ' ')) return cell;
  cell = trim(cell);
  while (cell.starts_with(no_break_space)) cell = trim(cell.substr(no_break_space.size()));
  while (cell.ends_with(no_break_space)) cell = trim(cell.substr(0, cell.size() - no_break_space.size()));
  return cell;
}

}  // namespace

std::string_view CsvTable::Row::read_quoted() {
  auto& cell = unquoted.emplace_back();
  while (rest.starts_with('"')) {
    const auto close = rest.find('"', 1);
    if (close == std::string_view::npos) return "a quote is never closed, so the file may be cut short";
    cell += rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (rest.starts_with('"')) cell += '"';
  }
  next_line += std::ranges::count(cell, '\n');
  cells.push_back(without_blanks(cell));
  return trim(take_cell(rest, separator)).empty() ? "" : "text follows a cell's closing quote";
}

std::string_view CsvTable::Row::read() {
  cells.clear();
  unquoted.clear();
  line = next_line++;
  for (;; rest.remove_prefix(1)) {
    while (rest.starts_with(' ')) rest.remove_prefix(1);
    if (!rest.starts_with('"')) {
      cells.push_back(without_blanks(take_cell(rest, separator)));
    } else if (const auto fault = read_quoted(); !fault.empty()) {
      return fault;
    }
    if (!rest.starts_with(separator)) break;
    if (cells.size() > most_cells) return "the row has over 16,384 cells";
  }
  ended = !rest.empty();
  skip_line_end(rest);
  return "";
}

// Line by line, so that a stray quote in a title cannot swallow the header.
CsvTable::Header CsvTable::likeliest_header(const Input& input, std::span<const CsvColumn> columns) {
  std::optional<Header> best;
  std::string_view rest = input.text;
  for (std::size_t line = 1; line <= most_title_lines; ++line) {
    const auto text = take_cell(rest, '\n');
    skip_line_end(rest);
    for (const char separator : {',', ';', '\t'}) {
      Row cells{.rest = text.substr(0, 1 << 16), .separator = separator};
      cells.read();
      Header header{.row = {.rest = rest, .separator = separator, .next_line = line + 1, .line = line}};
      for (const auto cell : cells.cells) {
        header.names.push_back(column_key(cell));
        header.spelled.emplace_back(cell);
      }
      for (const auto& column : columns) {
        if (column.required && std::ranges::count(header.names, column_key(column.name)) == 0) {
          header.lacking.emplace_back(column.name);
        }
      }
      if (!best || header.lacking.size() < best->lacking.size()) best = std::move(header);
    }
    if (best->lacking.empty() || rest.empty()) break;
  }
  return best.value();
}

bool CsvTable::has_header(const Input& input, std::span<const CsvColumn> columns) {
  return likeliest_header(input, columns).lacking.empty();
}

CsvTable::CsvTable(const Input& input, std::span<const CsvColumn> columns)
    : input_(input), columns_(columns) {
  const auto [row, names, spelled, lacking] = likeliest_header(input, columns);
  if (!lacking.empty()) {
    input.refuse(
        row.line, "the header has no column named " + join(lacking, " or "),
        {"it must be within the first 100 lines, with commas, semicolons or tabs between the names"});
  }
  for (const auto& column : columns) {
    const auto key = column_key(column.name);
    if (std::ranges::count(names, key) > 1) {
      input.refuse(row.line, fmt::format("two columns are named {}", column.name), {"remove or rename one"});
    }
    const auto found = std::ranges::find(names, key);
    const auto near = std::ranges::find_if(
        names, [&](const auto& name) { return column.guarded && is_near_miss(name, key); });
    if (found == names.end() && near != names.end()) {
      input.refuse(row.line,
                   fmt::format("column {} is unknown, and looks like {}",
                               excerpt(spelled[near - names.begin()]), column.name),
                   {fmt::format("name it {}, or something quite different if it is a note", column.name)});
    }
    places_.push_back(found == names.end() ? std::nullopt
                                           : std::optional<std::size_t>(found - names.begin()));
  }
  width_ = names.size();
  body_ = row.rest;
  row_ = row;
}

bool CsvTable::next() {
  while (!row_.rest.empty()) {
    if (const auto fault = row_.read(); !fault.empty()) {
      input_.refuse(line(), fault, {"restore the file, or write each quote within a quoted cell twice"});
    }
    if (std::ranges::all_of(row_.cells, &std::string_view::empty)) continue;
    const auto sizes = [&] {
      return fmt::format("{} and the header has {}", counted(row_.cells.size(), "cell"), width_);
    };
    // Even an empty extra cell means that the others may have moved.
    if (row_.cells.size() > width_) {
      input_.refuse(line(), "the row has " + sizes(),
                    {"put quotes around a name or number that holds the separator"});
    }
    if (row_.cells.size() < width_ && !row_.ended) {
      input_.refuse(line(), "the file is cut short: its last row has " + sizes(),
                    {"restore the file, or end the row with a line break if it is whole"});
    }
    return true;
  }
  return false;
}

std::string_view CsvTable::text(std::size_t column) const {
  const auto place = places_[column];
  const auto cell = place && *place < row_.cells.size() ? row_.cells[*place] : "";
  return cell.starts_with('\'') && could_be_formula(cell) ? cell.substr(1) : cell;
}

CsvTable::Marks CsvTable::marks_in_use() const {
  Marks marks;
  Row row{.rest = body_, .separator = row_.separator};
  while (!row.rest.empty() && row.read().empty()) {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const auto place = places_[column];
      if (!columns_[column].numeric || !place || *place >= row.cells.size()) continue;
      const auto cell = row.cells[*place];
      if (is_ambiguous_number(cell)) continue;
      const bool has_point = cell.find('.') != std::string_view::npos;
      const bool has_comma = cell.find(',') != std::string_view::npos;
      if (!has_point && !has_comma) continue;
      if (read_number(cell, '.')) {
        marks.point = true;
      } else if (read_number(cell, ',')) {
        marks.comma = true;
      }
    }
  }
  return marks;
}

std::optional<double> CsvTable::number(std::size_t column) {
  const auto cell = text(column);
  if (cell.empty()) return {};
  if (!is_ambiguous_number(cell)) {
    const auto value = read_number(cell, '.');
    return value ? value : read_number(cell, ',');
  }
  if (!marks_) marks_ = marks_in_use();
  const char mark = cell[cell.size() - 4];
  const char other = mark == '.' ? ',' : '.';
  const bool usual = mark == (row_.separator == ';' ? ',' : '.');
  const bool mark_is_decimal = mark == '.' ? marks_->point : marks_->comma;
  const bool other_is_decimal = mark == '.' ? marks_->comma : marks_->point;
  if (!other_is_decimal && (mark_is_decimal || usual)) return read_number(cell, mark);
  if (other_is_decimal && !mark_is_decimal && !usual) return read_number(cell, other);
  input_.refuse(line(),
                fmt::format("{} {} could be a fraction or thousands", columns_[column].name, excerpt(cell)),
                {"write it without a thousands separator, or with a fourth decimal"});
}

std::optional<std::size_t> CsvTable::whole_number(std::size_t column) {
  const auto cell = text(column);
  std::optional<double> value;
  if (is_ambiguous_number(cell)) {
    // Only 1.000 could be a count under either reading.
    if (!marks_) marks_ = marks_in_use();
    const bool file_has_commas = marks_->comma == marks_->point ? row_.separator == ';' : marks_->comma;
    const bool comma_is_decimal = cell.ends_with("000") ? file_has_commas : cell[cell.size() - 4] == '.';
    value = read_number(cell, comma_is_decimal ? ',' : '.');
  } else {
    value = number(column);
  }
  if (!value || *value < 0 || *value > 0x1p53 || *value != std::floor(*value)) return {};
  return static_cast<std::size_t>(*value);
}

}  // namespace readbench
