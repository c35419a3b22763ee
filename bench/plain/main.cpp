// Runs each line of its input in the DuckDB that cubit embeds, with default settings, and prints the seconds
// until the whole result was in memory.

#include <duckdb.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>

int main() {
  duckdb_database database = nullptr;
  duckdb_connection connection = nullptr;
  if (duckdb_open(nullptr, &database) != DuckDBSuccess ||
      duckdb_connect(database, &connection) != DuckDBSuccess) {
    std::cerr << "DuckDB did not start.\n";
    return EXIT_FAILURE;
  }
  for (std::string sql; std::getline(std::cin, sql);) {
    duckdb_result result;
    const auto start = std::chrono::steady_clock::now();
    if (duckdb_query(connection, sql.c_str(), &result) != DuckDBSuccess) {
      std::cerr << duckdb_result_error(&result) << '\n';
      return EXIT_FAILURE;
    }
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
    duckdb_destroy_result(&result);
  }
  duckdb_disconnect(&connection);
  duckdb_close(&database);
  return EXIT_SUCCESS;
}
