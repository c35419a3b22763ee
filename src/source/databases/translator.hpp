#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "source/databases/remote_table.hpp"
#include "sql/expr.hpp"

namespace cubit::source::databases {

/// A condition that is true for the rows in which a translation may not equal what cubit computes: a number
/// that overflows here but not there, or a value that cubit would refuse to read.
struct Doubt {
  std::string sql;
  int relation = -1;  ///< If it is about one column alone.

  friend bool operator==(const Doubt&, const Doubt&) = default;
};

/// Writes expressions in a database's SQL, from the rules of its dialect alone. A translation never fails in
/// the database, and equals cubit's own value in every row for which none of its doubts is true.
/// Booleans are 0 and 1. Relation `n` has the alias `tn`.
class Translator {
 public:
  Translator(const DatabaseDialect& dialect, std::vector<const RemoteTable*> relations)
      : dialect_(dialect), relations_(std::move(relations)) {}

  /// These give nothing if the dialect has no equal.
  std::optional<std::string> value(const sql::Expr& expr);
  std::optional<std::string> condition(const sql::Expr& expr);

  /// A condition that holds for every row that passes `conjunct`, and for every row in doubt.
  std::optional<std::string> filter(const sql::Expr& conjunct);

  /// Those of what has been translated since the last call, whether or not that succeeded.
  std::vector<Doubt> take_doubts() { return std::exchange(doubts_, {}); }

 private:
  const RemoteColumn* column_of(const sql::Expr& expr) const;
  std::string bare(const sql::Expr& column) const;
  std::optional<std::vector<std::string>> values(std::span<const sql::ExprPtr> arguments);
  std::optional<std::string> unbounded_value(const sql::Expr& expr);
  std::optional<std::string> column(const sql::Expr& expr);
  std::optional<std::string> constant(const sql::Expr& expr) const;
  std::optional<std::string> cast(const sql::Expr& expr);
  std::optional<std::string> choice(const sql::Expr& expr);
  std::optional<std::string> call(const std::string& name, const sql::Expr& expr);
  std::optional<std::string> comparison(const sql::Expr& expr);
  std::optional<std::string> connective(const sql::Expr& expr);
  std::optional<std::string> within_range(std::string sql, Type type, int relation = -1);
  std::optional<std::string> for_index(const sql::Expr& conjunct) const;
  void doubt(Doubt doubt);

  const DatabaseDialect& dialect_;
  std::vector<const RemoteTable*> relations_;
  std::vector<Doubt> doubts_;
  int depth_ = 0;
};

std::string alias_of(int relation);

/// "(a OR b)". There must be some.
std::string any_of(std::span<const Doubt> doubts);

/// " WHERE a AND b", or nothing.
std::string where(std::span<const std::string> conditions);

}  // namespace cubit::source::databases
