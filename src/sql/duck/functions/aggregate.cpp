#include "sql/duck/functions/aggregate.hpp"

#include "sql/duck/vectors.hpp"

namespace cubit::sql {
namespace {

using duckdb::idx_t;

/// DuckDB's state of a group: it owns the Group, and is null until that has a row.
using Slot = Aggregate::Group*;

struct BoundCall final : duckdb::FunctionData {
  BoundCall(duckdb::ClientContext& client, std::shared_ptr<const Aggregate> bound)
      : context(client), aggregate(std::move(bound)) {}

  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<BoundCall>(context, aggregate);
  }

  /// All that it holds follows from the arguments, which DuckDB compares.
  bool Equals(const FunctionData& /*other*/) const override { return true; }

  Aggregate::Group& group_in(Slot& slot) const {
    if (slot == nullptr) {
      slot = aggregate->make_group().release();
    }
    return *slot;
  }

  duckdb::ClientContext& context;
  std::shared_ptr<const Aggregate> aggregate;
};

class Slots {
 public:
  Slots(duckdb::Vector& states, idx_t count) { states.ToUnifiedFormat(count, format_); }

  Slot& operator[](idx_t row) const {
    return *duckdb::UnifiedVectorFormat::GetData<Slot*>(format_)[format_.sel->get_index(row)];
  }

 private:
  duckdb::UnifiedVectorFormat format_;
};

void update(duckdb::Vector* vectors, duckdb::AggregateInputData& data, idx_t arguments,
            duckdb::Vector& states, idx_t count) {
  const auto& call = data.bind_data->Cast<BoundCall>();
  std::vector<Column> inputs;
  for (duckdb::Vector& vector : std::span(vectors, arguments)) {
    view_vector(call.context, vector, count, inputs.emplace_back(type_of(vector.GetType())));
  }
  call.aggregate->prepare(inputs);
  const Slots slots(states, count);
  for (idx_t first = 0, end = 1; first < count; ++end) {
    if (end == count || &slots[end] != &slots[first]) {
      call.group_in(slots[first]).add(inputs, Rows::range(first, end - first));
      first = end;
    }
  }
}

void combine(duckdb::Vector& sources, duckdb::Vector& targets, duckdb::AggregateInputData& data,
             idx_t count) {
  const Slots from(sources, count);
  const Slots into(targets, count);
  for (idx_t row = 0; row < count; ++row) {
    if (from[row] != nullptr) {
      data.bind_data->Cast<BoundCall>().group_in(into[row]).merge(*from[row]);
    }
  }
}

void finalize(duckdb::Vector& states, duckdb::AggregateInputData& data, duckdb::Vector& result, idx_t count,
              idx_t offset) {
  const auto& call = data.bind_data->Cast<BoundCall>();
  const Slots slots(states, count);
  for (idx_t row = 0; row < count; ++row) {
    // Several threads may finish one state of a window, so an empty one stays empty.
    const Column value =
        slots[row] != nullptr ? slots[row]->finish() : call.aggregate->make_group()->finish();
    result.SetValue(offset + row, value.is_null(0) ? duckdb::Value(result.GetType())
                                  : value.type().layout() == Layout::kDouble
                                      ? duckdb::Value(value.values<double>()[0])
                                      : duckdb::Value(value.values<std::int64_t>()[0]));
  }
}

void destroy(duckdb::Vector& states, duckdb::AggregateInputData& /*data*/, idx_t count) {
  const Slots slots(states, count);
  for (idx_t row = 0; row < count; ++row) {
    delete std::exchange(slots[row], nullptr);
  }
}

void update_one(duckdb::Vector* vectors, duckdb::AggregateInputData& data, idx_t arguments,
                duckdb::data_ptr_t state, idx_t count) {
  duckdb::Vector states(duckdb::Value::POINTER(duckdb::CastPointerToValue(state)));
  update(vectors, data, arguments, states, count);
}

}  // namespace

duckdb::AggregateFunction make_aggregate(std::string_view name, std::size_t fixed,
                                         const duckdb::LogicalType& result,
                                         duckdb::bind_aggregate_function_t bind) {
  const duckdb::LogicalType any = duckdb::LogicalType::ANY;
  duckdb::AggregateFunction function(
      std::string(name), duckdb::vector<duckdb::LogicalType>(fixed, any), result,
      duckdb::AggregateFunction::StateSize<Slot>,
      [](const duckdb::AggregateFunction& /*function*/, duckdb::data_ptr_t state) {
        new (state) Slot(nullptr);
      },
      update, combine, finalize, duckdb::FunctionNullHandling::SPECIAL_HANDLING, update_one, bind, destroy);
  function.varargs = any;
  function.order_dependent = duckdb::AggregateOrderDependent::NOT_ORDER_DEPENDENT;
  return function;
}

duckdb::unique_ptr<duckdb::FunctionData> bound_call(duckdb::ClientContext& context,
                                                    duckdb::AggregateFunction& function,
                                                    const BoundArguments& arguments,
                                                    std::shared_ptr<const Aggregate> aggregate) {
  function.arguments.clear();
  for (const ExpressionPtr& argument : arguments) {
    function.arguments.push_back(argument->return_type);
  }
  return duckdb::make_uniq<BoundCall>(context, std::move(aggregate));
}

void need_parameter_values(const BoundArguments& arguments) {
  if (std::ranges::any_of(arguments,
                          [](const ExpressionPtr& argument) { return argument->HasParameter(); })) {
    throw duckdb::ParameterNotResolvedException();
  }
}

}  // namespace cubit::sql
