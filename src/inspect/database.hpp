// A SQLite file from a stranger. It is read from a copy in memory, only whole tables are read, and nothing in
// its schema is run.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/trace_bytes.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace readbench::inspect {

// Every member throws UsageError for a damaged file.
class Database {
 public:
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    [[nodiscard]] std::optional<std::int64_t> integer(int column) const;
    [[nodiscard]] std::string_view text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  explicit Database(TraceBytes& bytes);

  [[nodiscard]] bool has(const std::string& table) const { return tables_.contains(table); }

  // What follows `prefix` in the names of tables. Views are left out.
  [[nodiscard]] std::vector<std::string> suffixes_of(const std::string& prefix) const;

  // A row has the `required` columns and then the `optional` ones, which are NULL where the table lacks them.
  // A table that is absent has no rows.
  void for_each_row(const std::string& table, const std::vector<std::string>& required,
                    const std::vector<std::string>& optional, const std::function<void(const Row&)>& visit);

 private:
  [[noreturn]] void refuse_damage(std::string_view cause) const;
  void query(const std::string& sql, const std::function<void(const Row&)>& visit);

  struct Close {
    void operator()(sqlite3* connection) const;
  };

  const TraceBytes& bytes_;
  std::string image_;
  std::unique_ptr<sqlite3, Close> connection_;
  std::map<std::string, bool> tables_;  // whether each is stored, and no view
};

}  // namespace readbench::inspect
