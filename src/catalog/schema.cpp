#include "catalog/schema.hpp"

#include <span>

#include "base/error.hpp"
#include "catalog/location.hpp"

namespace cubit::catalog {
namespace {

struct Migration {
  int version;
  std::string_view sql;
};

// The statements that lead to each version. Add to the end; never change one that was released.
constexpr auto kMigrations = std::to_array<Migration>({
    {1, "CREATE TABLE metastore (version BIGINT NOT NULL)"},
    {1, "INSERT INTO metastore VALUES (0)"},
    {1, R"(CREATE TABLE definitions (
             project TEXT NOT NULL, position BIGINT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
             written TEXT NOT NULL, resolved TEXT NOT NULL, flat_view TEXT NOT NULL, version TEXT NOT NULL,
             PRIMARY KEY (project, kind, name)))"},
    {1, R"(CREATE TABLE cube_settings (
             project TEXT NOT NULL, cube TEXT NOT NULL, enabled BIGINT NOT NULL, retained_from BIGINT NOT NULL,
             PRIMARY KEY (project, cube)))"},
    {1, R"(CREATE TABLE segments (
             project TEXT NOT NULL, cube TEXT NOT NULL, file TEXT NOT NULL,
             range_start BIGINT NOT NULL, range_end BIGINT NOT NULL, first_time BIGINT NOT NULL,
             row_count BIGINT NOT NULL, cells BIGINT NOT NULL, bytes BIGINT NOT NULL, checked BIGINT NOT NULL,
             contents TEXT NOT NULL, lookups TEXT NOT NULL, witness TEXT NOT NULL, built_with TEXT NOT NULL,
             PRIMARY KEY (project, cube, range_start), UNIQUE (file)))"},
    {1, R"(CREATE TABLE inputs (
             project TEXT NOT NULL, cube TEXT NOT NULL, file TEXT NOT NULL,
             path TEXT NOT NULL, signature TEXT NOT NULL, range_start BIGINT NOT NULL, range_end BIGINT NOT NULL,
             marked BIGINT NOT NULL))"},
    {1, "CREATE INDEX inputs_by_segment ON inputs (project, cube, file)"},
    {1, R"(CREATE TABLE extents (
             project TEXT NOT NULL, cube TEXT NOT NULL, path TEXT NOT NULL, signature TEXT NOT NULL,
             range_start BIGINT NOT NULL, range_end BIGINT NOT NULL))"},
    {1, "CREATE INDEX extents_by_path ON extents (project, cube, path)"},
    {1, R"(CREATE TABLE lookup_copies (
             project TEXT NOT NULL, cube TEXT NOT NULL, lookups TEXT NOT NULL, file TEXT NOT NULL))"},
    {1, "CREATE TABLE retired_files (file TEXT NOT NULL, retired BIGINT NOT NULL)"},
    {1, R"(CREATE TABLE jobs (
             id BIGINT PRIMARY KEY, project TEXT NOT NULL, cube TEXT NOT NULL, kind TEXT NOT NULL,
             range_start BIGINT NOT NULL, range_end BIGINT NOT NULL, forced BIGINT NOT NULL,
             status TEXT NOT NULL, started BIGINT NOT NULL, ended BIGINT NOT NULL, error TEXT NOT NULL))"},
    {1, R"(CREATE TABLE job_steps (
             job BIGINT NOT NULL, position BIGINT NOT NULL, name TEXT NOT NULL,
             microseconds BIGINT NOT NULL, done BIGINT NOT NULL, unit TEXT NOT NULL, PRIMARY KEY (job, position)))"},
    {1, R"(CREATE TABLE job_log (
             job BIGINT NOT NULL, position BIGINT NOT NULL, logged BIGINT NOT NULL, line TEXT NOT NULL,
             PRIMARY KEY (job, position)))"},
    {1, R"(CREATE TABLE claims (
             project TEXT NOT NULL, cube TEXT NOT NULL, job BIGINT NOT NULL,
             range_start BIGINT NOT NULL, range_end BIGINT NOT NULL))"},
    {1, R"(CREATE TABLE dictionary_chunks (
             project TEXT NOT NULL, dictionary TEXT NOT NULL, position BIGINT NOT NULL, file TEXT NOT NULL,
             PRIMARY KEY (project, dictionary, position)))"},
    {1, R"(CREATE TABLE dictionary_users (
             project TEXT NOT NULL, cube TEXT NOT NULL, dictionary TEXT NOT NULL,
             PRIMARY KEY (project, cube, dictionary)))"},
    {2, "ALTER TABLE jobs ADD COLUMN request TEXT NOT NULL DEFAULT ''"},
    {2, "ALTER TABLE jobs ADD COLUMN submitter TEXT NOT NULL DEFAULT ''"},
    {2, "ALTER TABLE jobs ADD COLUMN priority BIGINT NOT NULL DEFAULT 0"},
    {2, "ALTER TABLE jobs ADD COLUMN routine BIGINT NOT NULL DEFAULT 0"},
    {2, "ALTER TABLE jobs ADD COLUMN queued BIGINT NOT NULL DEFAULT 0"},
    {2, "ALTER TABLE jobs ADD COLUMN node TEXT NOT NULL DEFAULT ''"},
    {2, "ALTER TABLE jobs ADD COLUMN progress BIGINT NOT NULL DEFAULT 0"},
    {2, "ALTER TABLE jobs ADD COLUMN interruptions BIGINT NOT NULL DEFAULT 0"},
    {2, "ALTER TABLE jobs ADD COLUMN submitted BIGINT NOT NULL DEFAULT 0"},
    {2, "ALTER TABLE jobs ADD COLUMN changed BIGINT NOT NULL DEFAULT 0"},
    {2, "UPDATE jobs SET submitted = started, changed = CASE ended WHEN 0 THEN started ELSE ended END"},
    {2, "UPDATE jobs SET progress = 100 WHERE status = 'FINISHED'"},
    {2, "CREATE INDEX jobs_by_status ON jobs (status)"},
    {2, "CREATE INDEX jobs_by_cube ON jobs (project, cube)"},
    {2, "CREATE TABLE counters (name TEXT PRIMARY KEY, latest BIGINT NOT NULL)"},
    {2, "INSERT INTO counters SELECT 'jobs', COALESCE(MAX(id), 0) FROM jobs"},
    {2, R"(CREATE TABLE events (
             id BIGINT PRIMARY KEY, kind TEXT NOT NULL, project TEXT NOT NULL, cube TEXT NOT NULL,
             message TEXT NOT NULL, job BIGINT NOT NULL, happened BIGINT NOT NULL))"},
    {2, R"(CREATE TABLE leases (
             number BIGINT PRIMARY KEY, holder BIGINT NOT NULL, term BIGINT NOT NULL, expires BIGINT NOT NULL))"},
    {2, R"(CREATE TABLE documents (
             kind TEXT NOT NULL, project TEXT NOT NULL, name TEXT NOT NULL, content TEXT NOT NULL,
             PRIMARY KEY (kind, project, name)))"},
    {2, R"(CREATE TABLE streams (
             project TEXT NOT NULL, cube TEXT NOT NULL, file TEXT NOT NULL, offsets TEXT NOT NULL,
             dead_letter_file TEXT NOT NULL, PRIMARY KEY (project, cube, file)))"},
    {2, R"(CREATE TABLE changes (
             project TEXT NOT NULL, cube TEXT NOT NULL, mark BIGINT NOT NULL, PRIMARY KEY (project, cube)))"},
    {2, R"(CREATE TABLE queries (
             id BIGINT PRIMARY KEY, began BIGINT NOT NULL, project TEXT NOT NULL, user_name TEXT NOT NULL,
             statement TEXT NOT NULL, runs BIGINT NOT NULL, microseconds BIGINT NOT NULL, row_count BIGINT NOT NULL,
             cells_read BIGINT NOT NULL, route TEXT NOT NULL, cubes TEXT NOT NULL, cuboids TEXT NOT NULL,
             cached BIGINT NOT NULL, reason TEXT NOT NULL))"},
    {2, R"(CREATE TABLE query_totals (
             minute_start BIGINT NOT NULL, project TEXT NOT NULL, queries BIGINT NOT NULL,
             from_cubes BIGINT NOT NULL, from_source BIGINT NOT NULL, cached BIGINT NOT NULL, failed BIGINT NOT NULL,
             microseconds BIGINT NOT NULL, buckets TEXT NOT NULL, PRIMARY KEY (minute_start, project)))"},
    {2, R"(CREATE TABLE query_shapes (
             project TEXT NOT NULL, cube TEXT NOT NULL, day_start BIGINT NOT NULL, digest TEXT NOT NULL,
             shape TEXT NOT NULL, queries BIGINT NOT NULL, cells_read BIGINT NOT NULL,
             PRIMARY KEY (project, cube, day_start, digest)))"},
    {2, "CREATE INDEX query_shapes_by_day ON query_shapes (day_start)"},
});

constexpr int kVersion = kMigrations.back().version;

constexpr int kMoved = -1;

std::int64_t version_of(Connection& connection) {
  std::int64_t version = 0;
  if (connection.has_table("metastore")) {
    connection.select("version", "metastore", {}, [&](Row& row) { version = row.integer(); });
  }
  return version;
}

std::int64_t stored_version(Connection& connection) {
  const std::int64_t version = version_of(connection);
  if (version == kMoved) {
    throw UserError(
        ErrorCode::kNotFound,
        "The metastore has been moved from here. The home's metastore.url must name its new place.");
  }
  if (version > kVersion) {
    throw UserError(ErrorCode::kNewerFormat,
                    "The metastore has version {}, and this cubit reads up to version {}. Upgrade cubit.",
                    version, kVersion);
  }
  return version;
}

}  // namespace

bool is_current(Connection& connection) { return stored_version(connection) == kVersion; }

void migrate(Connection& connection) {
  const std::int64_t version = stored_version(connection);
  for (const Migration& migration : kMigrations) {
    if (migration.version > version) {
      connection.execute(migration.sql);
    }
  }
  connection.execute("UPDATE metastore SET version = ?", {kVersion});
}

void create_metastore(const std::string& location) {
  Connection connection(location);
  connection.begin_writing();
  if (version_of(connection) == kMoved) {
    connection.execute("DROP TABLE metastore");
  }
  migrate(connection);
  connection.commit();
}

void take_time(Writer& writer, std::string_view location) {
  if (is_postgresql(location)) {
    writer.connection().execute("SET LOCAL idle_in_transaction_session_timeout = 0");
  }
}

void retire_metastore(Writer& writer) {
  constexpr std::string_view kCreate = "CREATE TABLE ";
  for (const Migration& migration : std::span(kMigrations).subspan(1)) {
    if (migration.sql.starts_with(kCreate)) {
      const std::string_view rest = migration.sql.substr(kCreate.size());
      writer.connection().execute(fmt::format("DROP TABLE IF EXISTS {}", rest.substr(0, rest.find(' '))));
    }
  }
  writer.connection().execute("UPDATE metastore SET version = ?", {kMoved});
}

}  // namespace cubit::catalog
