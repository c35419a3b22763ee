#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.hpp"

/// Small texts that features keep, found by kind, project and name. The project is empty for the home's own.
namespace cubit::catalog {

struct Document {
  std::string project;
  std::string name;
  std::string text;
};

std::optional<std::string> find_document(Reader& reader, std::string_view kind, std::string_view project,
                                         std::string_view name);

/// Of one project or, without one, of all; by project and name.
std::vector<Document> list_documents(Reader& reader, std::string_view kind,
                                     std::optional<std::string_view> project = std::nullopt);

void put_document(Writer& writer, std::string_view kind, const Document& document);
void remove_document(Writer& writer, std::string_view kind, std::string_view project, std::string_view name);

}  // namespace cubit::catalog
