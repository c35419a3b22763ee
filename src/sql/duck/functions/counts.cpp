#include <unordered_set>

#include "measure/functions.hpp"
#include "measure/tuples.hpp"
#include "sql/duck/functions/aggregate.hpp"
#include "sql/duck/functions/functions.hpp"

namespace cubit::sql {
namespace {

Column one_count(std::size_t count) {
  Column column({TypeId::kBigInt});
  column.push_back(static_cast<std::int64_t>(count));
  return column;
}

class CountOfSeveral final : public Aggregate {
  struct Count final : Group {
    void add(std::span<const Column> inputs, Rows rows) override {
      rows.for_each([&](std::size_t /*i*/, std::size_t row) {
        count +=
            std::ranges::none_of(inputs, [&](const Column& input) { return input.is_null(row); }) ? 1 : 0;
      });
    }
    void merge(const Group& other) override { count += static_cast<const Count&>(other).count; }
    Column finish() const override { return one_count(count); }

    std::size_t count = 0;
  };

  std::unique_ptr<Group> make_group() const override { return std::make_unique<Count>(); }
};

/// Takes a value, then conditions, and counts the values that meet each condition in some row.
class Intersection final : public Aggregate {
 public:
  explicit Intersection(std::size_t conditions) : conditions_(conditions) {}

 private:
  struct Sets final : Group {
    using Set = std::unordered_set<std::string>;
    explicit Sets(std::size_t count) : sets(count) {}

    void add(std::span<const Column> inputs, Rows rows) override {
      rows.for_each([&](std::size_t /*i*/, std::size_t row) {
        for (std::size_t set = 0; set < sets.size() && !inputs.front().is_null(row); ++set) {
          if (inputs[1 + set].values<std::int64_t>()[row] != 0) {
            sets[set].emplace(inputs.front().values<std::string_view>()[row]);
          }
        }
      });
    }

    void merge(const Group& other) override {
      for (std::size_t set = 0; set < sets.size(); ++set) {
        const Set& more = static_cast<const Sets&>(other).sets[set];
        sets[set].insert(more.begin(), more.end());
      }
    }

    Column finish() const override {
      return one_count(std::ranges::count_if(sets.front(), [&](const std::string& value) {
        return std::ranges::all_of(sets, [&](const Set& set) { return set.contains(value); });
      }));
    }

    std::vector<Set> sets;
  };

  void prepare(std::vector<Column>& arguments) const override {
    arguments.front() = make_tuples(std::array<const Column*, 1>{&arguments.front()}, TupleNulls::kSpread);
  }
  std::unique_ptr<Group> make_group() const override { return std::make_unique<Sets>(conditions_); }

  std::size_t conditions_;
};

/// A text lists alternatives, with | between them, and each is read as the key's type.
ExpressionPtr key_is(duckdb::ClientContext& context, const duckdb::Expression& key,
                     const duckdb::Value& wanted) {
  const bool is_text = wanted.type().id() == duckdb::LogicalTypeId::VARCHAR && !wanted.IsNull();
  duckdb::LogicalType type = key.return_type;
  if (!is_text && !wanted.IsNull() &&
      !duckdb::BoundComparisonExpression::TryBindComparison(context, key.return_type, wanted.type(), type,
                                                            duckdb::ExpressionType::COMPARE_EQUAL)) {
    throw duckdb::BinderException("INTERSECT_COUNT cannot compare its key, a %s, with %s. Cast one of them.",
                                  key.return_type.ToString(), wanted.ToSQLString());
  }
  auto test = duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::COMPARE_IN,
                                                                 duckdb::LogicalType::BOOLEAN);
  test->children.push_back(duckdb::BoundCastExpression::AddCastToType(context, key.Copy(), type));
  const auto allow = [&](const duckdb::Value& value) {
    test->children.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(value.CastAs(context, type)));
  };
  if (!is_text) {
    allow(wanted);
    return test;
  }
  const std::string& text = duckdb::StringValue::Get(wanted);
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find('|', start), text.size());
    allow(duckdb::Value(text.substr(start, end - start)));
  }
  return test;
}

/// Restates (value, key, [a, b]) as (value, key IN (a), key IN (b)), which is the form that cubes match.
duckdb::unique_ptr<duckdb::FunctionData> bind_intersection(duckdb::ClientContext& context,
                                                           duckdb::AggregateFunction& function,
                                                           BoundArguments& arguments) {
  need_parameter_values(arguments);
  if (arguments.size() == 3 && arguments[2]->return_type.id() == duckdb::LogicalTypeId::LIST &&
      arguments[2]->IsFoldable()) {
    const duckdb::Value list = duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[2]);
    const ExpressionPtr key = std::move(arguments[1]);
    arguments.resize(1);
    for (std::size_t i = 0; !list.IsNull() && i < duckdb::ListValue::GetChildren(list).size(); ++i) {
      arguments.push_back(key_is(context, *key, duckdb::ListValue::GetChildren(list)[i]));
    }
  }
  const auto is_condition = [](const ExpressionPtr& each) {
    return each->return_type == duckdb::LogicalType::BOOLEAN;
  };
  if (arguments.size() < 2 || !std::all_of(arguments.begin() + 1, arguments.end(), is_condition)) {
    throw duckdb::BinderException(
        "INTERSECT_COUNT takes a value, a key and a list of one or more constants, as in "
        "INTERSECT_COUNT(visitor, day, ARRAY['2024-01-01', '2024-01-02']); or a value and conditions.");
  }
  return bound_call(context, function, arguments, std::make_shared<Intersection>(arguments.size() - 1));
}

}  // namespace

duckdb::AggregateFunction count_of_several() {
  return make_aggregate(
      "count", 2, duckdb::LogicalType::BIGINT,
      [](duckdb::ClientContext& context, duckdb::AggregateFunction& function, BoundArguments& arguments) {
        need_parameter_values(arguments);
        return bound_call(context, function, arguments, std::make_shared<CountOfSeveral>());
      });
}

duckdb::AggregateFunction intersect_count() {
  return make_aggregate(kIntersectCount, 2, duckdb::LogicalType::BIGINT, bind_intersection);
}

}  // namespace cubit::sql
