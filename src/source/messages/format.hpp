#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/definition.hpp"
#include "source/messages/delimited.hpp"
#include "source/messages/time_format.hpp"

namespace cubit::source {

class AvroSchemas;
class Parser;

enum class ParserKind : std::uint8_t { kJson, kDelimited, kAvro, kPlugin };

/// What a parser looks for in a message.
struct Field {
  std::string name;                   ///< In lower case; that of a nested one is its path, flattened.
  std::optional<std::size_t> column;  ///< Nothing if it only gives the event time.
  TimeFormat time_format;
};

/// A column that comes from the event time or from Kafka, and from no field.
struct FilledColumn {
  enum class With : std::uint8_t {
    kMinuteStart,
    kHourStart,
    kDayStart,
    kWeekStart,
    kMonthStart,
    kQuarterStart,
    kYearStart,
    kTimestamp,
    kPartition,
    kOffset,
    kKey,
  };

  With with;
  std::size_t column;
};

/// The table's `columns`, with each type in its usual spelling.
std::vector<ColumnDefinition> declared_columns(const TableDefinition& table);

/// minute_start to year_start.
std::vector<ColumnDefinition> derived_time_columns();

/// A streaming table's options, checked. Mistakes are UserError(kInvalidDefinition).
struct MessageFormat {
  /// `avro_schemas` are what `read_avro_schemas` gave.
  MessageFormat(const TableDefinition& table, std::vector<ColumnDefinition> message_columns,
                const std::map<std::string, std::string>& avro_schemas);

  std::unique_ptr<Parser> make_parser() const;

  std::vector<ColumnDefinition> columns;
  std::vector<Type> types;  ///< Those that parsers give: VARCHAR, if SQL is to cast the text.
  std::vector<Field> fields;
  std::vector<FilledColumn> filled;
  std::optional<std::size_t> time_field;  ///< Without one, the event time is Kafka's timestamp.

  ParserKind parser = ParserKind::kJson;
  std::string separator = "_";  ///< Between the steps of a nested field's name.
  Delimiters delimiters;
  std::vector<std::string> positions;  ///< The names of delimited fields, if they are not just `fields`.
  std::shared_ptr<const AvroSchemas> avro;
  std::string plugin;
  std::string config;
};

/// The text of the table's Avro schemas, by their ids in a registry; by "" for messages that carry no id.
std::map<std::string, std::string> read_avro_schemas(const TableDefinition& table);

}  // namespace cubit::source
