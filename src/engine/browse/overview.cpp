#include "engine/browse/overview.hpp"

#include <algorithm>
#include <map>
#include <sstream>

#include "base/text.hpp"
#include "catalog/documents.hpp"
#include "engine/access/caller.hpp"
#include "engine/access/discretion.hpp"
#include "engine/access/restricted.hpp"
#include "engine/access/visibility.hpp"
#include "engine/admin/cubes.hpp"
#include "engine/core.hpp"
#include "engine/freshness/records.hpp"
#include "engine/home/wording.hpp"
#include "engine/planning/expansion.hpp"
#include "engine/streams/hooks.hpp"

namespace cubit::engine {
namespace {

/// 0 if the segment that would tell has just been replaced, or is damaged: a listing must not fail for that.
double known_row_bytes(Home& home, const Cube& cube, const CubeRecords& records) {
  try {
    return source_row_bytes(home, cube, records);
  } catch (const UserError&) {
    return 0;
  }
}

template <class Entry>
const Entry& pick(const std::vector<const Entry*>& entries, std::string_view project, std::string_view kind,
                  std::string_view name) {
  std::vector<std::string> names;
  for (const Entry* entry : entries) {
    if (same_name(names.emplace_back(entry->definition.name.text), name)) {
      return *entry;
    }
  }
  throw UserError(ErrorCode::kNotFound, "Project '{}' has no {} '{}'.{}", project, kind, name,
                  suggestion(name, names));
}

}  // namespace

Overview::Overview(Core& core, const std::string& project, const Caller* caller)
    : core_(core), caller_(caller) {
  if (caller != nullptr) {
    caller->require(Role::kQuery, project);
  }
  project_ = core.project(project);
  labels_ =
      core.home().catalog().read([&](catalog::Reader& reader) { return ProjectLabels(reader, name()); });
}

bool Overview::has_rules() const { return caller_ != nullptr && caller_->has_rules(name()); }

std::vector<ColumnDefinition> Overview::columns_of(const Table& table) const {
  std::vector<ColumnDefinition> columns = table.schema.columns;
  std::erase_if(columns, [&](const ColumnDefinition& column) {
    return has_rules() && !caller_->sees_column(name(), table.name(), column.name);
  });
  return columns;
}

Relation Overview::relation_of(const std::string& name, const char* kind,
                               std::vector<ColumnDefinition> columns) const {
  const std::size_t dot =
      dialect() == Dialect::kKylin && kind == std::string_view(kTableKind) ? name.find('.') : name.npos;
  return {name, dot == name.npos ? "DEFAULT" : name.substr(0, dot), name.substr(dot + 1), kind,
          std::move(columns)};
}

std::vector<Relation> Overview::tables() const {
  std::vector<Relation> tables;
  for (const Table& table : project_->tables()) {
    if (!has_rules() || sees_relation(*project_, caller_, table.name())) {
      tables.push_back(relation_of(table.name(), kTableKind, columns_of(table)));
      if (table.origin != nullptr) {
        tables.back().origin = kind_of(*table.origin);
      }
    }
  }
  return tables;
}

std::vector<Relation> Overview::relations() const {
  std::vector<Relation> relations = tables();
  const auto add = [&](const std::string& view, const char* kind) {
    if (project_->find_table(view) == nullptr && sees_relation(*project_, caller_, view)) {
      relations.push_back(
          relation_of(view, kind, database_for(*project_, caller_)->describe("FROM " + quote_name(view))));
    }
  };
  for (const Model& model : project_->models()) {
    add(model.definition.name.text, kModelKind);
  }
  for (const ViewDefinition& view : project_->views()) {
    add(view.name.text, kViewKind);
  }
  return relations;
}

Relation Overview::relation(std::string_view name) const {
  std::vector<std::string> names;
  for (Relation& one : relations()) {
    if (same_name(names.emplace_back(one.name), name) || same_name(one.schema + '.' + one.local_name, name) ||
        (one.schema == "DEFAULT" && same_name(one.local_name, name))) {
      return std::move(one);
    }
  }
  throw UserError(ErrorCode::kNotFound, "Project '{}' has no table '{}'.{}", project_->name(), name,
                  suggestion(name, names));
}

std::map<std::string, std::uint64_t> Overview::cardinalities(const Relation& table) const {
  std::istringstream lines(core_.home().catalog().read([&](catalog::Reader& reader) {
    return catalog::find_document(reader, kCardinalities, name(), lower_case(table.name)).value_or("");
  }));
  std::map<std::string, std::uint64_t> counts;
  std::uint64_t count = 0;
  for (std::string column; !has_rules() && std::getline((lines >> count).ignore(), column);) {
    if (std::ranges::count(table.columns, column, &ColumnDefinition::name) > 0) {
      counts[column] = count;
    }
  }
  return counts;
}

std::vector<const Model*> Overview::models() const {
  std::vector<const Model*> models;
  for (const Model& model : project_->models()) {
    if (sees_model(*project_, caller_, model)) {
      models.push_back(&model);
    }
  }
  return models;
}

const Model& Overview::model(std::string_view name) const {
  return pick(models(), project_->name(), kModelKind, name);
}

kylin::ModelParts Overview::parts(const Model& model) const {
  kylin::ModelParts parts{model.definition, model.bound};
  for (const Table* table : model.tables) {
    parts.columns.push_back(columns_of(*table));
  }
  return parts;
}

std::vector<const Cube*> Overview::cubes() const {
  std::vector<const Cube*> cubes;
  for (const Cube& cube : project_->cubes()) {
    if (sees_cube(*project_, caller_, cube)) {
      cubes.push_back(&cube);
    }
  }
  return cubes;
}

const Cube& Overview::cube(std::string_view name) const {
  return pick(cubes(), project_->name(), kCubeKind, name);
}

CubeState Overview::state(const Cube& cube) const {
  const bool counts_rows = !has_rules() || std::ranges::all_of(cube.model->tables, [&](const Table* table) {
    const TableRules* rules = caller_->rules_of(name(), table->name());
    return rules == nullptr || rules->row_conditions.empty();
  });
  CubeState state;
  CubeRecords records;
  TimeSet built;
  core_.home().catalog().read([&](catalog::Reader& reader) {
    state.enabled = reader.settings(cube.key).enabled;
    records.segments = reader.segments(cube.key);
    records.dictionaries = reader.dictionaries(cube.key);
    for (const catalog::SegmentRecord& segment : records.segments) {
      state.segments.push_back({segment_name(cube, segment.range), segment.range, SegmentStatus::kReady,
                                counts_rows ? segment.rows : 0, counts_rows ? segment.cells : 0,
                                segment.bytes, segment.checked});
      ++state.ready_segments;
      state.rows += state.segments.back().rows;
      state.bytes += segment.bytes;
      state.built = std::max(state.built, segment.checked);
      built.add(segment.range);
    }
    for (const catalog::Claim& claim : reader.claims(cube.key)) {
      const bool failed = claim.status == catalog::JobStatus::kFailed;
      state.segments.push_back({.name = segment_name(cube, claim.range),
                                .range = claim.range,
                                .status = failed ? SegmentStatus::kError : SegmentStatus::kNew,
                                .job = claim.job});
    }
  });
  state.row_bytes = known_row_bytes(core_.home(), cube, records);
  std::ranges::stable_sort(state.segments, {},
                           [](const SegmentState& segment) { return segment.range.start; });
  if (!built.empty()) {
    state.covered = built.hull();
    const TimeSet gaps = TimeSet(state.covered).without(built);
    state.gaps.assign(gaps.ranges().begin(), gaps.ranges().end());
  }
  return state;
}

SegmentListing Overview::check(const Cube& cube) const {
  SegmentListing listing = list_segments(core_.home(), project_, cube);
  if (!sees_details(name(), caller_)) {
    listing.warnings.clear();
    for (SegmentInfo& segment : listing.segments) {
      segment = {.name = segment.name,
                 .status = segment.status,
                 .stale = segment.stale.empty() ? "" : "the next build will change it",
                 .frozen = segment.frozen};
    }
  }
  return listing;
}

std::string Overview::flat_select(const Model& model, TimeRange range) const {
  if (caller_ != nullptr) {
    caller_->require_no_rules(name(), "read a model's SQL");
  }
  if (!model.partitioning || range == TimeRange{}) {
    return model.stored->view;
  }
  return fmt::format("SELECT * FROM ({}) WHERE {}", model.stored->view, model.partitioning->predicate(range));
}

}  // namespace cubit::engine
