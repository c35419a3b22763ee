#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "build/encode/key_index.hpp"
#include "model/bound.hpp"
#include "storage/segment.hpp"

namespace cubit::query {

/// A lookup's derived columns, indexed by its key. Any thread may call any method.
class LookupCopy {
 public:
  /// `segment` is of the table's copy_cube. `identity` differs for copies that may differ.
  /// Throws UserError(kDuplicateKey) if a key occurs twice.
  LookupCopy(std::shared_ptr<const Segment> segment, const ModelNode& node, std::string identity);

  const std::string& identity() const { return identity_; }

  /// The value of a derived column for each of `keys`; NULL for one that the lookup lacks.
  Column find(std::span<const Column* const> keys, const BoundExpr& column) const;

 private:
  /// The code of a dimension in each row.
  const Buffer<std::uint32_t>& codes(std::size_t dimension) const;

  std::shared_ptr<const Segment> segment_;
  std::string identity_;
  std::vector<Lazy<Buffer<std::uint32_t>>> codes_;
  build::KeyIndex keys_;
};

/// Gives the current copy of a lookup. It lives at least as long as the query.
using LookupCopies = std::function<const LookupCopy&(const DerivedTable& table)>;

}  // namespace cubit::query
