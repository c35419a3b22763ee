#pragma once

#include <memory>
#include <span>

#include "cells/ranking.hpp"
#include "query/scan/leaf_values.hpp"
#include "storage/dictionary_union.hpp"

namespace cubit::query {

/// The values of a dimension by code: one segment's dictionary, or the union of several.
class ValueList {
 public:
  explicit ValueList(const storage::Dictionary& dictionary)
      : dictionary_(&dictionary), hash_(dictionary.content_hash()) {}

  /// The dictionaries must outlive the list.
  ValueList(std::span<const storage::Dictionary* const> dictionaries, CodeCache& cache);

  std::size_t size() const { return union_ ? union_->values.size() : dictionary_->size(); }

  /// From the codes of one of its dictionaries to its own; null if they are the same.
  const std::uint32_t* recode(const storage::Dictionary& dictionary) const {
    return union_ ? union_->codes.recode(dictionary) : nullptr;
  }

  /// Its strings may be views into the segments.
  Column decode(Rows codes) const;

  /// The distinct results of `node`, a part of `expr` that reads only this dimension, and which of them each
  /// code gives. DuckDB evaluates it once for each value, and the outcome is cached.
  std::shared_ptr<const Ranking<Column>> map(const CellExpr& expr, const sql::Expr& node,
                                             const ScanContext& context) const;

 private:
  struct Union {
    explicit Union(std::span<const storage::Dictionary* const> dictionaries)
        : values(dictionaries.front()->type()), codes(dictionaries, [&](const Column& batch) {
            values.append(batch, Rows::range(0, batch.size()));
          }) {}

    std::size_t bytes() const { return values.bytes() + codes.bytes(); }

    Column values;
    storage::DictionaryUnion codes;
  };

  const storage::Dictionary* dictionary_;
  std::shared_ptr<const Union> union_;
  std::uint64_t hash_;
};

}  // namespace cubit::query
