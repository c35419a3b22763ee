#include "catalog/streams.hpp"

#include "catalog/changes.hpp"
#include "catalog/schema.hpp"

namespace cubit::catalog {

StreamRows read_stream_rows(Reader& reader, const CubeKey& key) {
  StreamRows rows;
  reader.connection().select("file, offsets, dead_letter_file", "streams WHERE project = ? AND cube = ?",
                             {key.project, key.cube}, [&](Row& row) {
                               StreamRow& read = rows[row.text()];
                               read = {row.text(), row.text()};
                             });
  return rows;
}

void put_stream_row(Writer& writer, const CubeKey& key, const std::string& file, const StreamRow& row) {
  writer.connection().execute("DELETE FROM streams WHERE project = ? AND cube = ? AND file = ?",
                              {key.project, key.cube, file});
  writer.connection().insert(kStreams.name, kStreams.columns,
                             {key.project, key.cube, file, row.offsets, row.dead_letter_file});
  note_change(writer, key);
}

void replace_dictionary_chunks(Writer& writer, const std::string& project, const std::string& dictionary,
                               std::size_t position, std::span<const std::string> files,
                               const std::string& joined, Time now) {
  std::vector<std::string> kept = {joined};
  writer.connection().select(
      "file", "dictionary_chunks WHERE project = ? AND dictionary = ? AND position >= ? ORDER BY position",
      {project, dictionary, position + files.size()}, [&](Row& row) { kept.push_back(row.text()); });
  writer.connection().execute(
      "DELETE FROM dictionary_chunks WHERE project = ? AND dictionary = ? AND position >= ?",
      {project, dictionary, position});
  for (const std::string& file : kept) {
    writer.add_dictionary_chunk(project, dictionary, position++, file);
  }
  for (const std::string& file : files) {
    writer.connection().insert(kRetiredFiles.name, kRetiredFiles.columns, {file, now});
  }
}

}  // namespace cubit::catalog
