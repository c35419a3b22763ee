#include "query/scan/value_list.hpp"

#include <fmt/core.h>

#include "base/hash.hpp"
#include "cells/repeats.hpp"

namespace cubit::query {

ValueList::ValueList(std::span<const storage::Dictionary* const> dictionaries, CodeCache& cache)
    : ValueList(*dictionaries.front()) {
  std::vector<std::uint64_t> hashes(dictionaries.size());
  std::ranges::transform(dictionaries, hashes.begin(), &storage::Dictionary::content_hash);
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  if (hashes.size() > 1) {
    hash_ = hash_bytes(std::as_bytes(std::span(hashes)));
    union_ = cache.get<Union>(fmt::format("union {}", hash_), [&] { return Union(dictionaries); });
  }
}

Column ValueList::decode(Rows codes) const {
  Column values(dictionary_->type());
  if (union_) {
    values.append_views(union_->values, codes);
    values.keep_alive(union_);
  } else {
    dictionary_->decode(codes, values);
  }
  return values;
}

std::shared_ptr<const Ranking<Column>> ValueList::map(const CellExpr& expr, const sql::Expr& node,
                                                      const ScanContext& context) const {
  const std::string key =
      fmt::format("map {} {} {} {}", hash_, dictionary_->meaning(), meaning_of(node, context.match.relations),
                  leaves_identity(expr, context));
  const Leaf* leaf = expr.find_leaf(node);
  CodeCache& cache = leaf != nullptr && !leaf->conditions ? context.cache.dictionaries() : context.cache;
  return cache.get<Ranking<Column>>(key, [&] {
    LeafValues values(context, size(),
                      [&](std::size_t /*dimension*/) { return decode(Rows::range(0, size())); });
    const Column& results = values.evaluate(expr, node);
    return repeats_often(results) ? rank_repeating(results) : rank_values(results, Equality::kBits);
  });
}

}  // namespace cubit::query
