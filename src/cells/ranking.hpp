#pragma once

#include <cstdint>

#include "base/column.hpp"
#include "cells/keys.hpp"

/// Ranking finds the distinct items of a list, in order, and the place of each item among them.
/// It is how cells are grouped, and how dictionaries are made and united.
namespace cubit {

template <class List>
struct Ranking {
  std::size_t bytes() const { return distinct.bytes() + ranks.bytes(); }

  List distinct;
  Buffer<std::uint32_t> ranks;
};

/// Throws UserError(kLimitExceeded) unless that many codes fit 32 bits.
void check_code_count(std::size_t count);

Ranking<Keys> rank_keys(const Keys& keys);

/// Which floating-point values count as one.
enum class Equality {
  kBits,  ///< For dictionaries, since an expression can tell -0.0 from 0.0.
  kSql,   ///< For GROUP BY, where the zeros are one value and so are all NaNs.
};

/// In SQL's order, with NULL last. The distinct values hold their own strings.
Ranking<Column> rank_values(const Column& values, Equality equality);

/// Ranks the combinations of `ids`, lists of `count` each, and gives a position of each in `samples`.
Buffer<std::uint32_t> rank_together(std::span<const Buffer<std::uint32_t>> ids, std::size_t count,
                                    Buffer<std::uint32_t>& samples);

/// A counting sort: lists the positions of `buckets` by bucket, and sets `bounds` to where in that list each
/// of the `bucket_count` buckets starts and the last one ends.
Buffer<std::uint32_t> order_by_bucket(std::span<const std::uint32_t> buckets, std::size_t bucket_count,
                                      std::vector<std::uint32_t>& bounds);

}  // namespace cubit
