#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "source/databases/table_source.hpp"
#include "sql/aggregation.hpp"

namespace cubit::source::databases {

/// Has a database compute one aggregation of a statement, if its dialect proves that the result is the same.
class Pushdown {
 public:
  /// `tables` are those of the aggregation's relations, all of the view's database. Reads only its catalog.
  Pushdown(std::shared_ptr<View> view, const sql::Aggregation& aggregation,
           const std::vector<DatabaseTable>& tables, Control& control);
  ~Pushdown();

  /// Why it cannot, as a clause: "PostgreSQL has no equal of lower(name)". Empty if it can.
  const std::string& obstacle() const;

  /// The query, for people to read. Only if it can.
  std::string text() const;

  /// The aggregation's result. Nothing if a row was in doubt. Throws UserError(kLimitExceeded) if it is too
  /// large, and kBadSource if the database fails, as over a sum that overflows there.
  std::optional<std::vector<Column>> run(Control& control) const;

 private:
  class Plan;
  std::unique_ptr<Plan> plan_;
  std::string obstacle_;
};

}  // namespace cubit::source::databases
