#include "model/yaml/sources.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/mistake.hpp"
#include "model/sources.hpp"
#include "model/yaml/keys.hpp"

namespace cubit {
namespace {

using Names = std::vector<std::string>;

struct Keys {
  Names of_source;
  Names of_table;
};

Keys keys_of(SourceKind kind) {
  switch (kind) {
    case SourceKind::kDatabase:
      return {{"url", "user", "password", "dialect", "connections", "timeout"}, {"name", "split_by"}};
    case SourceKind::kKafka:
      return {{"kafka", "timeout"},
              {"topic", "parser", "transform", "timestamp", "timestamp_format", "formats", "paths",
               "separator", "delimiter", "quote", "null_string", "fields", "schema", "schemas", "plugin",
               "config", "start_offsets", "max_bad_messages"}};
    default:
      return {{"hive", "mounts", "timeout"}, {"name", "encoding", "delimiter", "null_string"}};
  }
}

}  // namespace

void check_keys(const SourceDefinition& source) {
  const SourceKind kind = kind_of(source);
  for (const auto& [key, value] : source.options) {
    // Those with dots are librdkafka's, which checks them itself.
    if (kind != SourceKind::kKafka || key.find('.') == std::string::npos) {
      check_key(key, value, keys_of(kind).of_source, fmt::format("a {} source", name_of(kind)));
    }
  }
}

void check_keys(const TableDefinition& table, const SourceDefinition& source) {
  const SourceKind kind = kind_of(source);
  Names keys = keys_of(kind).of_table;
  keys.insert(keys.begin(), {"source", "columns"});
  for (const auto& [key, value] : table.options) {
    check_key(key.substr(0, key.find('.')), value, keys, fmt::format("a {} table", name_of(kind)));
  }
}

}  // namespace cubit
