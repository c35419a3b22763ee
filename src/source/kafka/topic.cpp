#include "source/kafka/topic.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/file_system.hpp"
#include "base/hash.hpp"
#include "base/parse.hpp"
#include "base/text.hpp"
#include "model/mistake.hpp"
#include "model/stored_form.hpp"
#include "model/text/value.hpp"
#include "source/kafka/client.hpp"
#include "source/kafka/reading.hpp"
#include "source/kafka/sample.hpp"
#include "source/messages/format.hpp"
#include "source/messages/suggest.hpp"

namespace cubit::source {
namespace {

using nlohmann::json;
using Texts = std::map<std::string, std::string>;

// The keys of TableSchema::reading.
constexpr const char* kMessageColumns = "messages";
constexpr const char* kAvroSchemas = "avro";
constexpr const char* kTransform = "transform";

constexpr std::size_t kSampleMessages = 1000;

std::string topic_of(const TableDefinition& table) {
  constexpr std::size_t kLongest = 249;
  const auto found = table.options.find("topic");
  if (found == table.options.end()) {
    throw mistake(table.name, "'topic' is missing: table '{}' needs it.", table.name.text);
  }
  const std::string& name = found->second.text;
  const auto is_legal = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  };
  if (name.empty() || name.size() > kLongest || !std::ranges::all_of(name, is_legal)) {
    throw mistake(found->second, "A topic's name has 1 to {} letters, digits, '.', '_' and '-'.", kLongest);
  }
  return name;
}

template <class Number>
std::optional<Number> parse_not_negative(std::string_view text) {
  const std::optional<Number> number = parse_number<Number>(text);
  return number >= 0 ? number : std::nullopt;
}

double max_bad_share_of(const TableDefinition& table) {
  const auto found = table.options.find("max_bad_messages");
  const std::string_view text = found == table.options.end() ? "1%" : std::string_view(found->second.text);
  const auto percent = text.ends_with('%')
                           ? parse_not_negative<double>(trimmed(text.substr(0, text.size() - 1)))
                           : std::nullopt;
  if (!percent || *percent > 100) {
    throw mistake(found->second, "'max_bad_messages' takes a share from 0% to 100%, not '{}'.", text);
  }
  return *percent / 100;
}

Offsets start_offsets_of(const TableDefinition& table) {
  Offsets offsets;
  for (const auto& [key, value] : table.options) {
    if (key.starts_with("start_offsets.")) {
      const auto partition = parse_not_negative<std::int32_t>(key.substr(key.find('.') + 1));
      const auto offset = parse_not_negative<std::int64_t>(value.text);
      if (!partition || !offset) {
        throw mistake(value, "'start_offsets' takes an offset for each partition, like {{0: 120, 1: 98}}.");
      }
      offsets[*partition] = *offset;
    }
  }
  return offsets;
}

std::vector<ColumnDefinition> message_columns_of(const TableSchema& schema) {
  return from_stored<TableSchema>(schema.reading.at(kMessageColumns)).columns;
}

std::vector<ColumnDefinition> suggested_columns(const TableDefinition& table, const SourceDefinition& origin,
                                                const Texts& avro_schemas, Control& control) {
  const MessageFormat format(table, {}, avro_schemas);
  Sample sample;
  if (format.parser == ParserKind::kJson || format.parser == ParserKind::kDelimited) {
    Client client(origin, topic_of(table));
    sample = newest_messages(client, kSampleMessages, control);
  }
  std::vector<ColumnDefinition> columns = suggest_columns(format, sample.messages());
  if (columns.empty()) {
    throw UserError(
        ErrorCode::kBadSource, "{}Table '{}' needs 'columns', as {}.", table.name.where(), table.name.text,
        format.parser == ParserKind::kPlugin ? "its plug-in does not tell them"
                                             : "its topic has no message that its parser can read");
  }
  return columns;
}

/// A process loads a plug-in once, so it is the file as it was first seen that counts.
std::string plugin_version(const std::string& path) {
  static std::mutex mutex;
  static Texts versions;
  const std::scoped_lock lock(mutex);
  if (!versions.contains(path)) {
    const std::uint64_t hash = hash_bytes(local_file_system().map(path)->bytes());
    versions[path] = std::to_string(hash);
  }
  return versions[path];
}

}  // namespace

struct Topic::IdleClients {
  static constexpr std::size_t kMost = 2;

  std::mutex mutex;
  std::vector<std::unique_ptr<Client>> clients;
};

Topic::Topic(const TableDefinition& table, const TableSchema& schema, SourceDefinition origin)
    : origin_(std::move(origin)),
      name_(topic_of(table)),
      max_bad_share_(max_bad_share_of(table)),
      start_offsets_(start_offsets_of(table)),
      idle_(std::make_shared<IdleClients>()) {
  auto avro_schemas = json::parse(schema.reading.at(kAvroSchemas)).get<Texts>();
  format_ = std::make_unique<MessageFormat>(table, message_columns_of(schema), avro_schemas);
  avro_schema_ = avro_schemas[""];
  if (const auto found = schema.reading.find(kTransform); found != schema.reading.end()) {
    const json stored = json::parse(found->second);
    transform_ = {stored.at("select"), schema.columns, stored.at("tables"), stored.at("repeatable")};
  }
  everything_ = std::make_unique<Reading>(*this, ReadingRequest{});
}

Topic::~Topic() = default;

std::string Topic::parser_version() const {
  return format_->parser == ParserKind::kPlugin ? plugin_version(format_->plugin) : avro_schema_;
}

std::shared_ptr<Client> Topic::borrow_client() const {
  std::unique_ptr<Client> client;
  if (const std::scoped_lock lock(idle_->mutex); !idle_->clients.empty()) {
    client = std::move(idle_->clients.back());
    idle_->clients.pop_back();
  }
  return {client ? client.release() : new Client(origin_, name_), [idle = idle_](Client* used) {
            std::unique_ptr<Client> owned(used);
            const std::scoped_lock lock(idle->mutex);
            if (std::uncaught_exceptions() == 0 && idle->clients.size() < IdleClients::kMost) {
              idle->clients.push_back(std::move(owned));
            }
          }};
}

Spans Topic::held(Control& control) const { return borrow_client()->held(control); }

bool Topic::evaluates() const {
  return !transform_.select.empty() ||
         !std::ranges::equal(format_->columns, format_->types, {}, &ColumnDefinition::type, &Type::name);
}

std::string Topic::rows_of(const std::string& messages, TableRows tables) const {
  std::vector<std::string> values;
  for (std::size_t index = 0; index < format_->columns.size(); ++index) {
    const auto& [name, type] = format_->columns[index];
    const bool is_nested = type.ends_with(']') || type.starts_with("STRUCT") || type.starts_with("MAP");
    values.push_back(
        type == format_->types[index].name()
            ? quote_name(name)
            : fmt::format("CAST({0}{1} AS {2}) AS {0}", quote_name(name), is_nested ? "::JSON" : "", type));
  }
  const std::string& typed = tables[sql::kMessagesTable] =
      fmt::format("SELECT {} FROM ({})", join(values, ", "), messages);
  return transform_.select.empty() ? typed : sql::transform_of(transform_.select, tables);
}

std::string Topic::all_rows(TableRows tables) const {
  return rows_of(everything_->select(), std::move(tables));
}

Listing Topic::list() const { return {.parts = {{.name = name_}}}; }
bool Topic::is_unchanged(const Part& /*part*/) const { return true; }

std::string Topic::select(std::span<const Part> parts, const std::string& predicate,
                          Control& /*control*/) const {
  if (!transform_.tables.empty()) {
    throw UserError(ErrorCode::kUnsupported,
                    "The rows of topic {} depend on table {}, so only queries and builds can read them.",
                    name_, transform_.tables.front());
  }
  return fmt::format("SELECT * FROM ({}) WHERE {}", all_rows({}),
                     parts.empty()       ? "false"
                     : predicate.empty() ? "true"
                                         : predicate);
}

std::vector<Extent> Topic::extents(std::span<const Part> parts, const Partitioning& /*partitioning*/,
                                   Control& /*control*/) const {
  return std::vector<Extent>(parts.size(), {.times = TimeRange{}, .timeless = true});
}

std::uint64_t Topic::expected_rows(std::span<const Part> /*parts*/, Control& /*control*/) const { return 0; }

TableSchema inspect_topic(const TableDefinition& table, const SourceDefinition& origin,
                          sql::TableColumns tables, const TableSchema* known, Control& control) {
  const Texts avro_schemas =
      known != nullptr ? json::parse(known->reading.at(kAvroSchemas)).get<Texts>() : read_avro_schemas(table);
  TableSchema schema{declared_columns(table)};
  if (schema.columns.empty()) {
    schema.columns = known != nullptr ? message_columns_of(*known)
                                      : suggested_columns(table, origin, avro_schemas, control);
  }
  schema.reading = {{kMessageColumns, to_stored(schema)}, {kAvroSchemas, json(avro_schemas).dump()}};
  if (const auto found = table.options.find("transform"); found != table.options.end()) {
    std::erase_if(tables, [](const auto& other) { return same_name(other.first, sql::kMessagesTable); });
    tables[sql::kMessagesTable] = schema.columns;
    const sql::Transform transform = sql::bind_transform(found->second, tables);
    schema.columns = transform.columns;
    schema.reading[kTransform] =
        json{{"select", transform.select}, {"tables", transform.tables}, {"repeatable", transform.repeatable}}
            .dump();
  }
  const Topic checked(table, schema, origin);
  return schema;
}

bool keeps_columns(const TableDefinition& was, const TableDefinition& table) {
  const bool is_sampled = table.declared.empty() && read_avro_schemas(table).empty();
  return is_sampled && was.declared.empty() && meaning_of_topic(was) == meaning_of_topic(table);
}

std::string meaning_of_topic(const TableDefinition& table) {
  // These may change without making built rows wrong.
  constexpr auto kIncidental =
      std::to_array<std::string_view>({"max_bad_messages", "start_offsets", "plugin", "schema", "schemas"});
  std::string text;
  for (const auto& [key, value] : table.options) {
    if (std::ranges::count(kIncidental, key.substr(0, key.find('.'))) == 0) {
      text += fmt::format("{}={};", key, quote_text(value.text));
    }
  }
  // A transform hides the types that it starts from.
  for (const ColumnDefinition& column :
       table.options.contains("transform") ? declared_columns(table) : std::vector<ColumnDefinition>()) {
    text += fmt::format("{} {};", quote_name(column.name), column.type);
  }
  return text;
}

}  // namespace cubit::source
