#include "inspect/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <new>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"

namespace readbench::inspect {
namespace {

constexpr std::size_t header_bytes = 100;
constexpr const char* export_again =
    "copy it again, or have the profiler write it again; for nsys: nsys export --type sqlite REPORT.nsys-rep";

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

// The size of a page, where 1 stands for 65,536, times their count.
std::uint64_t size_in_header(std::string_view image) {
  const auto page_bytes = big_endian(image.substr(16, 2));
  return (page_bytes == 1 ? 64 * kib : page_bytes) * big_endian(image.substr(28, 4));
}

}  // namespace

std::optional<std::int64_t> Database::Row::integer(int column) const {
  if (sqlite3_column_type(statement_, column) != SQLITE_INTEGER) return {};
  return sqlite3_column_int64(statement_, column);
}

std::string_view Database::Row::text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return text == nullptr ? "" : text;
}

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }

Database::Database(TraceBytes& bytes) : bytes_(bytes) {
  for (; !bytes.piece().empty(); bytes.advance()) image_ += bytes.piece();
  if (image_.size() < header_bytes || image_.size() < size_in_header(image_)) {
    bytes.refuse("the database is cut short", {export_again});
  }
  image_[18] = image_[19] = 1;  // a database in memory cannot be in write-ahead mode

  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READONLY, nullptr);
  connection_.reset(opened);
  if (result != SQLITE_OK) throw std::bad_alloc();
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  for (const int feature : {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW})
    sqlite3_db_config(opened, feature, 0, nullptr);
  sqlite3_drop_modules(opened, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, 64 * mib);
  const auto size = static_cast<sqlite3_int64>(image_.size());
  if (sqlite3_deserialize(opened, "main", reinterpret_cast<unsigned char*>(image_.data()), size, size,
                          SQLITE_DESERIALIZE_READONLY) != SQLITE_OK) {
    refuse_damage(sqlite3_errmsg(opened));
  }
  query("PRAGMA cell_size_check = ON", {});
  // A view is listed too, so that reading it is an error and not a table without rows.
  query("SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view')",
        [&](const Row& row) { tables_.emplace(row.text(0), row.text(1) == "table"); });
}

std::vector<std::string> Database::suffixes_of(const std::string& prefix) const {
  std::vector<std::string> suffixes;
  for (const auto& [name, stored] : tables_) {
    // A bracket would end the name's quoting in a query.
    if (stored && name.starts_with(prefix) && name.find(']') == std::string::npos)
      suffixes.push_back(name.substr(prefix.size()));
  }
  return suffixes;
}

void Database::for_each_row(const std::string& table, const std::vector<std::string>& required,
                            const std::vector<std::string>& optional,
                            const std::function<void(const Row&)>& visit) {
  if (!has(table)) return;
  std::set<std::string> stored;
  query(fmt::format("PRAGMA table_xinfo([{}])", table), [&](const Row& column) {
    const bool computed = column.integer(6) != 0;
    if (!computed) stored.emplace(column.text(1));
  });
  std::vector<std::string> columns;
  for (const auto& column : required) {
    if (!stored.contains(column)) refuse_damage(fmt::format("{} has no column {}", table, column));
    columns.push_back('[' + column + ']');
  }
  for (const auto& column : optional)
    columns.push_back(stored.contains(column) ? '[' + column + ']' : "NULL");
  query(fmt::format("SELECT {} FROM [{}] NOT INDEXED", join(columns, ", "), table), visit);
}

void Database::query(const std::string& sql, const std::function<void(const Row&)>& visit) {
  sqlite3_stmt* prepared = nullptr;
  int result = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  if (result != SQLITE_OK) refuse_damage(sqlite3_errmsg(connection_.get()));
  // No row takes under four bytes, so more rows than that come from pages that point at each other.
  for (auto rows_left = image_.size() / 4; (result = sqlite3_step(prepared)) == SQLITE_ROW; --rows_left) {
    if (rows_left == 0) refuse_damage("a table has no end");
    visit(Row(prepared));
  }
  if (result != SQLITE_DONE) refuse_damage(sqlite3_errmsg(connection_.get()));
}

void Database::refuse_damage(std::string_view cause) const {
  bytes_.refuse(fmt::format("the database is damaged: {}", cause.substr(0, 200)), {export_again});
}

}  // namespace readbench::inspect
