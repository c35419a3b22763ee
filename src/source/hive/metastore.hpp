#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "source/browser.hpp"
#include "source/hive/thrift.hpp"

namespace cubit::source::hive {

using Properties = std::map<std::string, std::string>;

/// Where and how the files of a table or of a partition are kept.
struct Storage {
  std::string location;
  std::string input_format;
  std::string serde;
  Properties serde_properties;
};

/// Its columns have Hive's types.
struct Table {
  std::string database;
  std::string name;
  std::string kind;  ///< "EXTERNAL_TABLE", "VIRTUAL_VIEW", ...
  std::vector<ColumnDefinition> columns;
  std::vector<ColumnDefinition> partition_columns;
  Storage storage;
  Properties properties;
  std::string view_text;
};

struct Partition {
  std::vector<std::string> values;
  Storage storage;
  Properties properties;
};

/// Whether the source is a Hive Metastore, and not a warehouse folder.
bool is_metastore(const SourceDefinition& source);

/// A connection to the first of the source's metastore servers that takes one.
class Metastore final : public Browser {
 public:
  explicit Metastore(const SourceDefinition& source);

  std::string product(Control& control) override;
  std::vector<std::string> schemas(Control& control) override;
  std::vector<ListedTable> tables(const std::string& schema, Control& control) override;

  Table table(const std::string& database, const std::string& name);

  /// A table without partition columns has one, without values.
  std::vector<Partition> partitions(const Table& table);
  Partition partition(const Table& table, const std::vector<std::string>& values);

 private:
  std::optional<ThriftValue> try_call(const std::string& method,
                                      const std::vector<ThriftArgument>& arguments);
  ThriftValue call(const std::string& method, const std::vector<ThriftArgument>& arguments);

  std::string source_;
  std::unique_ptr<ThriftClient> client_;
  bool has_answered_ = false;
};

}  // namespace cubit::source::hive
