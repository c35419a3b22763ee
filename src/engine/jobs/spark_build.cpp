#include "engine/jobs/spark_build.hpp"

#include <algorithm>
#include <filesystem>

#include "engine/definitions/used_columns.hpp"
#include "source/hive/spark_table.hpp"

namespace cubit::engine {
namespace {

std::vector<ColumnDefinition> columns_to_export(const Cube& cube, const Table& table) {
  // A segment has a digest of the whole rows of tables that are joined one-to-many.
  if (std::ranges::count(std::span(cube.model->tables).subspan(1), &table) > 0 &&
      std::ranges::any_of(cube.model->bound.nodes, &ModelNode::one_to_many)) {
    return table.schema.columns;
  }
  std::vector<ColumnDefinition> columns = used_columns(cube, table);
  for (const ColumnDefinition& column : table.schema.columns) {
    const bool tells_time = &table == &cube.fact() && cube.model->partitioning &&
                            std::ranges::count(cube.model->partitioning->columns(), column.name) > 0;
    if (tells_time && std::ranges::count(columns, column) == 0) {
      columns.push_back(column);
    }
  }
  return columns.empty() ? std::vector{table.schema.columns.front()} : columns;
}

/// The cube's settings, and what Spark must know beyond them.
SparkSettings spark_settings_of(const Cube& cube) {
  SparkSettings settings = job_settings_of(cube.definition).spark;
  settings.properties.try_emplace("spark.app.name",
                                  fmt::format("cubit {}.{}", cube.key.project, cube.name()));
  const SourceDefinition* metastore = nullptr;
  for (const Table* table : cube.model->tables) {
    if (!source::hive::needs_spark(table->schema)) {
      continue;
    }
    if (metastore != nullptr && metastore != table->origin) {
      throw UserError(
          ErrorCode::kUnsupported,
          "Spark reads from one metastore, but cube {} needs it for sources '{}' and '{}'. Load its "
          "tables from one.",
          cube.name(), metastore->name.text, table->origin->name.text);
    }
    metastore = table->origin;
  }
  if (metastore != nullptr) {
    std::string addresses = SourceSettings(*metastore).all().at("hive");
    std::erase(addresses, ' ');
    settings.properties.try_emplace("spark.hadoop.hive.metastore.uris", addresses);
    settings.properties.try_emplace("spark.sql.catalogImplementation", "hive");
  }
  return settings;
}

std::string work_folder(const Home& home, const SparkSettings& settings) {
  const std::filesystem::path in_home = home.new_spill_path();
  return settings.work_folder.empty() ? in_home : settings.work_folder / in_home.filename();
}

}  // namespace

std::string engine_request(const std::string& engine) {
  if (!engine.empty() && engine != "local" && engine != "spark") {
    throw UserError(ErrorCode::kInvalidArgument, "There is no engine '{}'. Choose local or spark.", engine);
  }
  return engine.empty() ? "" : "engine " + engine;
}

bool builds_on_spark(const catalog::Job& job, const Cube& cube) {
  const bool on_spark = job.request == engine_request("spark") ||
                        (job.request != engine_request("local") && job_settings_of(cube.definition).on_spark);
  if (on_spark && (cube.fact().is_live() || cube.fact().is_stream())) {
    throw UserError(
        ErrorCode::kUnsupported,
        "Spark builds cubes over files and Hive tables, but {} comes from a {} source. Build cube {} "
        "with the engine 'local'.",
        cube.fact().name(), name_of(kind_of(*cube.fact().origin)), cube.name());
  }
  for (const Table* table : cube.model->tables) {
    if (!on_spark && source::hive::needs_spark(table->schema)) {
      throw source::hive::spark_refusal(table->schema);
    }
  }
  return on_spark;
}

SparkBuild::SparkBuild(const Home& home, Listings& listings, const Cube& cube)
    : listings_(listings),
      cube_(cube),
      settings_(spark_settings_of(cube)),
      cluster_(spark::make_spark_cluster(settings_, work_folder(home, settings_))) {
  const Project& project = listings.project();
  for (const Table* table : cube.model->tables) {
    if (source::hive::needs_spark(table->schema)) {
      const auto entry = exported_.try_emplace(table, project.database(), project.source(*table),
                                               table->schema, columns_to_export(cube, *table), *cluster_);
      listings.read_through(*table, entry.first->second);
    }
  }
}

/// Every task must join the same rows, whatever becomes of the tables meanwhile.
std::vector<std::string> SparkBuild::export_lookups(Control& control) {
  std::map<const Table*, std::string> copies;
  std::vector<std::string> selects(1);
  for (const Table* table : std::span(cube_.model->tables).subspan(1)) {
    if (!copies.contains(table)) {
      copies[table] =
          spark::export_select(listings_.project().database(), listings_.select(*table, control),
                               table->schema, columns_to_export(cube_, *table), *cluster_, control);
      listings_.confirm(*table, listings_.listing(*table).parts);
    }
    selects.push_back(copies[table]);
  }
  return selects;
}

std::vector<spark::FileRows> SparkBuild::rows_of(const Target& target, Control& control) const {
  const auto exported = exported_.find(&cube_.fact());
  std::vector<spark::FileRows> rows;
  for (auto& [predicate, parts] : parts_by_predicate(*cube_.model, target.portions)) {
    rows.push_back(exported != exported_.end() ? exported->second.rows_of(parts, predicate, control)
                                               : spark::FileRows{.source = &listings_.source(cube_.fact()),
                                                                 .parts = std::move(parts),
                                                                 .predicate = predicate});
  }
  return rows;
}

build::Summary SparkBuild::aggregate(const Target& target, WritableFile& file,
                                     const build::Resources& resources) {
  Control& control = resources.control;
  const Table& fact = cube_.fact();
  if (!build_) {
    build_.emplace(*cluster_, settings_, listings_.project().database(), cube_.bound(),
                   export_lookups(control));
  }
  const std::vector<spark::FileRows> rows = rows_of(target, control);
  std::vector<std::string> splits =
      spark::split_rows(rows, cluster_->slots(control), settings_.split_bytes, control);
  if (splits.empty()) {
    splits.push_back(listings_.source(fact).select({}, "", control));
  }
  return build_->write(splits, file, resources);
}

}  // namespace cubit::engine
