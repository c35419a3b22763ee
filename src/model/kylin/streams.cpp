#include "model/kylin/streams.hpp"

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.hpp"
#include "model/kylin/tables.hpp"
#include "model/sources.hpp"
#include "model/text/value.hpp"

namespace cubit::kylin {
namespace {

constexpr const char* kPatternParser = "org.apache.kylin.source.kafka.DateTimeParser";

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> items;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, separator);) {
    items.push_back(item);
  }
  return items;
}

SourceDefinition read_source(const Json& kafka) {
  std::vector<std::string> brokers;
  for (const Json& cluster : kafka["clusters"].items()) {
    for (const Json& broker : cluster["brokers"].items()) {
      brokers.push_back(fmt::format("{}:{}", broker["host"].text(), broker["port"].number()));
    }
  }
  if (brokers.empty()) {
    throw fault("Its Kafka configuration names no broker.");
  }
  std::string name = "kafka_" + brokers.front();
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return {{name}, {{"kafka", {join(brokers, ",")}}}};
}

void read_parser(const Json& kafka, TableDefinition& table) {
  std::map<std::string, std::string> properties = {
      {"tsColName", kafka["timestampField"].empty() ? "timestamp" : kafka["timestampField"].text()},
      {"tsParser", "DefaultTimeParser"},
      {"tsPattern", "yyyy-MM-dd HH:mm:ss"}};
  for (const std::string& item : split(kafka["parserProperties"].text(), ';')) {
    if (const std::vector<std::string> pair = split(item, '='); pair.size() == 2) {
      properties[pair[0]] = pair[1];
    }
  }
  const std::string& time_parser = properties["tsParser"];
  const bool has_pattern = time_parser == kPatternParser;
  const bool is_json = kafka["parserName"].empty() || kafka["parserName"].text() == kJsonParser;
  if (!is_json || (!has_pattern && !time_parser.ends_with("DefaultTimeParser"))) {
    throw fault(
        "Its parser, {}, is a Java class. Define the table in YAML, with a 'transform' or a 'plugin'.",
        is_json ? time_parser : kafka["parserName"].text());
  }
  table.options["timestamp"] = {properties["tsColName"]};
  table.options["timestamp_format"] = {has_pattern ? properties["tsPattern"] : "epoch_ms"};
  if (properties.contains("separator")) {
    table.options["separator"] = {properties["separator"]};
  }
}

}  // namespace

void add_streaming_table(const Json& table, const Json& kafka, const Notes& notes,
                         ProjectDefinition& project) {
  const std::string name = table_name(table);
  if (kafka.empty()) {
    throw fault("{0} is a streaming table, but there is no kafka/{0}.json to name its topic.", name);
  }
  SourceDefinition source = read_source(kafka);
  TableDefinition definition{.name = {name},
                             .options = {{"topic", {kafka["topic"].text()}}},
                             .declared = read_columns(table, notes),
                             .source = source.name};
  read_parser(kafka, definition);
  for (const Json& column : table["columns"].items()) {
    if (const std::string path = column["comment"].text(); path.find('|') != std::string::npos) {
      definition.options["paths." + column["name"].name()] = {path};
    }
  }
  notes.add(Note::Kind::kDiffers,
            "A missing field is NULL, not '', its derived times are in UTC, and a bad message becomes a dead "
            "letter.");
  if (find_source(project.sources, source.name.text) == nullptr) {
    project.sources.push_back(std::move(source));
  }
  project.tables.push_back(std::move(definition));
}

void keep_settings(const std::vector<SourceDefinition>& known, ProjectDefinition& project) {
  for (SourceDefinition& source : project.sources) {
    if (const SourceDefinition* old = find_source(known, source.name.text)) {
      source.options.insert(old->options.begin(), old->options.end());
    }
  }
}

void read_start_offsets(const Json& design, const Notes& notes, TableDefinition& table) {
  const Json offsets = design["partition_offset_start"];
  for (const std::string& partition : offsets.keys()) {
    const std::string offset = std::to_string(offsets[partition].number());
    if (const auto [kept, is_new] = table.options.emplace("start_offsets." + partition, Text{offset});
        kept->second.text != offset) {
      notes.add(Note::Kind::kDiffers,
                "It starts at offset {} of partition {}, as the other cubes of its table do.",
                kept->second.text, partition);
    }
  }
}

std::string kafka_descriptor(const TableDefinition& table, const SourceDefinition& source) {
  const auto option = [&](const char* key) {
    return table.options.contains(key) ? table.options.at(key).text : "";
  };
  nlohmann::ordered_json brokers = nlohmann::ordered_json::array();
  for (const std::string& address : split(masked(source).options.at("kafka").text, ',')) {
    const std::size_t colon = address.rfind(':');
    brokers.push_back({{"id", brokers.size() + 1},
                       {"host", trimmed(std::string_view(address).substr(0, colon))},
                       {"port", colon == std::string::npos ? 9092 : std::atoi(address.c_str() + colon + 1)}});
  }
  std::vector<std::string> properties;
  if (!option("timestamp").empty()) {
    properties.push_back("tsColName=" + option("timestamp"));
  }
  if (const std::string format = option("timestamp_format"); !format.empty() && format != "epoch_ms") {
    properties.push_back(fmt::format("tsParser={};tsPattern={}", kPatternParser, format));
  }
  if (!option("separator").empty()) {
    properties.push_back("separator=" + option("separator"));
  }
  // A name that cannot be imported keeps a client from saving over what Kylin's form cannot say.
  const bool is_plain = (option("parser").empty() || option("parser") == "json") &&
                        option("plugin").empty() && option("transform").empty();
  return nlohmann::ordered_json{{"name", with_database(table.name.text)},
                                {"topic", option("topic")},
                                {"timeout", 60'000},
                                {"parserName", is_plain ? kJsonParser : "cubit"},
                                {"parserProperties", join(properties, ";")},
                                {"timestampField", option("timestamp")},
                                {"margin", 0},
                                {"clusters", {{{"brokers", brokers}}}}}
      .dump();
}

}  // namespace cubit::kylin
