#pragma once

#include <vector>

#include "engine/serving/signature.hpp"
#include "query/result_store.hpp"
#include "sql/result.hpp"

namespace cubit::engine {

/// A statement's whole answer, as the result cache has it.
struct KeptAnswer {
  query::ResultStore::Bytes to_bytes() const;
  static KeptAnswer from_bytes(const ByteWriter& bytes);

  /// Hands over the rows, which it then no longer has.
  void deliver(sql::ResultSink& sink);

  Signature signature;
  QueryReport report;
  std::vector<sql::ResultColumn> columns;
  std::vector<std::vector<Column>> batches;
};

}  // namespace cubit::engine
