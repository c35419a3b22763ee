#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "answers/differential/trial.hpp"
#include "source/databases/endpoint.hpp"

namespace cubit::test {

/// Keeps a trial's fact table, and most of its lookups, in a real database, and makes the trial read them
/// there. Text gets the database's own collation. The trial must outlive it.
class DatabaseCopy {
 public:
  DatabaseCopy(Trial& trial, const std::string& url);

  /// Rewrites each table whose rows the trial has changed.
  void update();

 private:
  struct StoredColumn {
    std::string type;
    std::string literal;  ///< DuckDB's SQL for the database's literal of a value that is not NULL.
  };

  StoredColumn stored(const RandomColumn& column) const;
  std::string yaml();
  void write(const RandomTable& table);

  Trial& trial_;
  std::string url_;
  source::databases::Endpoint endpoint_;
  std::unique_ptr<source::databases::Connection> connection_;
  Control control_;
  std::map<const RandomTable*, std::string> versions_;  ///< Of the tables that are in the database.
};

}  // namespace cubit::test
