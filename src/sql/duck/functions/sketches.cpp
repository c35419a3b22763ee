#include "base/error.hpp"
#include "measure/recipes.hpp"
#include "sql/duck/functions/aggregate.hpp"
#include "sql/duck/functions/functions.hpp"
#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

/// Computes a function with the state that a cube would store for it.
class Sketch final : public Aggregate {
 public:
  /// The call's first `values` arguments are aggregated.
  Sketch(const AggregateFunction& function, std::size_t values, Type input, Type result,
         std::vector<double> parameters)
      : function_(function),
        spec_{function.state.value(), "", input, setting_of(function, parameters)},
        values_(values),
        result_(result),
        parameters_(std::move(parameters)) {}

 private:
  struct State final : Group {
    explicit State(const Sketch& owner) : sketch(owner), states(make_states(owner.spec_)) {
      states->resize(1);
    }

    void add(std::span<const Column> inputs, Rows rows) override {
      static constexpr std::array<std::uint32_t, STANDARD_VECTOR_SIZE> kOnlyGroup{};
      states->add(&inputs.front(), rows, kOnlyGroup.data());
    }
    void merge(const Group& other) override {
      states->merge_run(*static_cast<const State&>(other).states, 0, 1, 0);
    }
    Column finish() const override {
      return finish_aggregate(sketch.function_, std::array<const States*, 2>{nullptr, states.get()},
                              sketch.spec_.input_type, sketch.result_, sketch.parameters_);
    }

    const Sketch& sketch;
    std::unique_ptr<States> states;
  };

  void prepare(std::vector<Column>& arguments) const override {
    if (values_ > 1) {
      std::vector<const Column*> parts;
      std::transform(arguments.data(), arguments.data() + values_, std::back_inserter(parts),
                     [](const Column& part) { return &part; });
      arguments.front() = make_tuples(parts, TupleNulls::kSpread);
    }
  }
  std::unique_ptr<Group> make_group() const override { return std::make_unique<State>(*this); }

  const AggregateFunction& function_;
  StateSpec spec_;
  std::size_t values_;
  Type result_;
  std::vector<double> parameters_;
};

/// The constant numbers at the end of the arguments, as AggregateCall::parameters has them.
std::vector<double> parameters_of(duckdb::ClientContext& context, const BoundArguments& arguments) {
  need_parameter_values(arguments);
  std::vector<double> parameters;
  for (std::size_t i = arguments.size() - 1;
       i > 0 && arguments[i]->IsFoldable() && arguments[i]->return_type.IsNumeric(); --i) {
    const duckdb::Value value = duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[i]);
    if (value.IsNull()) {
      break;
    }
    parameters.insert(parameters.begin(), value.GetValue<double>());
  }
  return parameters;
}

duckdb::unique_ptr<duckdb::FunctionData> bound_sketch(duckdb::ClientContext& context,
                                                      duckdb::AggregateFunction& function,
                                                      const BoundArguments& arguments,
                                                      std::vector<double> parameters) {
  const std::size_t values = arguments.size() - parameters.size();
  try {
    return bound_call(context, function, arguments,
                      std::make_shared<Sketch>(*find_aggregate(function.name), values,
                                               type_of(arguments.front()->return_type),
                                               type_of(function.return_type), std::move(parameters)));
  } catch (const UserError& error) {
    throw duckdb::BinderException(std::string(error.what()));
  }
}

duckdb::unique_ptr<duckdb::FunctionData> bind_hyperloglog(duckdb::ClientContext& context,
                                                          duckdb::AggregateFunction& function,
                                                          BoundArguments& arguments) {
  std::vector<double> parameters = parameters_of(context, arguments);
  if (parameters.size() > 1) {
    throw duckdb::BinderException("%s() takes one or more values, and then at most a precision.",
                                  function.name);
  }
  return bound_sketch(context, function, arguments, std::move(parameters));
}

duckdb::unique_ptr<duckdb::FunctionData> bind_percentile(duckdb::ClientContext& context,
                                                         duckdb::AggregateFunction& function,
                                                         BoundArguments& arguments) {
  std::vector<double> parameters = parameters_of(context, arguments);
  if (!type_of(arguments.front()->return_type).is_numeric() || arguments.size() > 3 ||
      parameters.size() + 1 != arguments.size() || !(parameters.front() >= 0 && parameters.front() <= 1)) {
    throw duckdb::BinderException(
        "PERCENTILE_APPROX takes a number, a constant fraction from 0 to 1 and perhaps a compression, as in "
        "PERCENTILE_APPROX(price, 0.95).");
  }
  return bound_sketch(context, function, arguments, std::move(parameters));
}

class OnlyAMeasure final : public Aggregate {
  std::unique_ptr<Group> make_group() const override {
    throw duckdb::InvalidInputException(
        "TOP_N declares a measure, and queries do not call it. Write GROUP BY ... ORDER BY SUM(...) DESC "
        "LIMIT n.");
  }
};

}  // namespace

duckdb::AggregateFunction hyperloglog_count(std::string_view name) {
  return make_aggregate(name, 1, duckdb::LogicalType::BIGINT, bind_hyperloglog);
}

duckdb::AggregateFunction percentile_approx() {
  return make_aggregate(kPercentileApprox, 2, duckdb::LogicalType::DOUBLE, bind_percentile);
}

duckdb::AggregateFunction top_n() {
  return make_aggregate(
      kTopN, 2, duckdb::LogicalType::BLOB,
      [](duckdb::ClientContext& context, duckdb::AggregateFunction& function, BoundArguments& arguments) {
        return bound_call(context, function, arguments, std::make_shared<OnlyAMeasure>());
      });
}

}  // namespace cubit::sql
