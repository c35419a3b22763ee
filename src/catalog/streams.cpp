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

}  // namespace cubit::catalog
