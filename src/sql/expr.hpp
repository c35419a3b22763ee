#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <functional>
#include <optional>
#include "base/column.hpp"
#include "base/control.hpp"
#include "base/type.hpp"

namespace cubit::sql {

/// The zone in which every TIMESTAMPTZ is read and shown.
inline constexpr const char* kTimeZone = "UTC";

struct Aggregation;
struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

/// A bound, deterministic scalar expression over the columns of base tables. Projections in between are
/// inlined, constants are folded, and every implicit cast is spelled out.
struct Expr {
  enum class Kind {
    kColumn,    ///< Column `name` of relation `relation`.
    kConstant,  ///< `value`. For Type kOther that is its text, and a list has its elements as arguments.
    kCompare,   ///< `name` is =, <>, <, <=, >, >=, "is distinct from" or "is not distinct from".
    kAnd,
    kOr,
    kNot,
    kIn,  ///< The first argument is among the others.
    kIsNull,
    kIsNotNull,
    kCast,  ///< To `type`. `name` is "cast" or "try_cast".
    kCase,  ///< Arguments: when, then, when, then, ..., else.
    kCall,  ///< Any other function or operator, called `name`.
  };

  Kind kind = Kind::kConstant;
  Type type;
  std::string name;
  int relation = -1;
  Value value;
  std::vector<ExprPtr> arguments;
  std::string other_type;  ///< As SQL spells the type, if `type` is kOther.

  /// The front end's own node, which an Evaluator runs.
  const void* origin = nullptr;

  /// Whether it is the constant NULL.
  bool is_null() const { return kind == Kind::kConstant && std::holds_alternative<std::monostate>(value); }
};

/// As SQL spells them. Both are part of what `meaning_of` stores.
std::string type_name(const Expr& expr);
std::string operator_name(const Expr& expr);

/// The meaning (see model/bound.hpp) of `expr`, given that of each relation by index.
/// Stored in segments, so the text for a given expression never changes.
std::string meaning_of(const Expr& expr, std::span<const std::string> relations);

/// Whether `expr` is a cast that keeps every value: of an integer or a FLOAT, to a wider one.
bool is_widening_cast(const Expr& expr);

/// Whether `expr` is a cast of a number that never fails and gives an equal number: a widening cast, one to a
/// DECIMAL with room for every digit, or one from a small integer to a float.
bool is_lossless_cast(const Expr& expr);

/// Gives the text for a node and all below it, or nothing to leave that node to `describe`.
using Respelling = std::function<std::optional<std::string>(const Expr&)>;

/// `expr` as SQL for people to read, given the name of each relation by index.
std::string describe(const Expr& expr, std::span<const std::string> relations,
                     const Respelling& respell = {});

/// Values that stand for one node of an expression, and so for everything below that node.
struct Input {
  const Expr* node;
  const Column* values;
};

/// The result of Evaluator::join, in no order.
struct JoinedRows {
  Buffer<std::uint32_t> input_rows;  ///< For each row, the row of the inputs that it came from.
  std::vector<Column> outputs;
};

/// Computes expressions exactly as a query on raw rows would. For one thread at a time.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// The value of `expr`, any node of the statement, for each of `rows` rows. Every column below it must
  /// lie at or under a node of `inputs`. Throws UserError(kEvaluation) if any row fails.
  virtual Column evaluate(const Expr& expr, std::span<const Input> inputs, std::size_t rows) = 0;

  /// Joins `rows` rows of `inputs` with the relations `outside` of `aggregation`, each by its own kind of
  /// join, and gives `outputs` for the rows that pass `filters`. Those, and the `on` of each such relation,
  /// may read the columns of those relations; any other column must lie at or under a node of `inputs`.
  /// Throws UserError(kEvaluation) if a row fails or there are too many; the statement is then unharmed.
  virtual JoinedRows join(const Aggregation& aggregation, std::span<const Input> inputs, std::size_t rows,
                          std::span<const int> outside, std::span<const Expr* const> filters,
                          std::span<const Expr* const> outputs, Control& control) = 0;
};

}  // namespace cubit::sql
