#include "server/pg/catalog/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "server/pg/catalog/schema.hpp"
#include "server/pg/values/types.hpp"

namespace cubit::pg {
namespace {

constexpr std::size_t kMaxKept = 16;

/// Clients keep an object's number from one query to the next, so it follows from the name and not from
/// what else is defined.
class Numbers {
 public:
  Oid next_for(std::string_view name) {
    constexpr Oid kFirst = 16'384;
    Oid number = kFirst + static_cast<Oid>(hash_text(name) % (1U << 30));
    while (!taken_.insert(number).second) {
      ++number;
    }
    return number;
  }

 private:
  std::set<Oid> taken_;
};

std::string table_script(std::string_view name, std::string_view columns,
                         const std::vector<std::string>& rows) {
  return fmt::format("CREATE TABLE {}({});", name, columns) +
         (rows.empty() ? "" : fmt::format("INSERT INTO {} VALUES {};", name, join(rows, ", ")));
}

std::string named_objects_script(std::string_view table, const std::map<std::string, Oid>& objects) {
  std::vector<std::string> rows;
  rows.reserve(objects.size());
  for (const auto& [name, number] : objects) {
    rows.push_back(fmt::format("({}, {})", number, quote_text(name)));
  }
  return table_script(table, "oid BIGINT, name TEXT", rows);
}

/// These hold their answers as constants, because tools call them where a subquery cannot stand.
std::string lookups_script(const Listing& listing, const std::vector<Oid>& numbers) {
  std::map<std::string, Oid> by_name = {{"pg_class", 1259}};
  std::vector<std::string> names = {"1259: 'pg_class'"};
  std::vector<std::string> out_of_path = {"0"};
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const Relation& relation = listing.relations[index];
    const std::string qualified = relation.schema + '.' + relation.name;
    by_name.emplace(lower_case(qualified), numbers[index]);
    if (relation.needs_schema) {
      out_of_path.push_back(std::to_string(numbers[index]));
    } else {
      by_name.emplace(lower_case(relation.name), numbers[index]);
    }
    names.push_back(
        fmt::format("{}: {}", numbers[index], quote_text(relation.needs_schema ? qualified : relation.name)));
  }
  std::vector<std::string> entries;
  entries.reserve(by_name.size());
  for (const auto& [name, number] : by_name) {
    entries.push_back(fmt::format("{}: {}", quote_text(name), number));
  }
  return fmt::format(
      "CREATE MACRO relation_numbers() AS MAP {{{}}}; CREATE MACRO relation_names() AS MAP {{{}}};"
      "CREATE MACRO pg_table_is_visible(id) AS NOT list_contains([{}], id);"
      "CREATE MACRO known_user() AS {}; CREATE MACRO known_database() AS {};",
      join(entries, ", "), join(names, ", "), join(out_of_path, ", "), quote_text(listing.user),
      quote_text(listing.database));
}

std::string script_of(const Listing& listing) {
  Numbers numbers;
  std::map<std::string, Oid> schemas = {
      {"pg_catalog", 11}, {kPublicSchema, 2200}, {"information_schema", 13'000}};
  std::vector<Oid> relation_numbers;
  std::vector<std::string> relations;
  std::vector<std::string> columns;
  for (const Relation& relation : listing.relations) {
    if (!schemas.contains(relation.schema)) {
      schemas.emplace(relation.schema, numbers.next_for(relation.schema));
    }
    const Oid number = relation_numbers.emplace_back(numbers.next_for(relation.schema + '.' + relation.name));
    relations.push_back(fmt::format("({}, {}, {}, {}, '{}', {})", number, quote_text(relation.name),
                                    schemas.at(relation.schema), quote_text(relation.schema),
                                    relation.is_view ? 'v' : 'r', relation.columns.size()));
    int position = 0;
    for (const ColumnDefinition& column : relation.columns) {
      const WireType type = wire_type_named(column.type);
      columns.push_back(fmt::format("({}, {}, {}, {}, {})", number, ++position, quote_text(column.name),
                                    type.oid(), type.modifier));
    }
  }
  std::map<std::string, Oid> databases;
  for (const std::string& database : listing.databases) {
    databases.emplace(database, numbers.next_for(database));
  }
  return named_objects_script("known_schemas", schemas) + named_objects_script("known_databases", databases) +
         table_script(
             "known_relations",
             "oid BIGINT, name TEXT, schema_oid BIGINT, schema_name TEXT, kind TEXT, column_count INTEGER",
             relations) +
         table_script("known_columns",
                      "relation BIGINT, number INTEGER, name TEXT, type_oid BIGINT, modifier INTEGER",
                      columns) +
         lookups_script(listing, relation_numbers);
}

}  // namespace

std::shared_ptr<sql::Sandbox> Catalogs::of(const Listing& listing) {
  const std::string script = script_of(listing);
  const std::string key = digest(script);
  const std::scoped_lock lock(mutex_);
  const auto kept = std::ranges::find_if(recent_, [&](const auto& one) { return one.first == key; });
  if (kept == recent_.end()) {
    recent_.emplace_front(key, std::make_shared<sql::Sandbox>(script + schema_script()));
    recent_.resize(std::min(recent_.size(), kMaxKept));
  } else {
    recent_.splice(recent_.begin(), recent_, kept);
  }
  return recent_.front().second;
}

}  // namespace cubit::pg
