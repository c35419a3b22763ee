// Hands each table to the code for its kind of source.

#include "model/sources.hpp"
#include "source/files/files.hpp"
#include "source/kafka/topic.hpp"

namespace cubit::source {
namespace {

UserError unsupported(const SourceDefinition& origin) {
  return {ErrorCode::kUnsupported, "{}This version of cubit cannot read the tables of a {} source.",
          origin.name.where(), name_of(kind_of(origin))};
}

}  // namespace

TableSchema inspect_table(sql::Database& database, const TableDefinition& table, Control& control,
                          const SourceDefinition* origin) {
  if (origin == nullptr) {
    return inspect_files(database, table, control);
  }
  switch (kind_of(*origin)) {
    case SourceKind::kKafka:
      return inspect_topic(table, *origin, {}, nullptr, control);
    default:
      throw unsupported(*origin);
  }
}

std::string meaning(const TableDefinition& table, const TableSchema& schema, const SourceDefinition* origin) {
  if (origin == nullptr) {
    return meaning_of_files(table, schema);
  }
  switch (kind_of(*origin)) {
    case SourceKind::kKafka:
      return meaning_of_topic(table);
    default:
      throw unsupported(*origin);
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
    default:
      throw unsupported(*origin);
  }
}

}  // namespace cubit::source
