#pragma once

#include <functional>
#include <string>

#include "sql/duck/session.hpp"

/// Apache Kylin's SQL, as a translation into DuckDB's; docs/kylin.md lists what it covers.
///
/// What DuckDB cannot parse is respelled token by token (respell.cpp). What it parses but would read
/// otherwise is rewritten in the tree (queries.cpp, expressions.cpp). What depends on types becomes a call
/// that the binder expands (functions.cpp). Only what users wrote is translated, once: the result is plain
/// SQL, and is what a definition stores.
namespace cubit::sql::kylin {

/// Must precede everything else here.
void register_functions(duckdb::DatabaseInstance& instance);

/// `sql` in a form that DuckDB parses, with every token on the line where it was.
std::string respell(Session& session, std::string sql);

/// Rewrites a statement that was parsed from respelled text.
void rewrite_query(Session& session, duckdb::SelectStatement& statement);

using Bind = std::function<BoundSelect(duckdb::unique_ptr<duckdb::SelectStatement>)>;

/// Does `rewrite_query`, has `bind` bind the statement, and gives the result's columns Kylin's form.
BoundSelect bind_query(Session& session, duckdb::unique_ptr<duckdb::SelectStatement> statement,
                       const Bind& bind);

/// Rewrites a definition's expression, parsed from respelled text, as it would be in a query.
void rewrite_definition(Session& session, duckdb::unique_ptr<duckdb::ParsedExpression>& expression);

}  // namespace cubit::sql::kylin
