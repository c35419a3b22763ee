#pragma once

#include <map>
#include <span>

#include "query/scan/accumulate.hpp"

namespace cubit::query {

using RowList = Buffer<std::uint32_t>;

RowList numbers_below(std::size_t end);

/// `list[positions[i]]` for each position.
RowList pick(const RowList& list, const RowList& positions);

/// The rows that a second pass works on: the groups of a scan, here called cells, each as often as the
/// relations outside the model join it. Expressions are evaluated for any list of these rows.
class CellRows {
 public:
  /// The arguments must outlive it.
  CellRows(const ScanContext& context, const Grouping& grouping, std::span<const KeyDomain> domains,
           const Groups& cells)
      : context_(context), grouping_(grouping), domains_(domains), cells_(cells) {}

  const ScanContext& context() const { return context_; }
  const States& states(std::size_t index) const { return *cells_.states[index]; }

  /// Joins the outside relations, applies the filters that the scan could not, and gives the rows that pass.
  /// Until it is called, rows are cells.
  RowList join_and_filter(Control& control);

  RowList cells_of(Rows rows) const;

  /// Its strings may be views into the segments.
  Column evaluate(const CellExpr& expr, Rows rows) const;

  /// The positions in `rows` at which `test` is true, or else is not.
  RowList positions_where(const CellExpr& test, const RowList& rows, bool is_true = true) const;

  /// Numbers that are equal where the values of `expr` are.
  RowList value_ids(const CellExpr& expr, const RowList& rows) const;

 private:
  void join(Control& control);
  RowList key_ids(std::size_t key, Rows rows) const;
  LeafValues leaf_values(Rows rows) const;

  const ScanContext& context_;
  const Grouping& grouping_;
  std::span<const KeyDomain> domains_;
  const Groups& cells_;

  /// After a join: the cell of each row, and the value of each expression that reads an outside relation.
  std::optional<RowList> joined_cells_;
  std::map<const sql::Expr*, Column> joined_values_;
};

}  // namespace cubit::query
