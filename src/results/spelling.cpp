#include "results/spelling.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <string>

#include "base/text.hpp"

namespace readbench {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

bool is_digits(std::string_view text) {
  return text.find_first_not_of(decimal_digits) == std::string_view::npos;
}

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return {};
  return value;
}

// Takes the front of `rest` if it has the given strptime form.
bool take(const char*& rest, const char* form, std::tm& fields) {
  std::tm tried = fields;
  const char* const end = strptime(rest, form, &tried);
  if (end == nullptr) return false;
  fields = tried;
  rest = end;
  return true;
}

bool take_date(const char*& rest, std::tm& fields) {
  const auto take_with_century = [&](const char* form) {
    const char* end = rest;
    if (!take(end, form, fields) || fields.tm_year < 70) return false;
    rest = end;
    return true;
  };
  const auto sure_forms = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d",  "%d.%m.%Y",
                           "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y"};
  if (std::ranges::any_of(sure_forms, take_with_century)) return true;
  // A day up to 12 could be the month as well, unless the two are equal.
  const auto open_forms = {"%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"};
  return std::ranges::any_of(open_forms, take_with_century) &&
         (fields.tm_mday > 12 || fields.tm_mday == fields.tm_mon + 1);
}

}  // namespace

std::optional<double> read_number(std::string_view text, char mark) {
  if (mark == '.' || text.find('.') == std::string_view::npos) {
    if (const auto value = plain_number(text)) return value;
  }
  if (text.size() > 64) return {};
  std::string spelled(text.substr(text.starts_with('+') ? 1 : 0));
  replace_all(spelled, "\u2212", "-");
  // A number has one kind of separator, and none beside an exponent. So 12 345,678 and 8,165e-06 are
  // fractions.
  int kinds = spelled.find_first_of("eE") == std::string::npos ? 0 : 1;
  for (const auto* blank : {"\u00A0", "\u202F", "\u2009"}) replace_all(spelled, blank, " ");
  for (const auto* separator : {" ", mark == '.' ? "," : ".", "'", "\u2019"}) {
    if (spelled.find(separator) != std::string::npos && ++kinds > 1) return {};
    replace_all(spelled, separator, " ");
  }
  replace_all(spelled, ",", ".");

  const std::size_t sign = spelled.starts_with('-') ? 1 : 0;
  const auto whole_end = std::min(spelled.find_first_not_of("0123456789 ", sign), spelled.size());
  const auto groups = split(std::string_view(spelled).substr(sign, whole_end - sign), ' ');
  if (groups.size() > 1 && (groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0')) return {};
  if (std::any_of(groups.begin() + 1, groups.end(), [](const auto& group) { return group.size() != 3; }))
    return {};
  return plain_number(spelled.substr(0, sign) + join(groups, "") + spelled.substr(whole_end));
}

bool is_ambiguous_number(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.starts_with("\u2212")) text.remove_prefix(3);
  if (text.size() < 5 || text.size() > 7 || text[0] == '0') return false;
  const auto mark = text.size() - 4;
  return (text[mark] == '.' || text[mark] == ',') && is_digits(text.substr(0, mark)) &&
         is_digits(text.substr(mark + 1));
}

std::optional<Timestamp> read_timestamp(std::string_view text) {
  using namespace std::chrono;
  const std::string whole(trim(text));
  const char* rest = whole.c_str();
  std::tm date{};
  if (!take_date(rest, date)) return {};
  const year_month_day calendar{year(date.tm_year + 1900), month(date.tm_mon + 1), day(date.tm_mday)};
  if (!calendar.ok()) return {};

  if (*rest == 'T' || *rest == 't' || *rest == ',') ++rest;
  std::tm clock{};
  for (const auto* form : {" %I:%M:%S %p", " %I:%M %p", " %H:%M:%S", " %H:%M"}) {
    if (take(rest, form, clock)) break;
  }
  if (*rest == '.' || *rest == ',') {
    for (++rest; *rest >= '0' && *rest <= '9';) ++rest;
  }
  std::tm zone{};
  for (const auto* form : {" UTC", " GMT", " %z"}) take(rest, form, zone);
  if (*rest != '\0') return {};
  return sys_days(calendar) + hours(clock.tm_hour) + minutes(clock.tm_min) +
         seconds(clock.tm_sec - zone.tm_gmtoff);
}

}  // namespace readbench
