#pragma once

#include <functional>
#include <span>

#include "sql/duck/session.hpp"
#include "sql/parameter.hpp"

namespace cubit::sql {

/// Binds one statement, anew at each call, with these values for its parameters.
using BindValues = std::function<BoundSelect(std::span<const duckdb::Value>)>;

/// Has `bind` bind with `parameters`. Text stays text, unless it spells a number and its place needs one.
/// Throws what `bind` throws.
BoundSelect bind_parameters(duckdb::ClientContext& context, std::span<const Parameter> parameters,
                            const BindValues& bind);

}  // namespace cubit::sql
