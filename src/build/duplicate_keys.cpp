#include "build/duplicate_keys.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"

namespace cubit::build {
namespace {

std::string digest_of_branch(sql::Database& database, const BoundModel& model, const ModelSql& sql,
                             int branch, Control& control) {
  std::string totals;
  for (int node = branch; node < static_cast<int>(model.nodes.size()); ++node) {
    if (sql.branch_of(node) == branch) {
      const sql::Result total = database.query(
          fmt::format(R"(SELECT concat(count(*), ' ', sum(hash("cubit row"))) FROM ({}) AS "cubit row")",
                      sql.rows(node)),
          control);
      totals += std::get<std::string>(total.values.front().value(0)) + ';';
    }
  }
  return digest(totals);
}

}  // namespace

std::vector<storage::RepeatingJoin> find_repeating_joins(sql::Database& database, const BoundModel& model,
                                                         const ModelSql& sql, int branch, Control& control) {
  std::vector<storage::RepeatingJoin> repeating;
  for (int node = static_cast<int>(model.nodes.size()) - 1; node >= branch; --node) {
    const ModelNode& lookup = model.nodes[node];
    // A branch that becomes a look-up has its first table checked as it is indexed.
    if (sql.branch_of(node) != branch || (node == branch && !lookup.one_to_many && repeating.empty())) {
      continue;
    }
    const auto [keys, present] = sql.primary_key(node);
    const sql::Result twice = database.query(
        fmt::format("SELECT {} FROM {} WHERE {} GROUP BY ALL HAVING count(*) > 1 ORDER BY ALL LIMIT 1", keys,
                    sql.table(node, sql.rows(node)), present),
        control);
    if (twice.row_count() > 0) {
      if (!lookup.one_to_many) {
        refuse_duplicate_key(lookup, twice.values, 0);
      }
      repeating.push_back({lookup.meaning, digest_of_branch(database, model, sql, branch, control)});
    }
  }
  return repeating;
}

void refuse_duplicate_key(const ModelNode& node, std::span<const Column> keys, std::size_t row) {
  throw UserError(
      ErrorCode::kDuplicateKey,
      "Lookup table '{}' has more than one row with {}, so the join would count fact rows twice. "
      "Remove the duplicates, join on more columns, or give the join 'kind: fact' if that is meant.",
      node.table, describe_key(node, keys, row));
}

std::string describe_key(const ModelNode& node, std::span<const Column> keys, std::size_t row) {
  std::vector<std::string> parts;
  for (std::size_t part = 0; part < node.keys.size(); ++part) {
    const Value text = sql::to_text(keys[part].take(Rows::range(row, 1))).value(0);
    const std::string value = keys[part].is_null(row) ? "NULL" : std::get<std::string>(text);
    const BoundExpr& primary = node.keys[part].primary;
    parts.push_back(fmt::format("{} = {}",
                                primary.columns.size() == 1 ? primary.columns.front().name : primary.sql,
                                primary.type.is_numeric() ? value : quote_text(value)));
  }
  return join(parts, " and ");
}

}  // namespace cubit::build
