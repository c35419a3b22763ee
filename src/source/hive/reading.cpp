#include "source/hive/reading.hpp"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <filesystem>

#include <cstdlib>
#include "base/parse.hpp"
#include "base/remote/s3.hpp"
#include "base/text.hpp"

namespace cubit::source::hive {
namespace {

[[noreturn]] void refuse_table(
    const Table& table, std::string_view why,
    std::string_view remedy = "Copy it into a Parquet table, with Hive or Spark.") {
  throw UserError(ErrorCode::kUnsupported, "cubit cannot read the Hive table {}.{}, as {}. {}",
                  table.database, table.name, why, remedy);
}

/// The table's properties win over its SerDe's, as in Hive.
std::string property(const Table& table, const Storage& storage, const std::string& key,
                     const std::string& otherwise = {}) {
  for (const Properties* properties : {&table.properties, &storage.serde_properties}) {
    if (const auto found = properties->find(key); found != properties->end()) {
      return found->second;
    }
  }
  return otherwise;
}

/// Hive takes a delimiter that reads as a number for that byte.
std::string delimiter_byte(const std::string& text) {
  const std::optional byte = parse_number<signed char>(text);
  return byte ? std::string(1, *byte) : text.substr(0, 1);
}

Properties text_options(const Table& table, const Storage& storage) {
  const auto get = [&](const char* key, const std::string& otherwise = {}) {
    return property(table, storage, key, otherwise);
  };
  if (get("skip.footer.line.count", "0") != "0") {
    refuse_table(table, "its files have footers");
  }
  Properties options = {{"format", "csv"},
                        {"header", "false"},
                        {"skip", get("skip.header.line.count", "0")},
                        {"encoding", get("serialization.encoding", "utf-8")},
                        {"keep_empty_rows", "true"},
                        {"keep_empty_texts", "true"},
                        {"decimal_separator", "."}};
  if (storage.serde.ends_with(".OpenCSVSerde")) {
    // Unless told otherwise, it writes a quote within a field twice, as other writers do.
    const std::string quote = get("quoteChar", "\"");
    options.insert(
        {{"delimiter", get("separatorChar", ",")}, {"quote", quote}, {"escape", get("escapeChar", quote)}});
    return options;
  }
  if (!storage.serde.ends_with(".LazySimpleSerDe")) {
    refuse_table(table, fmt::format("it has the SerDe {}", storage.serde));
  }
  if (!get("escape.delim").empty()) {
    refuse_table(table, "its text is ESCAPED BY a character");
  }
  options.insert({{"delimiter", delimiter_byte(get("field.delim", get("serialization.format", "1")))},
                  {"quote", ""},
                  {"null_string", get("serialization.null.format", "\\N")}});
  return options;
}

/// Takes the type that `rest` starts with.
std::string take_type(std::string_view& rest, int depth) {
  constexpr int kMaxDepth = 32;
  const auto take_until = [&](const char* ends) {
    const std::string_view taken = rest.substr(0, rest.find_first_of(ends));
    rest.remove_prefix(taken.size());
    return std::string(taken);
  };
  const auto skip = [&](char mark) { return rest.starts_with(mark) && (rest.remove_prefix(1), true); };
  std::string name = lower_case(take_until("<>,("));
  std::string size;
  if (rest.starts_with('(')) {
    size = take_until(")") + ')';
    skip(')');
  }
  std::vector<std::string> parts;
  for (bool more = depth < kMaxDepth && skip('<'); more; more = skip(',') || (skip('>'), false)) {
    const std::string field = name == "struct" ? quote_name(take_until(":")) + ' ' : "";
    skip(':');
    parts.push_back(field + take_type(rest, depth + 1));
  }
  if (!parts.empty()) {
    return name == "array" ? parts.front() + "[]" : name + '(' + join(parts, ", ") + ')';
  }
  static const Properties kRenamed = {{"string", "VARCHAR"},
                                      {"char", "VARCHAR"},
                                      {"varchar", "VARCHAR"},
                                      {"void", "VARCHAR"},
                                      {"binary", "BLOB"},
                                      {"timestamp_ntz", "TIMESTAMP"},
                                      {"timestamp with local time zone", "TIMESTAMPTZ"}};
  return kRenamed.contains(name) ? kRenamed.at(name)
                                 : name + (name == "decimal" && size.empty() ? "(10,0)" : size);
}

}  // namespace

void refuse_special_tables(const Table& table) {
  const auto has = [&](const char* key) { return lower_case(property(table, table.storage, key)); };
  const std::string provider = has("spark.sql.sources.provider");
  if (has("transactional") == "true") {
    refuse_table(table, "it is transactional (ACID), and so its files also hold deleted rows");
  }
  if (has("table_type") == "iceberg" || !has("storage_handler").empty()) {
    refuse_table(table, "it is an Iceberg table or has another storage handler");
  }
  if (provider.empty() || provider == "hive") {
    return;
  }
  if (provider != "parquet" && provider != "orc") {
    refuse_table(table, fmt::format("Spark keeps it in its own '{}' format", provider));
  }
  if (!table.partition_columns.empty() && has("spark.sql.partitionProvider") != "catalog") {
    refuse_table(table, "the metastore does not know its partitions",
                 "Run MSCK REPAIR TABLE on it in Spark.");
  }
}

Properties reader_options(const Table& table, const Storage& storage) {
  if (table.kind.ends_with("VIEW")) {
    refuse_table(table, "it is a view", "Load its tables, and define the view under 'views'.");
  }
  refuse_special_tables(table);
  const std::string format = storage.input_format.substr(storage.input_format.rfind('.') + 1);
  if (format == "MapredParquetInputFormat") {
    const bool has_blobs = std::ranges::count(table.columns, "binary", &ColumnDefinition::type) > 0;
    return {{"format", "parquet"}, {"binary_as_string", has_blobs ? "false" : "true"}};
  }
  if (format != "TextInputFormat") {
    refuse_table(table, format.starts_with("Orc") ? "it is stored as ORC" : "it is stored with " + format);
  }
  return text_options(table, storage);
}

std::string sql_type(std::string_view hive_type, bool in_text) {
  return in_text && hive_type.find('<') != std::string_view::npos ? "VARCHAR" : take_type(hive_type, 0);
}

std::string local_path(const Table& table, const std::string& location, const std::string& mounts) {
  std::vector<std::string> pairs;
  boost::split(pairs, mounts, boost::is_any_of(", "), boost::token_compress_on);
  pairs.insert(pairs.end(), {"file:///=/", "file:/=/", "/=/"});
  if (std::getenv("AWS_ACCESS_KEY_ID") != nullptr) {
    pairs.insert(pairs.end(), {"s3://=s3://", "s3a://=s3://", "s3n://=s3://"});
  }
  for (const std::string& pair : pairs) {
    const std::size_t sign = std::min(pair.find("=/"), pair.find("=s3://"));
    const std::string prefix = pair.substr(0, sign);
    if (sign == std::string::npos ||
        !(location + '/').starts_with(prefix.ends_with('/') ? prefix : prefix + '/')) {
      continue;
    }
    const std::string path =
        pair.substr(sign + 1) + '/' + location.substr(std::min(prefix.size(), location.size()));
    const std::string normal = std::filesystem::path(path).lexically_normal();
    return s3::is_url(path) ? "s3://" + normal.substr(normal.find('/') + 1) : normal;
  }
  refuse_table(table, fmt::format("its files are at {}, and not on a disk of this machine", location),
               "If that storage is mounted here, give the source 'mounts: PREFIX=/FOLDER'. For S3, set "
               "AWS_ACCESS_KEY_ID.");
}

}  // namespace cubit::source::hive
