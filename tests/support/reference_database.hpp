#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "support/answer.hpp"

namespace cubit::test {

struct ReferenceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Plain DuckDB in memory, in UTC: it shares no code with cubit. Tests keep their
/// raw rows in its tables, write source files from those with COPY, and take its answers as right. Failures
/// throw ReferenceError.
class ReferenceDatabase {
 public:
  ReferenceDatabase();
  ~ReferenceDatabase();

  /// Runs any number of statements.
  void execute(const std::string& script);

  Answer query(const std::string& select);

  /// The first column of `select`, which must hold no NULL.
  std::vector<std::string> list(const std::string& select);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::test
