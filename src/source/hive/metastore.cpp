#include "source/hive/metastore.hpp"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <span>

#include "base/parse.hpp"
#include "base/units.hpp"
#include "model/mistake.hpp"
#include "model/sources.hpp"

/// The numbers in brackets are the ids of the fields in Hive's hive_metastore.thrift.
namespace cubit::source::hive {
namespace {

constexpr std::string_view kThriftScheme = "thrift://";
constexpr std::uint16_t kUsualPort = 9083;
constexpr Duration kUsualTimeout = 20'000;
constexpr std::size_t kPartitionsInACall = 500;

std::vector<std::string> texts_of(const ThriftValue& list) {
  std::vector<std::string> texts;
  std::ranges::transform(list.items, std::back_inserter(texts), &ThriftValue::text);
  return texts;
}

std::vector<ColumnDefinition> columns_of(const ThriftValue& list) {
  std::vector<ColumnDefinition> columns;
  for (const ThriftValue& field : list.items) {
    columns.push_back({field[1].text, field[2].text});
  }
  return columns;
}

Storage storage_of(const ThriftValue& descriptor) {
  return {descriptor[2].text, descriptor[3].text, descriptor[7][2].text, descriptor[7][3].entries};
}

Partition partition_of(const ThriftValue& partition) {
  return {texts_of(partition[1]), storage_of(partition[6]), partition[7].entries};
}

std::pair<std::string, int> host_and_port(std::string_view address, const Text& place) {
  const bool has_scheme = address.starts_with(kThriftScheme);
  address.remove_prefix(has_scheme ? kThriftScheme.size() : 0);
  address.remove_suffix(address.ends_with('/') ? 1 : 0);
  const std::size_t colon = std::min(address.rfind(':'), address.size());
  const std::optional<std::uint16_t> port =
      colon == address.size() ? kUsualPort : parse_number<std::uint16_t>(address.substr(colon + 1));
  if (!has_scheme || colon == 0 || !port) {
    throw mistake(place,
                  "Write the address of a metastore as thrift://HOST:PORT, with commas between several.");
  }
  return {std::string(address.substr(0, colon)), *port};
}

}  // namespace

bool is_metastore(const SourceDefinition& source) {
  return SourceSettings(source).all().at("hive").find("://") != std::string::npos;
}

Metastore::Metastore(const SourceDefinition& source) : source_(source.name.text) {
  const SourceSettings settings(source);
  const auto given = source.options.find("timeout");
  const Duration timeout =
      given == source.options.end() ? kUsualTimeout : parse_at(given->second, parse_duration);
  std::vector<std::string> addresses;
  boost::split(addresses, settings.all().at("hive"), boost::is_any_of(", "), boost::token_compress_on);
  std::string cause;
  for (const std::string& address : addresses) {
    const auto [host, port] = host_and_port(address, source.options.at("hive"));
    try {
      client_ = std::make_unique<ThriftClient>(host, port, std::chrono::milliseconds(timeout));
      return;
    } catch (const UserError& error) {
      cause = error.what();
    }
  }
  throw UserError(ErrorCode::kBadSource,
                  "Cannot reach the Hive metastore of source '{}' ({}). Start it, or correct 'hive'.",
                  source_, cause);
}

std::optional<ThriftValue> Metastore::try_call(const std::string& method,
                                               const std::vector<ThriftArgument>& arguments) try {
  std::optional<ThriftValue> result = client_->call(method, arguments);
  has_answered_ = true;
  return result;
} catch (const UserError& error) {
  const std::string_view cause = error.what();
  const bool hung_up = cause.starts_with("No more data") || cause.starts_with("Bad version") ||
                       cause.starts_with("No version") || cause.starts_with("THRIFT_");
  throw UserError(
      ErrorCode::kBadSource, "The Hive metastore of source '{}' failed: {}{}", source_, cause,
      hung_up && !has_answered_
          ? " If it needs Kerberos or TLS, cubit cannot use it: name its warehouse folder instead."
          : "");
}

ThriftValue Metastore::call(const std::string& method, const std::vector<ThriftArgument>& arguments) {
  std::optional<ThriftValue> result = try_call(method, arguments);
  if (!result) {
    throw UserError(ErrorCode::kBadSource,
                    "Source '{}' does not know the call {}. Name the metastore, of Hive 2 or later, and not "
                    "HiveServer2.",
                    source_, method);
  }
  return std::move(*result);
}

std::string Metastore::product(Control& control) {
  return fmt::format("Hive Metastore with {} databases", schemas(control).size());
}

std::vector<std::string> Metastore::schemas(Control& /*control*/) {
  std::vector<std::string> names = texts_of(call("get_all_databases", {}));
  std::ranges::sort(names);
  return names;
}

std::vector<ListedTable> Metastore::tables(const std::string& schema, Control& /*control*/) {
  std::vector<ListedTable> listed;
  for (const ThriftValue& table :
       call("get_table_meta", {schema, std::string("*"), std::vector<std::string>()}).items) {
    if (table[1].text == schema) {  // It took the name for a pattern.
      listed.push_back({table[2].text, table[3].text.ends_with("VIEW")});
    }
  }
  std::ranges::sort(listed, {}, &ListedTable::name);
  return listed;
}

Table Metastore::table(const std::string& database, const std::string& name) {
  // Hive 2.3 brought the first call, and Hive 4 dropped the second.
  const std::optional<ThriftValue> reply = try_call("get_table_req", {ThriftRequest{{database, name}}});
  const ThriftValue table = reply ? (*reply)[1] : call("get_table", {database, name});
  return {table[2].text,        table[1].text,
          table[12].text,       columns_of(table[7][1]),
          columns_of(table[8]), storage_of(table[7]),
          table[9].entries,     table[11].text.empty() ? table[10].text : table[11].text};
}

Partition Metastore::partition(const Table& table, const std::vector<std::string>& values) {
  return values.empty() ? Partition{{}, table.storage, table.properties}
                        : partition_of(call("get_partition", {table.database, table.name, values}));
}

std::vector<Partition> Metastore::partitions(const Table& table) {
  if (table.partition_columns.empty()) {
    return {partition(table, {})};
  }
  const std::vector<std::string> names =
      texts_of(call("get_partition_names", {table.database, table.name, std::int16_t{-1}}));
  std::vector<Partition> found;
  for (std::size_t first = 0; first < names.size(); first += kPartitionsInACall) {
    const auto batch = std::span(names).subspan(first, std::min(kPartitionsInACall, names.size() - first));
    const std::vector<std::string> wanted(batch.begin(), batch.end());
    for (const ThriftValue& partition :
         call("get_partitions_by_names", {table.database, table.name, wanted}).items) {
      found.push_back(partition_of(partition));
    }
  }
  return found;
}

}  // namespace cubit::source::hive
