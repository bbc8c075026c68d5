// Reads the rows of a CSV file that may have been through a spreadsheet (docs/gate.md, "Files").
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "results/input.hpp"

namespace readbench {

struct CsvColumn {
  std::string_view name;
  bool required = false;
  bool numeric = false;  // its cells tell which decimal mark the file uses
  bool guarded =
      false;  // optional, but to miss it would change the answer, so a near miss of its name is refused
};

// Columns go by their position in the constructor's list. Every refusal is a UsageError with the line.
class CsvTable {
 public:
  // Finds the header, and with it the separator. `input` and `columns` must outlive the table.
  CsvTable(const Input& input, std::span<const CsvColumn> columns);

  // Whether the constructor would find a header.
  static bool has_header(const Input& input, std::span<const CsvColumn> columns);

  // Moves to the next row that is not blank.
  bool next();

  [[nodiscard]] std::size_t line() const { return row_.line; }
  [[nodiscard]] bool has(std::size_t column) const { return places_[column].has_value(); }

  // Without outer blanks, or the apostrophe that guards a formula. Valid until the next row.
  [[nodiscard]] std::string_view text(std::size_t column) const;

  // Empty unless the cell is a finite number. Refuses one like 1,234 where the file does not settle it.
  std::optional<double> number(std::size_t column);

  // The same for a column of counts, in which 1.024 is no fraction. Empty unless it is whole and not
  // negative.
  std::optional<std::size_t> whole_number(std::size_t column);

 private:
  struct Row {
    std::string_view rest;
    char separator = ',';
    std::size_t next_line = 1;
    std::size_t line = 0;
    bool ended = false;  // by a line end, and not by the end of the file
    std::vector<std::string_view> cells;
    std::deque<std::string> unquoted;

    // Each returns why the row is malformed, or nothing.
    std::string_view read();
    std::string_view read_quoted();
  };

  struct Header {
    Row row;
    std::vector<std::string> names;
    std::vector<std::string> spelled;  // as the file has them
    std::vector<std::string> lacking;
  };

  struct Marks {
    bool point = false;
    bool comma = false;
  };

  static Header likeliest_header(const Input& input, std::span<const CsvColumn> columns);
  [[nodiscard]] Marks marks_in_use() const;

  const Input& input_;
  std::span<const CsvColumn> columns_;
  std::vector<std::optional<std::size_t>> places_;
  std::size_t width_ = 0;
  std::string_view body_;
  Row row_;
  std::optional<Marks> marks_;
};

}  // namespace readbench
