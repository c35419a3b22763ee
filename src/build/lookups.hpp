#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/control.hpp"
#include "model/bound.hpp"
#include "sql/database.hpp"
#include "storage/segment.hpp"

namespace cubit::build {

/// A cube's lookup tables as they are now, in memory. One copy serves any number of builds and checks.
class Lookups {
 public:
  /// `rows[node]` is a SELECT of the raw rows of that node's table; `rows[0]`, the fact's, is not used.
  /// Throws UserError(kDuplicateKey), naming the key, if a lookup has one twice. `cube` must outlive this.
  Lookups(sql::Database& database, const BoundCube& cube, std::span<const std::string> rows,
          Control& control);
  ~Lookups();

  /// About how much memory they hold.
  std::size_t bytes() const;

  /// How the lookup rows that `segment` was built from differ from these, in a column that the cube uses;
  /// nothing if they do not. A key that matched no row and now does is a difference.
  /// Joins with `history: as_built` are not compared.
  std::optional<std::string> change_since(const Segment& segment) const;

  struct Impl;
  const Impl& impl() const { return *impl_; }

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::build
