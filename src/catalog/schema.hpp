#pragma once

#include <array>
#include <string_view>

#include "catalog/connection.hpp"

namespace cubit::catalog {

/// A table of the current version of the metastore.
struct Table {
  std::string_view name;
  std::string_view columns;
};

inline constexpr Table kDefinitions{"definitions",
                                    "project, position, kind, name, written, resolved, flat_view, version"};
inline constexpr Table kCubeSettings{"cube_settings", "project, cube, enabled, retained_from"};
inline constexpr Table kSegments{
    "segments",
    "project, cube, file, range_start, range_end, first_time, row_count, cells, bytes, "
    "checked, contents, lookups, witness, built_with"};
inline constexpr Table kInputs{"inputs",
                               "project, cube, file, path, signature, range_start, range_end, marked"};
inline constexpr Table kExtents{"extents", "project, cube, path, signature, range_start, range_end"};
inline constexpr Table kLookupCopies{"lookup_copies", "project, cube, lookups, file"};
inline constexpr Table kDictionaryChunks{"dictionary_chunks", "project, dictionary, position, file"};
inline constexpr Table kDictionaryUsers{"dictionary_users", "project, cube, dictionary"};
inline constexpr Table kRetiredFiles{"retired_files", "file, retired"};
inline constexpr Table kJobs{
    "jobs",
    "id, project, cube, kind, range_start, range_end, forced, status, started, ended, error, "
    "request, submitter, priority, routine, queued, node, progress, interruptions, submitted, changed"};
inline constexpr Table kCounters{"counters", "name, latest"};
inline constexpr Table kEvents{"events", "kind, project, cube, message, job, happened, id"};
inline constexpr Table kJobSteps{"job_steps", "job, position, name, microseconds, done, unit"};
inline constexpr Table kJobLog{"job_log", "job, position, logged, line"};
inline constexpr Table kStreams{"streams", "project, cube, file, offsets, dead_letter_file"};
inline constexpr Table kClaims{"claims", "project, cube, job, range_start, range_end"};
inline constexpr Table kDocuments{"documents", "kind, project, name, content"};
inline constexpr Table kChanges{"changes", "project, cube, mark"};
inline constexpr Table kQueries{"queries",
                                "id, began, project, user_name, statement, runs, microseconds, row_count, "
                                "cells_read, route, cubes, cuboids, cached, reason"};
inline constexpr Table kQueryTotals{
    "query_totals",
    "minute_start, project, queries, from_cubes, from_source, cached, failed, microseconds, buckets"};
inline constexpr Table kQueryShapes{"query_shapes",
                                    "project, cube, day_start, digest, shape, queries, cells_read"};

// What a backup carries.
inline constexpr std::array kTables = {
    kDefinitions,  //
    kCubeSettings, kSegments,    kInputs,      kExtents,          kLookupCopies,    kRetiredFiles, kJobs,
    kJobSteps,     kJobLog,      kClaims,      kDictionaryChunks, kDictionaryUsers, kDocuments,    kChanges,
    kQueries,      kQueryTotals, kQueryShapes, kCounters,         kEvents,          kStreams,
};

/// Whether the metastore has the current version. Throws UserError(kNewerFormat) if it has a later one.
bool is_current(Connection& connection);

/// Brings an empty or older metastore to the current version. Call it in a writing transaction.
void migrate(Connection& connection);

}  // namespace cubit::catalog
