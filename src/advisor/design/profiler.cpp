#include "advisor/design/profiler.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "sql/files.hpp"

namespace cubit::advisor {
namespace {

constexpr double kProfiledRows = 10'000'000;

template <class Map, class Make>
const typename Map::mapped_type& remembered(Map& known, const typename Map::key_type& key, Make&& make) {
  const auto found = known.find(key);
  return (found != known.end() ? found : known.emplace(key, make()).first)->second;
}

/// The year that `text` starts with, if it is spelled as a partition of its column's type is by default.
std::optional<int> year_in(const ColumnProfile& column, const std::string& text) {
  std::string shape = text.substr(0, 10);
  std::ranges::replace_if(shape, [](unsigned char letter) { return std::isdigit(letter) != 0; }, '9');
  const bool is_number = column.type.is_integer();
  if (shape != (is_number ? "99999999" : "9999-99-99")) {
    return std::nullopt;
  }
  const int year = std::stoi(text.substr(0, 4));
  const int month = std::stoi(text.substr(is_number ? 4 : 5, 2));
  return year >= 1970 && year < 2200 && month >= 1 && month <= 12 ? std::optional(year) : std::nullopt;
}

}  // namespace

const TableRows& Profiler::source(const std::string& table) {
  return remembered(sources_, table, [&] { return setting.rows_of(table); });
}

std::vector<double> Profiler::counts(const std::string& select) const {
  std::vector<double> row;
  for (const Column& column : setting.database.query(select, setting.control).values) {
    row.push_back(static_cast<double>(column.values<std::int64_t>().front()));
  }
  return row;
}

double Profiler::rows(const std::string& table) {
  return remembered(rows_, table, [&] {
    return counts(fmt::format("SELECT count(*) FROM ({})", source(table).select))[0];
  });
}

std::string Profiler::sample(const std::string& table, double most_rows) {
  const std::string& select = source(table).select;
  return rows(table) <= most_rows
             ? select
             : fmt::format("FROM ({}) WHERE random() < {}", select, most_rows / rows(table));
}

const std::vector<ColumnProfile>& Profiler::columns(const std::string& table) {
  return remembered(columns_, table, [&] {
    std::vector<ColumnProfile> profiles;
    std::string measured = "count(*)";
    for (const auto& [name, type_name] : setting.database.describe("FROM " + quote_name(table))) {
      if (const Type type = sql::parse_type(type_name).type;
          type.id != TypeId::kOther && type.id != TypeId::kBlob) {
        profiles.push_back({name, type});
        measured += fmt::format(
            ", count({0}), CAST(approx_count_distinct({0}) AS BIGINT), CAST(min({0}) AS VARCHAR), "
            "CAST(max({0}) AS VARCHAR)",
            quote_name(name));
      }
    }
    const sql::Result result = setting.database.query(
        fmt::format("SELECT {} FROM ({})", measured, sample(table, kProfiledRows)), setting.control);
    const Column* next = result.values.data() + 1;
    for (ColumnProfile& profile : profiles) {
      profile.filled = static_cast<double>(next[0].values<std::int64_t>().front());
      profile.values = std::min(static_cast<double>(next[1].values<std::int64_t>().front()), profile.filled);
      profile.least = next[2].values<std::string_view>().front();
      profile.greatest = next[3].values<std::string_view>().front();
      next += 4;
    }
    return profiles;
  });
}

const ColumnProfile* Profiler::find_column(const std::string& table, const std::string& name) {
  const std::vector<ColumnProfile>& all = columns(table);
  const auto found =
      std::ranges::find_if(all, [&](const auto& other) { return same_name(other.name, name); });
  return found == all.end() ? nullptr : &*found;
}

bool Profiler::is_unique(const std::string& table, const std::vector<std::string>& key) {
  return remembered(unique_keys_, {table, key}, [&] {
    std::vector<std::string> names;
    for (const std::string& name : key) {
      const ColumnProfile* column = find_column(table, name);
      if (column == nullptr || (key.size() == 1 && column->filled > 0 && !column->looks_unique())) {
        return false;
      }
      names.push_back(quote_name(name));
    }
    return counts(fmt::format("SELECT count(*) FROM (SELECT 1 FROM ({}) WHERE {} IS NOT NULL GROUP BY {} "
                              "HAVING count(*) > 1)",
                              source(table).select, join(names, " IS NOT NULL AND "),
                              join(names, ", ")))[0] == 0;
  });
}

std::optional<PartitionChoice> choose_partition(Profiler& profiler, const std::string& table) {
  constexpr int kMostYears = 20;
  const double profiled = std::min(profiler.rows(table), kProfiledRows);
  std::optional<PartitionChoice> best;
  std::tuple<bool, bool, double> best_rank;
  for (const ColumnProfile& column : profiler.columns(table)) {
    const std::optional<int> first = year_in(column, column.least);
    const std::optional<int> last = year_in(column, column.greatest);
    if (!first || !last || *last - *first > kMostYears || column.filled < 0.9 * profiled) {
      continue;
    }
    const bool names_folders =
        lower_case(profiler.source(table).first_file).find('/' + lower_case(column.name) + '=') !=
        std::string::npos;
    const std::tuple rank(names_folders, column.type.id == TypeId::kDate || column.is_timestamp(),
                          column.filled);
    if (!best || rank > best_rank) {
      best = {&column, fmt::format("{}, so a build reads only the days that are new or changed.",
                                   names_folders ? "It names the folders" : "It dates the rows")};
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace cubit::advisor
