// Runs the COPY statements on standard input with the DuckDB that cubit is linked to.
// `cubit sql` cannot: it never writes files.

#include <iostream>
#include <iterator>
#include <string>

#include "sql/database.hpp"
#include "sql/script.hpp"
#include "sql/statement.hpp"

int main() {
  try {
    const std::string script(std::istreambuf_iterator<char>(std::cin), {});
    cubit::sql::Database database(cubit::sql::DatabaseOptions{});
    cubit::Control control;
    for (const cubit::Text& statement : cubit::sql::split_statements(script, "")) {
      database.query(statement.text, control);
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
