#include "engine/serving/saved_queries.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/units.hpp"
#include "catalog/documents.hpp"
#include "engine/core.hpp"
#include "model/labels.hpp"

namespace cubit::engine {
namespace {

constexpr std::size_t kMaxQueries = 1000;
constexpr std::size_t kMaxNameBytes = 200;
constexpr std::size_t kMaxBytes = std::size_t{256} << 10;

std::string saved_kind_of(const std::string& user) { return "saved query of " + lower_case(user); }

}  // namespace

SavedQueries::SavedQueries(Core& core, const Caller& user) : core_(core), kind_(saved_kind_of(user.name())) {}

std::vector<SavedQuery> SavedQueries::list(const std::string& project) {
  std::vector<SavedQuery> queries;
  for (const catalog::Document& document :
       core_.home().catalog().read([&](catalog::Reader& reader) { return list_documents(reader, kind_); })) {
    if (project.empty() || same_name(project, document.project)) {
      const auto json = nlohmann::json::parse(document.text);
      queries.push_back(
          {document.name, document.project, json.at("name"), json.at("description"), json.at("sql")});
    }
  }
  std::ranges::sort(queries, {}, [](const SavedQuery& query) { return std::tie(query.project, query.name); });
  return queries;
}

std::string SavedQueries::save(const SavedQuery& query) {
  if (query.name.size() > kMaxNameBytes || query.sql.size() + query.description.size() > kMaxBytes) {
    throw UserError(ErrorCode::kLimitExceeded, "A saved query may have {}, and its name {} bytes.",
                    format_size(kMaxBytes), kMaxNameBytes);
  }
  const nlohmann::json json = {{"name", query.name}, {"description", query.description}, {"sql", query.sql}};
  const catalog::Document document{query.project, uuid_of(kind_, query.project, query.name), json.dump()};
  core_.home().catalog().write([&](catalog::Writer& writer) {
    put_document(writer, kind_, document);
    if (list_documents(writer, kind_).size() > kMaxQueries) {
      throw UserError(ErrorCode::kLimitExceeded, "A user may save {} queries. Delete some first.",
                      with_commas(kMaxQueries));
    }
  });
  return document.name;
}

bool SavedQueries::remove(const std::string& id) {
  return core_.home().catalog().write([&](catalog::Writer& writer) {
    for (const catalog::Document& document : list_documents(writer, kind_)) {
      if (document.name == id) {
        remove_document(writer, kind_, document.project, id);
        return true;
      }
    }
    return false;
  });
}

void SavedQueries::remove_all_of(Core& core, const std::string& user) {
  const std::string kind = saved_kind_of(user);
  core.home().catalog().write([&](catalog::Writer& writer) {
    for (const catalog::Document& document : list_documents(writer, kind)) {
      remove_document(writer, kind, document.project, document.name);
    }
  });
}

}  // namespace cubit::engine
