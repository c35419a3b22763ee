// Hands each table to the code for its kind of source.

#include "model/sources.hpp"
#include "source/browser.hpp"
#include "source/databases/table_source.hpp"
#include "source/files/files.hpp"
#include "source/hive/hive.hpp"
#include "source/kafka/topic.hpp"

namespace cubit::source {

TableSchema inspect_table(sql::Database& database, const TableDefinition& table, Control& control,
                          const SourceDefinition* origin) {
  if (origin == nullptr) {
    return inspect_files(database, table, control);
  }
  switch (kind_of(*origin)) {
    case SourceKind::kKafka:
      return inspect_topic(table, *origin, {}, nullptr, control);
    case SourceKind::kDatabase:
      return databases::inspect_table(*origin, table, control);
    default:
      return hive::inspect_table(database, table, *origin, control);
  }
}

std::string meaning(const TableDefinition& table, const TableSchema& schema, const SourceDefinition* origin) {
  if (origin == nullptr) {
    return meaning_of_files(table, schema);
  }
  switch (kind_of(*origin)) {
    case SourceKind::kKafka:
      return meaning_of_topic(table);
    case SourceKind::kDatabase:
      return "database";  // Checksums tell the rest.
    default:
      return hive::meaning(table, schema);
  }
}

std::unique_ptr<Source> open_source(sql::Database& database, const TableDefinition& table,
                                    const TableSchema& schema, const SourceDefinition* origin) {
  if (origin == nullptr) {
    return open_files(database, table, schema);
  }
  switch (kind_of(*origin)) {
    case SourceKind::kKafka:
      return std::make_unique<Topic>(table, schema, *origin);
    case SourceKind::kDatabase:
      return databases::open_live({*origin, table, schema});
    default:
      return hive::open_table(database, table, schema, *origin);
  }
}

bool can_browse(const SourceDefinition& origin) { return kind_of(origin) != SourceKind::kKafka; }

std::unique_ptr<Browser> open_browser(const SourceDefinition& origin, Control& control) {
  switch (kind_of(origin)) {
    case SourceKind::kDatabase:
      return databases::open_browser(origin, control);
    case SourceKind::kHive:
      return hive::open_browser(origin);
    default:
      throw UserError(ErrorCode::kUnsupported, "Source '{}' has no tables to list, as it is a {} source.",
                      origin.name.text, name_of(kind_of(origin)));
  }
}

}  // namespace cubit::source
