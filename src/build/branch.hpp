#pragma once

#include <string>
#include <vector>

#include "build/encode/key_index.hpp"
#include "build/encode/subset_ranker.hpp"
#include "build/lookups.hpp"
#include "build/model_sql.hpp"
#include "build/shape.hpp"

namespace cubit::build {

/// Something that a cube reads from a lookup: a dimension, a matched flag, a measure's input, or a plain
/// column that an expression over several tables uses.
struct LookupColumn {
  std::string meaning;
  bool keeps_history = false;  ///< Whether it comes through a join with `history: as_built`.
  ValueIndex values;

  /// The number in `values` for each row of the branch, and last for a key that matches none.
  Buffer<std::uint32_t> ids;
  SubsetRanker ranker;  ///< Of `values`.
};

/// A lookup that is joined to the fact table, with the snowflake behind it folded in.
struct Branch {
  /// The row of a key that matches none.
  std::uint32_t no_match() const { return keys.size(); }

  const LookupColumn* find(std::string_view meaning) const;

  const ModelNode* node;
  KeyIndex keys;                      ///< A key's number is its row.
  std::vector<LookupColumn> columns;  ///< The first is the matched flag of `node`.
  std::vector<SubsetRanker> key_rankers = std::vector<SubsetRanker>(keys.parts().size());
};

struct Lookups::Impl {
  const BoundCube& cube;
  Shape shape;
  ModelSql sql;
  std::vector<Branch> branches;

  /// The branches of these are not among those above.
  std::vector<storage::RepeatingJoin> repeating_joins;
};

/// Reads the branch that starts at `node`, with the columns that `lookups.cube` uses.
Branch read_branch(sql::Database& database, const Lookups::Impl& lookups, int node, Control& control);

std::vector<Type> key_types(const ModelNode& node);

/// Indexes the keys in the first of `columns` by row. Throws UserError(kDuplicateKey) if one occurs twice.
KeyIndex index_keys(const ModelNode& node, std::span<const Column> columns);

}  // namespace cubit::build
