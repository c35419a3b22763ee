#include "engine/quickstart.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "base/text.hpp"
#include "model/yaml.hpp"
#include "source/source.hpp"
#include "sql/files.hpp"

namespace cubit::engine {
namespace {

constexpr std::size_t kMostDimensions = 6;
constexpr std::size_t kMostMeasures = 4;
constexpr std::size_t kMostColumnsProfiled = 200;
constexpr std::uint64_t kSampleRows = 1'000'000;
constexpr std::uint64_t kMostValues = 1000;
constexpr std::uint64_t kMostDates = 5000;
constexpr std::uint64_t kMostCombinations = 10'000'000;

struct Candidate {
  std::string name;
  std::string sql;
  Type type;
  std::uint64_t values = 0;
};

/// Letters, digits and underscores in lower case, with one underscore for each run of anything else.
std::string simplified(std::string_view name) {
  std::string simple;
  for (const unsigned char letter : lower_case(name)) {
    if (std::isalnum(letter) != 0) {
      simple += static_cast<char>(letter);
    } else if (!simple.empty() && simple.back() != '_') {
      simple += '_';
    }
  }
  return simple.substr(0, simple.find_last_not_of('_') + 1);
}

/// `name` as SQL: in quotes only if it needs them.
std::string identifier(const std::string& name, const std::vector<std::string>& keywords) {
  const bool plain = !name.empty() && simplified(name) == lower_case(name) &&
                     std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
                     std::ranges::count(keywords, lower_case(name)) == 0;
  return plain ? name : quote_name(name);
}

std::vector<std::string> reserved_words(sql::Database& database, Control& control) {
  const sql::Result words = database.query(
      "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')",
      control);
  const auto names = words.values.front().values<std::string_view>();
  return {names.begin(), names.end()};
}

/// After the last step of `path` that is no pattern.
std::string table_name(const std::filesystem::path& path, const std::vector<std::string>& keywords) {
  std::string name;
  for (const std::filesystem::path& step : path) {
    const std::string stem = simplified(step.string().substr(0, step.string().find_first_of(".*?[=")));
    name = stem.empty() || step.string().find('=') != std::string::npos ? name : stem.substr(0, 60);
  }
  return name.empty() ? "data" : identifier(name, keywords) == name ? name : "data_" + name;
}

/// Whether a number's name says that it labels something, so that its sum means nothing.
bool is_label(const Candidate& column) {
  const std::string words = '_' + simplified(column.name) + '_';
  const auto has_word = [&](std::string_view word) {
    return words.find(fmt::format("_{}_", word)) != std::string::npos;
  };
  return column.name.ends_with("ID") || column.name.ends_with("Id") || words.ends_with("key_") ||
         words.ends_with("date_") ||
         std::ranges::any_of(
             std::array{"id", "code", "zip", "no", "number", "year", "quarter", "month", "week", "day",
                        "weekday", "hour", "minute", "time", "dt", "lat", "lon", "latitude", "longitude"},
             has_word);
}

/// The columns of types that a cube can hold, with how many values each has in the first rows.
std::vector<Candidate> profile(sql::Database& database, const TableDefinition& table,
                               const std::vector<std::string>& keywords, Control& control) {
  const TableSchema schema = source::inspect_table(database, table, control);
  std::vector<Candidate> columns;
  std::vector<std::string> counts;
  for (const auto& [name, type_name] : schema.columns) {
    const Type type = sql::parse_type(type_name).type;
    if (type.id == TypeId::kOther || type.id == TypeId::kBlob || columns.size() == kMostColumnsProfiled) {
      continue;
    }
    const bool by_day = type.id >= TypeId::kTimestamp && type.id <= TypeId::kTimestampTz;
    const std::string column = identifier(name, keywords);
    columns.push_back({name, by_day ? fmt::format("CAST({} AS DATE)", column) : column,
                       by_day ? Type{TypeId::kDate} : type});
    counts.push_back(fmt::format("count(DISTINCT {})", columns.back().sql));
  }
  if (!columns.empty()) {
    const auto source = source::open_source(database, table, schema);
    const sql::Result result =
        database.query(fmt::format("SELECT {} FROM (FROM ({}) LIMIT {})", join(counts, ", "),
                                   source->select(source->list().parts, "", control), kSampleRows),
                       control);
    for (std::size_t index = 0; index < columns.size(); ++index) {
      columns[index].values = static_cast<std::uint64_t>(result.values[index].values<std::int64_t>().front());
    }
  }
  return columns;
}

/// Names and dates before numbers, then those of fewest values, while their combinations stay modest.
std::vector<Candidate> choose_dimensions(std::vector<Candidate> columns) {
  std::erase_if(columns, [](const Candidate& column) {
    return column.values == 0 ||
           column.values > (column.type.id == TypeId::kDate ? kMostDates : kMostValues) ||
           same_name(column.name, "id") ||
           (column.type.is_numeric() && !(column.type.is_integer() && is_label(column)));
  });
  std::ranges::stable_sort(columns, {}, [](const Candidate& column) {
    return std::tuple(column.values == 1, column.type.is_numeric(), column.values);
  });
  std::vector<Candidate> chosen;
  std::uint64_t combinations = 1;
  for (const Candidate& column : columns) {
    if (chosen.size() < kMostDimensions && combinations * column.values <= kMostCombinations) {
      combinations *= column.values;
      chosen.push_back(column);
    }
  }
  return chosen;
}

std::vector<std::string> choose_measures(const std::vector<Candidate>& columns) {
  std::vector<std::string> measures;
  for (const Candidate& column : columns) {
    if (column.type.is_numeric() && !is_label(column) && column.values > 0 &&
        measures.size() < kMostMeasures) {
      measures.push_back(fmt::format("SUM({})", column.sql));
    }
  }
  return measures;
}

std::string write_yaml(const Quickstart& names, const std::string& path,
                       const std::vector<Candidate>& dimensions, const std::vector<std::string>& measures) {
  std::string dimension_lines = dimensions.empty() ? " []" : "";
  for (const Candidate& dimension : dimensions) {
    dimension_lines +=
        fmt::format("\n      - {}  # {} seen", yaml_scalar(dimension.sql), with_commas(dimension.values));
  }
  std::string measure_lines = measures.empty() ? " []" : "";
  for (const std::string& measure : measures) {
    measure_lines += "\n      - " + yaml_scalar(measure);
  }
  return fmt::format(R"(# After editing this file, run 'cubit apply' on it and then 'cubit build {cube}'.
tables:
  {table}:
    path: {path}  # A file, a glob or a folder, relative to this file.
models:
  {table}_model:
    fact: {table}  # Add 'joins' for lookup tables, and a 'partition' to build a day at a time.
cubes:
  {cube}:
    model: {table}_model
    # What queries group and filter by. The fewer values they have, the smaller the cube.
    dimensions:{dimensions}
    # SUM, COUNT, MIN, MAX or AVG of a column or an expression. COUNT(*) is always kept.
    measures:{measures}
)",
                     fmt::arg("table", names.table), fmt::arg("cube", names.cube),
                     fmt::arg("path", yaml_scalar(path)), fmt::arg("dimensions", dimension_lines),
                     fmt::arg("measures", measure_lines));
}

std::string first_query(const std::string& table, const std::vector<Candidate>& dimensions,
                        const std::vector<std::string>& measures) {
  const std::string totals = measures.empty() ? "COUNT(*)" : "COUNT(*), " + measures.front();
  if (dimensions.empty()) {
    return fmt::format("SELECT {} FROM {}", totals, table);
  }
  return fmt::format("SELECT {0}, {1} FROM {2} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
                     dimensions.front().sql, totals, table);
}

}  // namespace

Quickstart propose_quickstart(sql::Database& database, const std::string& data_path,
                              const std::string& yaml_folder, Control& control) {
  const std::filesystem::path path = std::filesystem::absolute(data_path).lexically_normal();
  const std::vector<std::string> keywords = reserved_words(database, control);
  Quickstart quickstart{.table = table_name(path, keywords)};
  quickstart.cube = quickstart.table + "_cube";
  const std::vector<Candidate> columns =
      profile(database, {{quickstart.table}, {path.string()}}, keywords, control);
  const std::vector<Candidate> dimensions = choose_dimensions(columns);
  const std::vector<std::string> measures = choose_measures(columns);
  const std::filesystem::path relative = path.lexically_relative(
      std::filesystem::weakly_canonical(std::filesystem::absolute(yaml_folder.empty() ? "." : yaml_folder)));
  const bool nearby = !relative.empty() && *relative.begin() != "..";
  quickstart.yaml = write_yaml(quickstart, (nearby ? relative : path).string(), dimensions, measures);
  quickstart.query = first_query(quickstart.table, dimensions, measures);
  return quickstart;
}

}  // namespace cubit::engine
