#include "model/kylin/notes.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace cubit::kylin {
namespace {

/// Removes the definition, and puts the reason in the place of its other notes.
template <class Definition>
void refuse(std::vector<Definition>& definitions, std::vector<Note>& notes, const std::string& kind,
            const std::string& name, const std::string& reason) {
  const std::string object = kind + ' ' + name;
  std::erase_if(definitions, [&](const Definition& one) { return same_name(one.name.text, name); });
  std::erase_if(notes, [&](const Note& note) { return note.object == object; });
  notes.push_back({object, Note::Kind::kRefused, reason});
}

}  // namespace

std::string_view name_of(Note::Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>({"refused", "warning", "ignored", "differs"});
  return kNames.at(static_cast<std::size_t>(kind));
}

void ImportedProject::refuse_table(const std::string& name, const std::string& reason) {
  refuse(definition.tables, notes, "table", name, reason);
  const auto is_joined = [&](const JoinDefinition& join) { return join.table.text == name; };
  for (const ModelDefinition& model : std::vector(definition.models)) {
    if (model.fact.text == name || std::ranges::any_of(model.joins, is_joined)) {
      refuse_model(model.name.text, fmt::format("Its table {} was refused. {}", name, reason));
    }
  }
}

void ImportedProject::refuse_model(const std::string& name, const std::string& reason) {
  refuse(definition.models, notes, "model", name, reason);
  for (const CubeDefinition& cube : std::vector(definition.cubes)) {
    if (cube.model.text == name) {
      refuse_cube(cube.name.text, fmt::format("Its model {} was refused. {}", name, reason));
    }
  }
}

void ImportedProject::refuse_cube(const std::string& name, const std::string& reason) {
  refuse(definition.cubes, notes, "cube", name, reason);
}

}  // namespace cubit::kylin
