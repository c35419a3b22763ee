#pragma once

#include "model/definition.hpp"

/// Which keys each kind of source, and its tables, may have. Mistakes are UserError(kInvalidDefinition).
namespace cubit {

void check_keys(const SourceDefinition& source);

/// This waits until the table's source is known, which another file may define.
void check_keys(const TableDefinition& table, const SourceDefinition& source);

}  // namespace cubit
