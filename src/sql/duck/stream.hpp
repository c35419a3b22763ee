#pragma once

#include "base/control.hpp"
#include "sql/duck/session.hpp"
#include "sql/result.hpp"

namespace cubit::sql {

/// Runs `select` and passes its rows to `sink` as they come. A slow sink slows the query rather than let rows
/// pile up. Throws UserError, or what `sink` throws.
void stream(Session& session, BoundSelect select, ResultSink& sink, Control& control);

}  // namespace cubit::sql
