#include "engine/freshness/database_check.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "catalog/changes.hpp"
#include "catalog/documents.hpp"
#include "engine/definitions/used_columns.hpp"
#include "engine/freshness/listings.hpp"
#include "source/databases/table_source.hpp"

namespace cubit::engine {
namespace {

namespace databases = source::databases;

/// {"time": ..., "tables": {name: [[part, signature, bytes], ...]}}, named for its cube.
constexpr std::string_view kDocumentKind = "database check";

std::vector<std::string> parts_built_from(Home& home, const Cube& cube) {
  std::set<std::string> names;
  for (const catalog::SegmentRecord& segment :
       home.catalog().read([&](catalog::Reader& reader) { return reader.segments(cube.key); })) {
    for (const catalog::Input& input : segment.inputs) {
      names.insert(input.file.path);
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace

struct DatabaseCheck::Checked {
  Check check;
  std::unique_ptr<source::Source> source;
};

DatabaseCheck::DatabaseCheck(Home& home, const Project& project, const Cube& cube, Control& control)
    : DatabaseCheck(home, project, cube, std::string()) {
  control_ = &control;
}

DatabaseCheck::DatabaseCheck(Home& home, const Project& project, const Cube& cube, const std::string& stored)
    : home_(home), project_(project), cube_(cube), time_(home.now()) {
  for (const Table* table : cube.model->tables) {
    if (table->is_live()) {
      tables_.try_emplace(table);
      views_.try_emplace(table->origin);
    }
  }
  if (stored.empty()) {
    return;
  }
  const nlohmann::json document = nlohmann::json::parse(stored);
  time_ = document.at("time");
  for (const auto& [table, parts] : document.at("tables").items()) {
    source::Listing& listing = stored_[table];
    for (const nlohmann::json& part : parts) {
      listing.parts.push_back({part.at(0), part.at(1), part.at(2)});
    }
  }
}

DatabaseCheck::~DatabaseCheck() = default;

void DatabaseCheck::check_now(const Table& table, Checked& result) const {
  const databases::DatabaseTable remote{*table.origin, table.definition, table.schema};
  const bool is_fact = &table == &cube_.fact();
  databases::Interest interest{.partitioning = is_fact ? cube_.model->partitioning : std::nullopt};
  std::shared_ptr<databases::View> view;
  if (control_ != nullptr) {
    view = views_.at(table.origin).get([&] {
      return std::make_unique<std::shared_ptr<databases::View>>(
          databases::open_view(*table.origin, *control_));
    });
    std::ranges::transform(used_columns(cube_, table), std::back_inserter(interest.columns),
                           &ColumnDefinition::name);
    result.check.listing = databases::check_table(
        project_.database(), remote, view, interest,
        is_fact ? parts_built_from(home_, cube_) : std::vector<std::string>(), *control_);
  } else if (const auto stored = stored_.find(lower_case(table.name())); stored != stored_.end()) {
    result.check.listing = stored->second;
  } else {
    throw UserError(ErrorCode::kBadSource, "No build has checked it yet. Run 'cubit build {}'.",
                    cube_.name());
  }
  result.source = databases::open_checked(remote, view, result.check.listing, interest.partitioning);
}

const DatabaseCheck::Checked& DatabaseCheck::checked(const Table& table) const {
  return tables_.at(&table).get([&] {
    auto result = std::make_unique<Checked>();
    result->check.time = time_;
    try {
      check_now(table, *result);
    } catch (const UserError& error) {
      if (error.code() == ErrorCode::kCancelled) {
        throw;
      }
      result->check.failure = error;
    }
    return result;
  });
}

const Check& DatabaseCheck::check(const Table& table) const { return checked(table).check; }

const source::Source& DatabaseCheck::source(const Table& table) const {
  const Checked& found = checked(table);
  if (found.check.failure) {
    throw UserError(*found.check.failure);
  }
  return *found.source;
}

void DatabaseCheck::store(catalog::Writer& writer) const {
  nlohmann::json tables = nlohmann::json::object();
  for (const auto& [table, unused] : tables_) {
    nlohmann::json& parts = tables[lower_case(table->name())] = nlohmann::json::array();
    for (const source::Part& part : check(*table).listing.parts) {
      parts.push_back({part.name, part.signature, part.bytes});
    }
  }
  const nlohmann::json document = {{"time", time_}, {"tables", std::move(tables)}};
  catalog::put_document(writer, kDocumentKind, {cube_.key.project, cube_.key.cube, document.dump()});
  catalog::note_change(writer, cube_.key);
}

bool reads_databases(const Cube& cube) { return std::ranges::any_of(cube.model->tables, &Table::is_live); }

std::shared_ptr<const DatabaseCheck> check_databases(Home& home, const Project& project, const Cube& cube,
                                                     Control& control) {
  return reads_databases(cube) ? std::make_shared<DatabaseCheck>(home, project, cube, control) : nullptr;
}

std::shared_ptr<const DatabaseCheck> last_database_check(Home& home, const Project& project, const Cube& cube,
                                                         const CubeRecords& records) {
  return reads_databases(cube) ? std::make_shared<DatabaseCheck>(home, project, cube, records.database_check)
                               : nullptr;
}

std::string stored_database_check(catalog::Reader& reader, const Cube& cube) {
  return reads_databases(cube)
             ? catalog::find_document(reader, kDocumentKind, cube.key.project, cube.key.cube).value_or("")
             : "";
}

std::string find_unreachable_database(const Cube& cube, Control& control) {
  std::set<const SourceDefinition*> tried;
  try {
    for (const Table* table : cube.model->tables) {
      if (table->is_live() && tried.insert(table->origin).second) {
        databases::open_view(*table->origin, control);
      }
    }
  } catch (const UserError& error) {
    control.check();
    return error.what();
  }
  return {};
}

}  // namespace cubit::engine
