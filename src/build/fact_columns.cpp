#include "build/fact_columns.hpp"

#include "base/text.hpp"

namespace cubit::build {

FactColumns::FactColumns(const Lookups::Impl& given) : lookups(given) {
  for (const Branch& branch : lookups.branches) {
    std::vector<std::size_t>& columns = key_columns.emplace_back();
    for (const JoinKey& key : branch.node->keys) {
      columns.push_back(select(key.foreign, ModelSql::key(key.foreign)));
    }
  }
  key_column_count_ = selected_.size();
  for (const Dimension& dimension : lookups.cube.dimensions) {
    dimensions.push_back(source_of(dimension.expr));
  }
  for (int node = 1; dimensions.size() < lookups.shape.dimensions.size(); ++node) {
    dimensions.push_back(source_of({.sql = lookups.sql.matched(node),
                                    .meaning = lookups.shape.dimensions[dimensions.size()],
                                    .columns = {{node}}}));
  }
  for (const BoundExpr* argument : lookups.shape.arguments) {
    arguments.push_back(source_of(*argument));
  }
  for (const BoundExpr& conjunct : lookups.cube.model.filter) {
    filter_ += fmt::format("{}({})", filter_.empty() ? "" : " AND ", conjunct.sql);
    for (const BoundColumn& column : conjunct.columns) {
      joined_nodes_.insert(column.node);
      filter_reads_lookups_ |= column.node > 0;
    }
  }
}

std::size_t FactColumns::select(const BoundExpr& expr, std::string sql) {
  for (const BoundColumn& column : expr.columns) {
    joined_nodes_.insert(column.node);
  }
  const std::size_t column = std::ranges::find(selected_, sql) - selected_.begin();
  if (column == selected_.size()) {
    selected_.push_back(std::move(sql));
  }
  return column;
}

FactColumns::Source FactColumns::source_of(const BoundExpr& expr) {
  const std::optional<LookupOrigin> origin = find_in_lookups(lookups, expr.meaning);
  Source source{origin, origin ? 0 : select(expr, expr.sql)};
  for (std::size_t branch = 0; !origin && branch < key_columns.size(); ++branch) {
    constexpr std::size_t kMostKeys = 1 << 22;  // Each thread keeps a code for each.
    const KeyIndex& keys = lookups.branches[branch].keys;
    if (key_columns[branch] == std::vector{source.column} && keys.size() <= kMostKeys &&
        keys.parts().front().values().type() == expr.type) {
      source.key_of = branch;
    }
  }
  return source;
}

std::string FactColumns::select_first(std::size_t count, const Facts& facts) const {
  constexpr const char* kKey = "\"cubit segment key\"";
  std::vector<std::string> columns(selected_.data(), selected_.data() + count);
  std::string rows = facts.select;
  if (facts.bounds.size() > 1) {
    columns.emplace_back(kKey);
    rows = fmt::format("SELECT *, {} AS {} FROM ({})", facts.key, kKey, rows);
  }
  return fmt::format("SELECT {} FROM {}{}", columns.empty() ? "true" : join(columns, ", "),
                     lookups.sql.table(0, rows), lookups.sql.left_joins(0, joined_nodes_));
}

std::string FactColumns::select_kept(const Facts& facts) const {
  return select_first(selected_.size(), facts) + (has_filter() ? " WHERE " + filter_ : "");
}

std::string FactColumns::select_dropped(const Facts& facts) const {
  return fmt::format("{} WHERE ({}) IS NOT TRUE",
                     select_first(filter_depends_on_keys() ? key_column_count_ : 0, facts), filter_);
}

}  // namespace cubit::build
