#include "build/branch.hpp"

#include "base/text.hpp"
#include "build/duplicate_keys.hpp"

namespace cubit::build {
namespace {

struct Selected {
  std::string meaning;
  std::string sql;
  bool keeps_history;
  bool typed =
      true;  ///< Whether the meaning includes the type, which for a plain column is known only once read.
};

/// Lists what a cube reads from one branch.
class Selection {
 public:
  Selection(const Lookups::Impl& lookups, int branch)
      : model_(lookups.cube.model), sql_(lookups.sql), branch_(branch) {
    for (int node = branch; node < static_cast<int>(model_.nodes.size()); ++node) {
      if (sql_.branch_of(node) == branch) {
        nodes.insert(node);
        add({matched_meaning(model_.nodes[node].meaning), sql_.matched(node), keeps_history(node)});
      }
    }
    for (const Dimension& dimension : lookups.cube.dimensions) {
      add_expression(dimension.expr);
    }
    for (const BoundExpr* input : lookups.shape.arguments) {
      add_expression(*input);
    }
    for (const BoundExpr& conjunct : model_.filter) {
      add_columns(conjunct);
    }
  }

  std::set<int> nodes;
  std::vector<Selected> selected;

 private:
  bool keeps_history(int node) const {
    return node > 0 && (model_.nodes[node].as_built || keeps_history(model_.nodes[node].parent));
  }

  void add(Selected column) {
    if (std::ranges::find(selected, column.meaning, &Selected::meaning) == selected.end()) {
      selected.push_back(std::move(column));
    }
  }

  void add_columns(const BoundExpr& expr) {
    for (const BoundColumn& column : expr.columns) {
      if (sql_.branch_of(column.node) == branch_) {
        add({fmt::format("column {} {}", model_.nodes[column.node].meaning, lower_case(column.name)),
             sql_.column(column), keeps_history(column.node), false});
      }
    }
  }

  void add_expression(const BoundExpr& expr) {
    if (sql_.branch_of(expr) != branch_) {
      add_columns(expr);
      return;
    }
    const auto frozen = [&](const BoundColumn& column) { return keeps_history(column.node); };
    const bool any_frozen = std::ranges::any_of(expr.columns, frozen);
    add({expr.meaning, expr.sql, any_frozen});
    if (any_frozen && !std::ranges::all_of(expr.columns, frozen)) {
      add_columns(expr);
    }
  }

  const BoundModel& model_;
  const ModelSql& sql_;
  int branch_;
};

}  // namespace

const LookupColumn* Branch::find(std::string_view meaning) const {
  const auto found = std::ranges::find(columns, meaning, &LookupColumn::meaning);
  return found == columns.end() ? nullptr : &*found;
}

std::vector<Type> key_types(const ModelNode& node) {
  std::vector<Type> types;
  for (const JoinKey& key : node.keys) {
    types.push_back(key.primary.type);
  }
  return types;
}

KeyIndex index_keys(const ModelNode& node, std::span<const Column> columns) {
  KeyIndex keys(key_types(node));
  const Buffer<std::uint32_t> ids = keys.insert(columns);
  for (std::size_t row = 0; row < ids.size(); ++row) {
    if (ids[row] != row) {
      refuse_duplicate_key(node, columns, row);
    }
  }
  keys.seal();
  return keys;
}

Branch read_branch(sql::Database& database, const Lookups::Impl& lookups, int node, Control& control) {
  const ModelNode& lookup = lookups.cube.model.nodes[node];
  const ModelSql& sql = lookups.sql;
  const Selection selection(lookups, node);
  std::vector<std::string> expressions;
  for (const Selected& column : selection.selected) {
    expressions.push_back(column.sql);
  }
  const std::string columns = join(expressions, ", ");
  const std::string joins = sql.left_joins(node, selection.nodes);
  const auto [keys, present] = sql.primary_key(node);
  const sql::Result rows = database.query(fmt::format("SELECT {}, {} FROM {}{} WHERE {}", keys, columns,
                                                      sql.table(node, sql.rows(node)), joins, present),
                                          control);
  // An expression such as coalesce(city, 'unknown') has a value for unmatched rows too.
  const sql::Result unmatched =
      database.query(fmt::format("SELECT {} FROM (SELECT 1) LEFT JOIN {} ON false{}", columns,
                                 sql.table(node, fmt::format("FROM ({}) LIMIT 0", sql.rows(node))), joins),
                     control);

  Branch branch{&lookup, index_keys(lookup, rows.values)};
  for (std::size_t i = 0; i < selection.selected.size(); ++i) {
    const Column& values = rows.values[lookup.keys.size() + i];
    const Selected& selected = selection.selected[i];
    LookupColumn column{selected.typed ? selected.meaning : selected.meaning + ' ' + values.type().name(),
                        selected.keeps_history, ValueIndex(values.type()),
                        Buffer<std::uint32_t>(values.size() + 1)};
    column.values.insert(values, Rows::range(0, values.size()), column.ids.data());
    column.values.insert(unmatched.values[i], Rows::range(0, 1), &column.ids[values.size()]);
    branch.columns.push_back(std::move(column));
  }
  return branch;
}

}  // namespace cubit::build
