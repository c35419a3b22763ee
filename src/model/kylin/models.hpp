#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/definition.hpp"
#include "model/kylin/json.hpp"
#include "model/kylin/notes.hpp"

namespace cubit::kylin {

/// Where Kylin has only columns, a reference that starts with this is an expression.
inline constexpr std::string_view kSqlMark = "{SQL}";

/// A column of one of a model's tables.
struct ModelColumn {
  std::size_t node = 0;
  std::string name;
  bool is_sql = false;  ///< Whether `name` is an expression instead.

  friend bool operator==(const ModelColumn&, const ModelColumn&) = default;
};

/// A file in model_desc/. Whatever is wrong with it, or with a name looked up in it, is a `fault`.
class Model {
 public:
  /// Gives the table called "DB.TABLE", with all its columns as `declared`; or throws.
  using FindTable = std::function<TableDefinition(const std::string& name)>;

  struct Node {
    std::string alias;
    std::string table;
    std::vector<ColumnDefinition> columns;
    bool is_fact = true;
    std::vector<ModelColumn> primary_key;
    std::vector<ModelColumn> foreign_key;
    bool is_stream = false;
  };

  Model(const Json& model, const FindTable& find_table, const Notes& notes);

  const ModelDefinition& definition() const { return definition_; }

  /// The root fact table first.
  const std::vector<Node>& nodes() const { return nodes_; }

  /// By an alias, or by the name of a table that is used once.
  std::size_t find_node(const std::string& name) const;

  /// [[DB.]TABLE. or ALIAS.]COLUMN. A bare name is looked for in `first`, the fact tables, then the lookups.
  ModelColumn find_column(const std::string& reference, std::size_t first = 0) const;

  /// As definitions write it.
  std::string sql(const ModelColumn& column) const;

 private:
  std::string alias_sql(std::size_t node) const;
  std::string equalities(std::size_t node, const Json& join);
  const ColumnDefinition* column_of(std::size_t node, const std::string& name) const;
  JoinDefinition read_join(std::size_t node, const Json& join);
  std::optional<PartitionDefinition> read_partition(const Json& partition, const Notes& notes) const;
  std::string read_filter(std::string_view filter) const;

  ModelDefinition definition_;
  std::vector<Node> nodes_;
};

/// The description and the owner of a model or a project.
Labels labels_of(const Json& entity);

/// The "DB.TABLE" of each table that a file in model_desc/ uses.
std::vector<std::string> tables_of(const Json& model);

}  // namespace cubit::kylin
