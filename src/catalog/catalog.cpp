#include "catalog/catalog.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.hpp"
#include "catalog/changes.hpp"
#include "catalog/connection.hpp"
#include "catalog/lease.hpp"
#include "catalog/location.hpp"
#include "catalog/postgresql/leases.hpp"
#include "catalog/schema.hpp"
#include "catalog/unreachable.hpp"

namespace cubit::catalog {

Catalog::Catalog(const std::string& location)
    : connection_(std::make_unique<Connection>(location)),
      leases_(is_postgresql(location)
                  ? postgresql::open_leases(location)
                  : file_leases(std::filesystem::path(location).replace_filename("leases"))) {
  if (!read([&](Reader&) { return is_current(*connection_); })) {
    write([&](Writer&) {
      if (is_postgresql(location) && !connection_->has_table("metastore")) {
        throw UserError(ErrorCode::kNotFound,
                        "{} holds no metastore. Correct the home's metastore.url, or restore that database.",
                        location);
      }
      migrate(*connection_);
    });
  }
}

Catalog::~Catalog() = default;

void Catalog::run(bool writing, const std::function<void(Writer&)>& action) {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) {
    // Whoever has the connection may be waiting out a timeout.
    if (connection_->is_away()) {
      throw Unreachable("the last try to connect failed");
    }
    lock.lock();
  }
  if (writing) {
    connection_->begin_writing();
  } else {
    connection_->begin_reading();
  }
  try {
    Writer writer(*connection_);
    action(writer);
    if (writing) {
      leases_->confirm(*connection_);
    }
    connection_->commit();
  } catch (...) {
    connection_->roll_back();
    throw;
  }
}

std::vector<std::string> Reader::projects() {
  std::vector<std::string> names;
  connection().select("DISTINCT project", "definitions ORDER BY project", {},
                      [&](Row& row) { names.push_back(row.text()); });
  return names;
}

std::vector<Definition> Reader::definitions(const std::string& project) {
  std::vector<Definition> found;
  connection().select(
      "kind, name, written, resolved, flat_view, version", "definitions WHERE project = ? ORDER BY position",
      {project}, [&](Row& row) {
        found.push_back({row.text(), row.text(), row.text(), row.text(), row.text(), row.text()});
      });
  return found;
}

void Writer::put_definitions(const std::string& project, std::span<const Definition> definitions) {
  connection().execute("DELETE FROM definitions WHERE project = ?", {project});
  note_change(*this, {project});
  std::size_t position = 0;
  for (const Definition& one : definitions) {
    connection().insert(
        kDefinitions.name, kDefinitions.columns,
        {project, position++, one.kind, one.name, one.written, one.resolved, one.view, one.version});
  }
}

std::optional<std::string> Reader::cube_version(const CubeKey& key) {
  std::optional<std::string> version;
  connection().select("version", "definitions WHERE project = ? AND kind = 'cube' AND name = ?",
                      {key.project, key.cube}, [&](Row& row) { version = row.text(); });
  return version;
}

CubeSettings Reader::settings(const CubeKey& key) {
  CubeSettings found;
  connection().select("enabled, retained_from", "cube_settings WHERE project = ? AND cube = ?",
                      {key.project, key.cube},
                      [&](Row& row) { found = {row.integer() != 0, row.integer()}; });
  return found;
}

void Writer::put_settings(const CubeKey& key, const CubeSettings& settings) {
  connection().execute("DELETE FROM cube_settings WHERE project = ? AND cube = ?", {key.project, key.cube});
  connection().insert(kCubeSettings.name, kCubeSettings.columns,
                      {key.project, key.cube, settings.enabled, settings.retained_from});
  note_change(*this, key);
}

std::int64_t Writer::next_number(std::string_view counter) {
  connection().execute(
      "INSERT INTO counters VALUES (?, 1) ON CONFLICT (name) DO UPDATE SET latest = counters.latest + 1",
      {counter});
  std::int64_t number = 0;
  connection().select("latest", "counters WHERE name = ?", {counter},
                      [&](Row& row) { number = row.integer(); });
  return number;
}

Dump Reader::dump() {
  Dump rows;
  for (const Table& table : kTables) {
    auto& copies = rows[std::string(table.name)];
    connection().select(table.columns, table.name, {}, [&](Row& row) {
      for (std::string& value : copies.emplace_back(column_count(table.columns))) {
        value = row.text();
      }
    });
  }
  return rows;
}

void Writer::load(const Dump& dump) {
  for (const Table& table : kTables) {
    connection().execute(fmt::format("DELETE FROM {}", table.name));
    for (const std::vector<std::string>& row : dump.at(std::string(table.name))) {
      connection().insert(table.name, table.columns, Parameters(row.begin(), row.end()));
    }
  }
}

}  // namespace cubit::catalog
