#pragma once

#include <memory>
#include <span>

#include "base/column.hpp"
#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// One bound call of an aggregate function that is written against cubit's columns. Any thread may use it.
class Aggregate {
 public:
  /// What one group has gathered.
  class Group {
   public:
    virtual ~Group() = default;
    virtual void add(std::span<const Column> inputs, Rows rows) = 0;
    virtual void merge(const Group& other) = 0;

    /// A column of one value.
    virtual Column finish() const = 0;
  };

  virtual ~Aggregate() = default;

  /// Turns a batch of the call's arguments into what its groups take.
  virtual void prepare(std::vector<Column>& /*arguments*/) const {}

  /// It may refer to this.
  virtual std::unique_ptr<Group> make_group() const = 0;
};

using BoundArguments = duckdb::vector<ExpressionPtr>;

/// A function of `fixed` or more arguments of any type. `bind` ends by returning `bound_call`.
duckdb::AggregateFunction make_aggregate(std::string_view name, std::size_t fixed,
                                         const duckdb::LogicalType& result,
                                         duckdb::bind_aggregate_function_t bind);

/// Binding must give the same result if it is repeated on the `arguments` that it leaves, as DuckDB copies
/// plans that way.
duckdb::unique_ptr<duckdb::FunctionData> bound_call(duckdb::ClientContext& context,
                                                    duckdb::AggregateFunction& function,
                                                    const BoundArguments& arguments,
                                                    std::shared_ptr<const Aggregate> aggregate);

/// Asks DuckDB to bind again later, if an argument is a prepared parameter without a value.
void need_parameter_values(const BoundArguments& arguments);

}  // namespace cubit::sql
