#include "catalog/changes.hpp"

#include <random>

#include "catalog/schema.hpp"

namespace cubit::catalog {

Changes read_changes(Reader& reader) {
  Changes changes;
  reader.connection().select(kChanges.columns, kChanges.name, {}, [&](Row& row) {
    std::pair key{row.text(), row.text()};
    changes[std::move(key)] = row.text();
  });
  return changes;
}

void note_change(Writer& writer, const CubeKey& key) {
  // Not a counter, which would repeat itself after a restore.
  std::random_device random;
  writer.connection().execute(
      "INSERT INTO changes VALUES (?, ?, ?) ON CONFLICT (project, cube) DO UPDATE SET mark = excluded.mark",
      {key.project, key.cube, std::uniform_int_distribution<std::int64_t>()(random)});
}

}  // namespace cubit::catalog
