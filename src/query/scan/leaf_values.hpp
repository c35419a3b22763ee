#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "measure/bounds.hpp"
#include "query/code_cache.hpp"
#include "query/lookup_copy.hpp"
#include "query/matched.hpp"

namespace cubit::query {

/// What a scan works with. Everything must outlive it.
struct ScanContext {
  const Match& match;
  sql::Evaluator& evaluator;
  CodeCache& cache;
  LookupCopies copies;

  /// Of the input of one of Match::states, in the segments that are read.
  std::function<Bounds(std::size_t state)> bounds_of;
};

/// Gives expressions the values of their leaves for some cells, or for each value of one dimension.
class LeafValues {
 public:
  /// `decode` gives the `rows` values of a dimension. It is asked once for each.
  LeafValues(const ScanContext& context, std::size_t rows, std::function<Column(std::size_t)> decode)
      : context_(context), rows_(rows), decode_(std::move(decode)) {}

  /// Appends an input for each leaf of `expr` that has none yet. They live as long as this.
  void add_inputs(const CellExpr& expr, std::vector<sql::Input>& inputs);

  /// `node` is a part of `expr` that reads no outside relation. The result may refer to this.
  const Column& evaluate(const CellExpr& expr, const sql::Expr& node);

 private:
  const Column& dimension(std::size_t index);
  const Column& value_of(const Leaf& leaf);

  const ScanContext& context_;
  std::size_t rows_;
  std::function<Column(std::size_t)> decode_;
  std::map<std::size_t, Column> dimensions_;
  std::deque<Column> computed_;
};

/// What the values of an expression depend on, beside its own meaning and its dimensions' values.
std::string leaves_identity(const CellExpr& expr, const ScanContext& context);

}  // namespace cubit::query
