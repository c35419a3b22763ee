#include "engine/definitions/descriptors.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/kylin/tables.hpp"

namespace cubit::engine {

const Table* find_kylin_table(const Project& project, std::string_view name) {
  const std::string wanted = kylin::with_database(std::string(name));
  const auto found = std::ranges::find_if(project.tables(), [&](const Table& table) {
    return same_name(kylin::with_database(table.name()), wanted) ||
           same_name("DEFAULT." + table.name(), wanted);
  });
  return found == project.tables().end() ? nullptr : &*found;
}

kylin::Model::FindTable table_finder(const Project& project) {
  return [&project](const std::string& name) {
    const Table* table = find_kylin_table(project, name);
    if (table == nullptr) {
      throw kylin::fault("Project {} has no table {}. A system admin must define it first.", project.name(),
                         name);
    }
    return TableDefinition{.name = table->definition.name, .declared = table->schema.columns};
  };
}

kylin::ModelParts parts_of(const Model& model) {
  kylin::ModelParts parts{model.definition, model.bound};
  for (const Table* table : model.tables) {
    parts.columns.push_back(table->schema.columns);
  }
  return parts;
}

}  // namespace cubit::engine
