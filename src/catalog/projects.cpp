#include "catalog/projects.hpp"

#include <fmt/core.h>

#include "catalog/changes.hpp"
#include "catalog/schema.hpp"

namespace cubit::catalog {

void remove_project(Writer& writer, const std::string& project) {
  Connection& connection = writer.connection();
  for (const Table& table : {kJobSteps, kJobLog}) {
    connection.execute(
        fmt::format("DELETE FROM {} WHERE job IN (SELECT id FROM jobs WHERE project = ?)", table.name),
        {project});
  }
  for (const Table& table : kTables) {
    if (fmt::format(" {},", table.columns).find(" project,") != std::string::npos) {
      // Some tables keep the name in lower case.
      connection.execute(fmt::format("DELETE FROM {} WHERE lower(project) = lower(?)", table.name),
                         {project});
    }
  }
  note_change(writer, {project, ""});
}

}  // namespace cubit::catalog
