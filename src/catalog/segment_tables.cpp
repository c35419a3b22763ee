// The part of Reader and Writer that concerns segments and their files.

#include <unordered_map>

#include "base/error.hpp"
#include "catalog/catalog.hpp"
#include "catalog/changes.hpp"
#include "catalog/connection.hpp"
#include "catalog/schema.hpp"

namespace cubit::catalog {
namespace {

std::vector<std::string> files_from(Connection& connection, std::string_view rest,
                                    const Parameters& parameters) {
  std::vector<std::string> files;
  connection.select("file", rest, parameters, [&](Row& row) { files.push_back(row.text()); });
  return files;
}

}  // namespace

std::vector<SegmentRecord> Reader::segments(const CubeKey& key) {
  std::vector<SegmentRecord> found;
  std::unordered_map<std::string, std::size_t> positions;
  connection().select(
      "file, range_start, range_end, first_time, row_count, cells, bytes, checked, contents, lookups, "
      "witness, built_with",
      "segments WHERE project = ? AND cube = ? ORDER BY range_start", {key.project, key.cube}, [&](Row& row) {
        found.push_back({.file = row.text(),
                         .range = {row.integer(), row.integer()},
                         .first_time = row.integer(),
                         .rows = row.count(),
                         .cells = row.count(),
                         .bytes = row.count(),
                         .checked = row.integer(),
                         .contents = row.text(),
                         .lookups = row.text(),
                         .witness = row.text(),
                         .built_with = row.text()});
        positions.emplace(found.back().file, found.size() - 1);
      });
  connection().select("file, path, signature, range_start, range_end, marked",
                      "inputs WHERE project = ? AND cube = ?", {key.project, key.cube}, [&](Row& row) {
                        SegmentRecord& segment = found[positions.at(row.text())];
                        segment.inputs.push_back(
                            {{row.text(), row.text()}, {row.integer(), row.integer()}, row.integer() != 0});
                      });
  return found;
}

std::vector<std::string> Reader::segment_files(const CubeKey& key, TimeRange range) {
  return files_from(
      connection(),
      "segments WHERE project = ? AND cube = ? AND range_start < ? AND range_end > ? ORDER BY range_start",
      {key.project, key.cube, range.end, range.start});
}

void Writer::add_segment(const CubeKey& key, const SegmentRecord& segment) {
  note_change(*this, key);
  if (!segment_files(key, segment.range).empty()) {
    throw UserError(ErrorCode::kSegmentOverlap,
                    "Cannot add {} to cube '{}': part of that range is built. Run the command again.",
                    format_range(segment.range), key.cube);
  }
  connection().insert(kSegments.name, kSegments.columns,
                      {key.project, key.cube, segment.file, segment.range.start, segment.range.end,
                       segment.first_time, segment.rows, segment.cells, segment.bytes, segment.checked,
                       segment.contents, segment.lookups, segment.witness, segment.built_with});
  for (const auto& [file, range, marked] : segment.inputs) {
    connection().insert(kInputs.name, kInputs.columns,
                        {key.project, key.cube, segment.file, file.path, file.signature, range.start,
                         range.end, std::int64_t{marked ? 1 : 0}});
  }
}

void Writer::retire_segment(const CubeKey& key, const std::string& file, Time now) {
  note_change(*this, key);
  connection().execute("DELETE FROM segments WHERE file = ?", {file});
  connection().execute("DELETE FROM inputs WHERE project = ? AND cube = ? AND file = ?",
                       {key.project, key.cube, file});
  connection().execute("DELETE FROM streams WHERE project = ? AND cube = ? AND file = ?",
                       {key.project, key.cube, file});
  connection().insert(kRetiredFiles.name, kRetiredFiles.columns, {file, now});
}

void Writer::clear_cube(const CubeKey& key) {
  note_change(*this, key);
  for (const Table& table : {kSegments, kInputs, kExtents, kLookupCopies, kClaims, kStreams}) {
    connection().execute(fmt::format("DELETE FROM {} WHERE project = ? AND cube = ?", table.name),
                         {key.project, key.cube});
  }
  leave_dictionaries(key);
  put_settings(key, {.enabled = settings(key).enabled});
}

void Writer::set_contents(std::span<const std::string> files, const std::string& contents) {
  connection().execute_in("UPDATE segments SET contents = ? WHERE file IN", {contents}, files);
}

void Writer::set_lookups(std::span<const std::string> files, const std::string& lookups) {
  connection().execute_in("UPDATE segments SET lookups = ? WHERE file IN", {lookups}, files);
}

Extents Reader::extents(const CubeKey& key) {
  Extents found;
  connection().select(
      "path, signature, range_start, range_end", "extents WHERE project = ? AND cube = ? ORDER BY path",
      {key.project, key.cube}, [&](Row& row) {
        TimeSet& extent = found.try_emplace(found.end(), FileVersion{row.text(), row.text()})->second;
        extent.add(TimeRange{row.integer(), row.integer()});
      });
  return found;
}

void Writer::put_extent(const CubeKey& key, const FileVersion& file, const TimeSet& extent) {
  connection().execute("DELETE FROM extents WHERE project = ? AND cube = ? AND path = ?",
                       {key.project, key.cube, file.path});
  // A file with no rows is kept as an empty range.
  static constexpr TimeRange kNoRows{0, 0};
  for (const TimeRange range : extent.empty() ? std::span(&kNoRows, 1) : extent.ranges()) {
    connection().insert(kExtents.name, kExtents.columns,
                        {key.project, key.cube, file.path, file.signature, range.start, range.end});
  }
}

void Writer::remove_extent(const CubeKey& key, const FileVersion& file) {
  connection().execute("DELETE FROM extents WHERE project = ? AND cube = ? AND path = ? AND signature = ?",
                       {key.project, key.cube, file.path, file.signature});
}

std::vector<LookupCopy> Reader::lookup_copies(const CubeKey& key) {
  std::vector<LookupCopy> copies;
  connection().select("lookups, file", "lookup_copies WHERE project = ? AND cube = ?",
                      {key.project, key.cube}, [&](Row& row) { copies.push_back({row.text(), row.text()}); });
  return copies;
}

void Writer::replace_derived_copies(const CubeKey& key, std::span<const LookupCopy> copies) {
  note_change(*this, key);
  connection().execute("DELETE FROM lookup_copies WHERE project = ? AND cube = ?", {key.project, key.cube});
  for (const LookupCopy& copy : copies) {
    connection().insert(kLookupCopies.name, kLookupCopies.columns,
                        {key.project, key.cube, copy.lookups, copy.file});
  }
}

void Writer::remove_unused_lookup_copies(const CubeKey& key) {
  if (segment_files(key).empty()) {
    replace_derived_copies(key, {});
  }
}

void Writer::set_witness(std::span<const std::string> files, const std::string& witness) {
  connection().execute_in("UPDATE segments SET witness = ? WHERE file IN", {witness}, files);
}

void Writer::forget_witnesses() { connection().execute("UPDATE segments SET witness = ''"); }

std::vector<std::string> Reader::witnesses() {
  return files_from(connection(),
                    "(SELECT DISTINCT witness AS file FROM segments WHERE witness <> '') AS named", {});
}

std::vector<std::string> Reader::files_in_use() {
  return files_from(
      connection(),
      "segments UNION ALL SELECT file FROM lookup_copies UNION ALL SELECT file FROM dictionary_chunks "
      "UNION ALL SELECT dead_letter_file FROM streams WHERE dead_letter_file <> ''",
      {});
}

std::vector<std::string> Reader::files_retired_after(Time time) {
  return files_from(connection(), "retired_files WHERE retired > ?", {time});
}

void Writer::forget_files_retired_by(Time time) {
  connection().execute("DELETE FROM retired_files WHERE retired <= ?", {time});
}

void Writer::rename_file(const std::string& from, const std::string& to) {
  std::optional<CubeKey> key;
  connection().select("project, cube", "segments WHERE file = ?", {from},
                      [&](Row& row) { key = {row.text(), row.text()}; });
  if (key) {
    note_change(*this, *key);
    connection().execute("UPDATE segments SET file = ? WHERE file = ?", {to, from});
    connection().execute("UPDATE inputs SET file = ? WHERE project = ? AND cube = ? AND file = ?",
                         {to, key->project, key->cube, from});
    connection().execute("UPDATE streams SET file = ? WHERE project = ? AND cube = ? AND file = ?",
                         {to, key->project, key->cube, from});
  } else {
    connection().execute("UPDATE streams SET dead_letter_file = ? WHERE dead_letter_file = ?", {to, from});
    connection().execute("UPDATE lookup_copies SET file = ? WHERE file = ?", {to, from});
    connection().execute("UPDATE dictionary_chunks SET file = ? WHERE file = ?", {to, from});
  }
}

}  // namespace cubit::catalog
