// The part of Reader and Writer that concerns global dictionaries.

#include "catalog/catalog.hpp"
#include "catalog/connection.hpp"
#include "catalog/schema.hpp"

namespace cubit::catalog {

DictionaryFiles Reader::dictionaries(const CubeKey& key) {
  DictionaryFiles found;
  connection().select("dictionary", "dictionary_users WHERE project = ? AND cube = ?",
                      {key.project, key.cube}, [&](Row& row) { found[row.text()]; });
  for (auto& [dictionary, files] : found) {
    connection().select("file", "dictionary_chunks WHERE project = ? AND dictionary = ? ORDER BY position",
                        {key.project, dictionary}, [&list = files](Row& row) { list.push_back(row.text()); });
  }
  return found;
}

void Writer::use_dictionary(const CubeKey& key, const std::string& dictionary) {
  if (!dictionaries(key).contains(dictionary)) {
    connection().insert(kDictionaryUsers.name, kDictionaryUsers.columns, {key.project, key.cube, dictionary});
  }
}

void Writer::add_dictionary_chunk(const std::string& project, const std::string& dictionary,
                                  std::size_t position, const std::string& file) {
  connection().insert(kDictionaryChunks.name, kDictionaryChunks.columns,
                      {project, dictionary, position, file});
}

void Writer::replace_dictionary_chunks(const std::string& project, const std::string& dictionary,
                                       std::size_t position, std::span<const std::string> files,
                                       const std::string& joined, Time now) {
  std::vector<std::string> kept = {joined};
  connection().select(
      "file", "dictionary_chunks WHERE project = ? AND dictionary = ? AND position >= ? ORDER BY position",
      {project, dictionary, position + files.size()}, [&](Row& row) { kept.push_back(row.text()); });
  connection().execute("DELETE FROM dictionary_chunks WHERE project = ? AND dictionary = ? AND position >= ?",
                       {project, dictionary, position});
  for (const std::string& file : kept) {
    add_dictionary_chunk(project, dictionary, position++, file);
  }
  for (const std::string& file : files) {
    connection().insert(kRetiredFiles.name, kRetiredFiles.columns, {file, now});
  }
}

void Writer::leave_dictionaries(const CubeKey& key) {
  connection().execute("DELETE FROM dictionary_users WHERE project = ? AND cube = ?",
                       {key.project, key.cube});
  connection().execute(
      "DELETE FROM dictionary_chunks WHERE project = ? "
      "AND dictionary NOT IN (SELECT dictionary FROM dictionary_users WHERE project = ?)",
      {key.project, key.project});
}

}  // namespace cubit::catalog
