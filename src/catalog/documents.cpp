#include "catalog/documents.hpp"

#include "catalog/schema.hpp"

namespace cubit::catalog {

std::optional<std::string> find_document(Reader& reader, std::string_view kind, std::string_view project,
                                         std::string_view name) {
  std::optional<std::string> text;
  reader.connection().select("content", "documents WHERE kind = ? AND project = ? AND name = ?",
                             {kind, project, name}, [&](Row& row) { text = row.text(); });
  return text;
}

std::vector<Document> list_documents(Reader& reader, std::string_view kind,
                                     std::optional<std::string_view> project) {
  std::vector<Document> found;
  reader.connection().select("project, name, content",
                             project ? "documents WHERE kind = ? AND project = ? ORDER BY name"
                                     : "documents WHERE kind = ? ORDER BY project, name",
                             project ? Parameters{kind, *project} : Parameters{kind},
                             [&](Row& row) { found.push_back({row.text(), row.text(), row.text()}); });
  return found;
}

void put_document(Writer& writer, std::string_view kind, const Document& document) {
  remove_document(writer, kind, document.project, document.name);
  writer.connection().insert(kDocuments.name, kDocuments.columns,
                             {kind, document.project, document.name, document.text});
}

void remove_document(Writer& writer, std::string_view kind, std::string_view project, std::string_view name) {
  writer.connection().execute("DELETE FROM documents WHERE kind = ? AND project = ? AND name = ?",
                              {kind, project, name});
}

}  // namespace cubit::catalog
