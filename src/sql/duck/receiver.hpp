#pragma once

#include <functional>
#include <memory>

#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// Where some rows stand in their result, which is made of numbered parts. One thread makes each part.
struct Place {
  std::uint64_t part = 0;
  std::uint64_t first_unfinished = 0;  ///< The parts before this one are complete.
};

/// Takes the rows of a plan on one of DuckDB's threads, as they come from its last operator.
class Receiver {
 public:
  virtual ~Receiver() = default;

  /// Asked before each `take`. True frees the thread for other work, until the receiver resumes `task`.
  virtual bool must_wait(Place /*place*/, const duckdb::InterruptState& /*task*/) { return false; }

  /// `chunk` is not empty.
  virtual void take(duckdb::ClientContext& context, duckdb::DataChunk& chunk, Place place) = 0;

  /// Called after the last rows, unless the plan failed.
  virtual void finish(Place place) = 0;
};

using MakeReceiver = std::function<std::unique_ptr<Receiver>()>;

enum class RowOrder : std::uint8_t {
  kAny,   ///< All rows are of part 0.
  kKept,  ///< If the rows have an order, their places tell it.
};

/// A plan that gives `rows` to receivers, and has no rows itself. Any thread may call `make`.
PlanPtr send_rows(PlanPtr rows, RowOrder order, MakeReceiver make);

}  // namespace cubit::sql
