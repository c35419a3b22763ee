#include "source/databases/translator.hpp"

#include <algorithm>

#include "base/powers_of_ten.hpp"
#include "base/text.hpp"
#include "base/time_pattern.hpp"

namespace cubit::source::databases {
namespace {

using sql::Expr;
using Kind = Expr::Kind;

// Well within what databases parse.
constexpr int kMaxDepth = 16;
constexpr std::size_t kMaxTerms = 500;
constexpr std::size_t kMaxBytes = 256 << 10;

/// One level of the recursion, while it lives.
class Level {
 public:
  explicit Level(int& depth) : depth_(++depth) {}
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level() { --depth_; }
  bool is_too_deep() const { return depth_ > kMaxDepth; }

 private:
  int& depth_;
};

bool is_exact_number(Type type) { return type.is_integer() || type.id == TypeId::kDecimal; }

/// Whether both are exact numbers, and `to` has every value of `from` that is within its range.
bool keeps_fraction(Type from, Type to) {
  return is_exact_number(from) && is_exact_number(to) && to.scale >= from.scale;
}

/// The least and the greatest value of an exact number.
std::pair<Value, Value> limits_of(Type type) {
  const auto as_value = [&](Int128 number) {
    return type.layout() == Layout::kInt128 ? Value(number) : Value(static_cast<std::int64_t>(number));
  };
  if (type.id == TypeId::kDecimal || type.id == TypeId::kHugeInt) {
    const Int128 end =
        type.id == TypeId::kDecimal ? kPowersOfTen<Int128>.at(type.precision) : kPowersOfTen<Int128>.back();
    return {as_value(1 - end), as_value(end - 1)};
  }
  const Int128 end = Int128{1} << (type.is_signed() ? type.bits() - 1 : type.bits());
  // A database that overflows into floats may round back to the least BIGINT.
  return {as_value(type.is_signed() ? (type.id == TypeId::kBigInt ? 1 : 0) - end : 0), as_value(end - 1)};
}

/// Partitions end at the year 10000, which few databases can spell. The moment before it will do.
std::optional<Expr> last_moment_before(const Expr& bound) {
  const bool is_date = bound.type.id == TypeId::kDate;
  const std::int64_t end = is_date ? kCalendar.end / kDay : kCalendar.end * 1000;
  if (bound.kind != Kind::kConstant || bound.value != Value(end) ||
      (!is_date && bound.type.id != TypeId::kTimestamp && bound.type.id != TypeId::kTimestampTz)) {
    return std::nullopt;
  }
  return Expr{.type = bound.type, .value = end - 1};
}

std::vector<std::string> spellings_of(const Expr& operand) {
  std::vector<std::string> spellings = {std::string(kind_of(operand.type))};
  if (const auto* text = std::get_if<std::string>(&operand.value); text != nullptr) {
    spellings.push_back(quote_text(*text));
  }
  return spellings;
}

}  // namespace

std::string alias_of(int relation) { return fmt::format("t{}", relation); }

std::string any_of(std::span<const Doubt> doubts) {
  std::vector<std::string> conditions;
  std::ranges::transform(doubts, std::back_inserter(conditions),
                         [](auto one) { return '(' + one.sql + ')'; });
  return '(' + join(conditions, " OR ") + ')';
}

std::string where(std::span<const std::string> conditions) {
  return conditions.empty() ? "" : " WHERE " + join(conditions, " AND ");
}

void Translator::doubt(Doubt doubt) {
  if (std::ranges::count(doubts_, doubt) == 0) {
    doubts_.push_back(std::move(doubt));
  }
}

const RemoteColumn* Translator::column_of(const Expr& expr) const {
  if (expr.kind != Kind::kColumn || expr.relation < 0 ||
      std::cmp_greater_equal(expr.relation, relations_.size())) {
    return nullptr;
  }
  const RemoteColumn* found = relations_[static_cast<std::size_t>(expr.relation)]->find(expr.name);
  if (found == nullptr || found->rule.value.empty()) {
    return nullptr;
  }
  return !found->declared || keeps_fraction(found->type, *found->declared) ? found : nullptr;
}

std::string Translator::bare(const Expr& column) const {
  return alias_of(column.relation) + '.' + dialect_.quoted(column_of(column)->name);
}

std::optional<std::string> Translator::column(const Expr& expr) {
  const RemoteColumn* found = column_of(expr);
  if (found == nullptr) {
    return std::nullopt;
  }
  if (!found->rule.unsure.empty()) {
    doubt({fill(found->rule.unsure, {{"", bare(expr)}, {"scale", std::to_string(found->type.scale)}}),
           expr.relation});
  }
  const std::string sql =
      found->rule.value == "{}" ? bare(expr) : '(' + fill(found->rule.value, bare(expr)) + ')';
  return found->declared ? within_range(sql, expr.type, expr.relation) : sql;
}

std::optional<std::string> Translator::constant(const Expr& expr) const {
  const std::optional<std::string> literal = dialect_.literal(expr.type, expr.value);
  if (!literal || expr.type.scale > dialect_.greatest_scale) {
    return std::nullopt;
  }
  return '(' + fill(dialect_.rule_for(expr.type).collated, *literal) + ')';
}

std::optional<std::string> Translator::within_range(std::string sql, Type type, int relation) {
  const auto [least, greatest] = limits_of(type);
  const std::optional<std::string> low = constant({.type = type, .value = least});
  const std::optional<std::string> high = constant({.type = type, .value = greatest});
  if (!low || !high) {
    return std::nullopt;
  }
  doubt({fmt::format("{} NOT BETWEEN {} AND {}", sql, *low, *high), relation});
  return sql;
}

std::optional<std::string> Translator::cast(const Expr& expr) {
  const Expr& operand = *expr.arguments.front();
  if (!keeps_fraction(operand.type, expr.type) && !sql::is_widening_cast(expr)) {
    return call(expr.name, expr);
  }
  const std::optional<std::string> same = value(operand);
  return !same || sql::is_lossless_cast(expr) ? same : within_range(*same, expr.type);
}

std::optional<std::string> Translator::choice(const Expr& expr) {
  std::string text = "(CASE";
  bool has_value = false;
  for (std::size_t index = 0; index < expr.arguments.size(); ++index) {
    const Expr& part = *expr.arguments[index];
    const bool is_else = index + 1 == expr.arguments.size();
    const bool is_when = index % 2 == 0 && !is_else;
    const std::optional<std::string> sql = is_when ? condition(part) : part.is_null() ? "NULL" : value(part);
    if (!sql) {
      return std::nullopt;
    }
    has_value |= !is_when && !part.is_null();
    text += fmt::format(" {} {}", is_when ? "WHEN" : is_else ? "ELSE" : "THEN", *sql);
  }
  return has_value ? std::optional(text + " END)") : std::nullopt;
}

std::optional<std::vector<std::string>> Translator::values(std::span<const sql::ExprPtr> arguments) {
  std::vector<std::string> all;
  for (const sql::ExprPtr& argument : arguments) {
    std::optional<std::string> sql = value(*argument);
    if (!sql) {
      return std::nullopt;
    }
    all.push_back(*std::move(sql));
  }
  return all;
}

std::optional<std::string> Translator::call(const std::string& name, const Expr& expr) {
  std::vector<std::vector<std::string>> operands;
  std::ranges::transform(expr.arguments, std::back_inserter(operands),
                         [](auto one) { return spellings_of(*one); });
  operands.push_back(spellings_of(expr));
  const std::string* pattern = dialect_.function(name, operands);
  const auto arguments = pattern == nullptr ? std::nullopt : values(expr.arguments);
  if (!arguments) {
    return std::nullopt;
  }
  Blanks blanks;
  for (const std::string& argument : *arguments) {
    blanks.emplace_back(std::to_string(blanks.size()), argument);
  }
  std::string sql = '(' + fill(*pattern, blanks) + ')';
  const bool may_overflow =
      is_exact_number(expr.type) &&
      std::ranges::any_of(expr.arguments, [](const auto& one) { return is_exact_number(one->type); });
  return may_overflow ? within_range(std::move(sql), expr.type) : sql;
}

std::optional<std::string> Translator::unbounded_value(const Expr& expr) {
  switch (expr.kind) {
    case Kind::kColumn:
      return column(expr);
    case Kind::kConstant:
      return constant(expr);
    case Kind::kCast:
      return cast(expr);
    case Kind::kCase:
      return choice(expr);
    default:
      break;
  }
  if (expr.kind == Kind::kCall && expr.name == "coalesce") {
    const auto all = expr.arguments.size() < 2 ? std::nullopt : values(expr.arguments);
    return all ? std::optional("COALESCE(" + join(*all, ", ") + ')') : std::nullopt;
  }
  if (expr.type.id != TypeId::kBoolean) {
    return call(expr.name, expr);
  }
  const std::optional<std::string> test = condition(expr);
  return test ? std::optional(fmt::format("(CASE WHEN {0} THEN 1 WHEN NOT {0} THEN 0 END)", *test))
              : std::nullopt;
}

std::optional<std::string> Translator::value(const Expr& expr) {
  const Level level(depth_);
  if (level.is_too_deep() || kind_of(expr.type).empty()) {
    return std::nullopt;
  }
  std::optional<std::string> sql = unbounded_value(expr);
  return sql && sql->size() <= kMaxBytes ? std::move(sql) : std::nullopt;
}

std::optional<std::string> Translator::comparison(const Expr& expr) {
  const std::optional<Expr> last = expr.name == ">=" ? last_moment_before(*expr.arguments[1]) : std::nullopt;
  const std::optional<std::string> left = value(*expr.arguments[0]);
  const std::optional<std::string> right = left ? value(last ? *last : *expr.arguments[1]) : std::nullopt;
  if (!left || !right) {
    return std::nullopt;
  }
  if (!expr.name.starts_with("is")) {
    return fmt::format("({} {} {})", *left, last ? ">" : expr.name, *right);
  }
  return fmt::format("(CASE WHEN {0} = {1} OR ({0} IS NULL AND {1} IS NULL) THEN 1 ELSE 0 END = {2})", *left,
                     *right, expr.name == "is distinct from" ? 0 : 1);
}

std::optional<std::string> Translator::connective(const Expr& expr) {
  std::vector<std::string> terms;
  std::size_t bytes = 0;
  for (const sql::ExprPtr& argument : expr.arguments) {
    const std::optional<std::string> term = condition(*argument);
    if (!term || terms.size() == kMaxTerms || bytes > kMaxBytes) {
      return std::nullopt;
    }
    bytes += terms.emplace_back(*term).size();
  }
  return expr.kind == Kind::kNot ? "(NOT " + terms.front() + ')'
                                 : '(' + join(terms, expr.kind == Kind::kAnd ? " AND " : " OR ") + ')';
}

std::optional<std::string> Translator::condition(const Expr& expr) {
  const Level level(depth_);
  if (level.is_too_deep()) {
    return std::nullopt;
  }
  if (expr.kind == Kind::kAnd || expr.kind == Kind::kOr || expr.kind == Kind::kNot) {
    return connective(expr);
  }
  if (expr.kind == Kind::kCompare) {
    return comparison(expr);
  }
  if (expr.kind == Kind::kCall && expr.name != "coalesce") {
    return call(expr.name, expr);
  }
  if (expr.kind != Kind::kIn && expr.kind != Kind::kIsNull && expr.kind != Kind::kIsNotNull) {
    const std::optional<std::string> truth = value(expr);
    return truth ? std::optional('(' + *truth + " = 1)") : std::nullopt;
  }
  const auto operands = expr.arguments.size() > kMaxTerms ? std::nullopt : values(expr.arguments);
  if (!operands) {
    return std::nullopt;
  }
  return expr.kind == Kind::kIn
             ? fmt::format("({} IN ({}))", operands->front(), join(std::span(*operands).subspan(1), ", "))
             : fmt::format("({} IS {}NULL)", operands->front(), expr.kind == Kind::kIsNull ? "" : "NOT ");
}

/// `conjunct` on the bare column, if its value is not that and the dialect says that this follows.
std::optional<std::string> Translator::for_index(const Expr& conjunct) const {
  const bool is_equality = conjunct.kind == Kind::kIn || conjunct.name == "=";
  const bool is_order =
      conjunct.kind == Kind::kCompare && conjunct.name != "<>" && !conjunct.name.starts_with("is");
  const RemoteColumn* found =
      conjunct.kind == Kind::kIn || is_order ? column_of(*conjunct.arguments[0]) : nullptr;
  if (found == nullptr || found->rule.index < (is_equality ? Index::kEquality : Index::kOrder)) {
    return std::nullopt;
  }
  std::vector<std::string> literals;
  for (const sql::ExprPtr& argument : std::span(conjunct.arguments).subspan(1)) {
    const auto literal =
        argument->kind == Kind::kConstant ? dialect_.literal(argument->type, argument->value) : std::nullopt;
    if (!literal) {
      return std::nullopt;
    }
    literals.push_back(*literal);
  }
  return fmt::format("{} {} ({})", bare(*conjunct.arguments[0]),
                     conjunct.kind == Kind::kIn ? "IN" : conjunct.name, join(literals, ", "));
}

std::optional<std::string> Translator::filter(const Expr& conjunct) {
  const std::vector<Doubt> earlier = take_doubts();
  std::optional<std::string> test = condition(conjunct);
  if (const std::optional<std::string> indexed = for_index(conjunct); test && indexed) {
    test = fmt::format("({} AND {})", *indexed, *test);
  }
  if (test && !doubts_.empty()) {
    test = fmt::format("({} OR {})", *test, any_of(doubts_));
  }
  std::ranges::for_each(earlier, [&](const Doubt& one) { doubt(one); });
  return test;
}

}  // namespace cubit::source::databases
