#include <nlohmann/json.hpp>

#include "engine/engine.hpp"
#include "engine/serving/saved_queries.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server {
namespace {

engine::SavedQueries saved_by_caller(Call& call) { return {call.engine().core(), call.caller()}; }

void list_saved(Call& call) {
  Json queries = Json::array();
  for (const engine::SavedQuery& query : saved_by_caller(call).list(call.query("project").value_or(""))) {
    queries.push_back({{"id", query.id},
                       {"project", query.project},
                       {"name", query.name},
                       {"description", query.description},
                       {"sql", query.sql}});
  }
  call.reply(queries);
}

std::string save_query(Call& call) {
  return saved_by_caller(call).save({.project = call.project(),
                                     .name = required_text_field(call.body(), "name"),
                                     .description = text_field(call.body(), "description").value_or(""),
                                     .sql = required_text_field(call.body(), "sql")});
}

bool remove_saved(Call& call) { return saved_by_caller(call).remove(call.path("id")); }

}  // namespace

void add_saved_query_routes(Routes& routes) {
  const std::string query =
      R"("project":"shop","name":"Sales","description":"","sql":"SELECT count(*) FROM sales")";
  routes.begin_group("Saved queries");
  for (const bool kylins : {false, true}) {
    const std::string pattern = kylins ? "/kylin/api/saved_queries" : "/api/saved_queries";
    routes.add({.pattern = pattern,
                .permission = signed_in(),
                .summary = "List the caller's saved queries",
                .parameters = {{"project", "Only this project's"}},
                .reply = R"([{"id":"...",)" + query + "}]",
                .handler = list_saved});
    routes.add({.method = Method::kPost,
                .pattern = pattern,
                .permission = needs(engine::Role::kQuery, project_in_body()),
                .summary = "Save a query, in place of any of the same name",
                .body = '{' + query + '}',
                .reply = kylins ? "" : R"({"id":"..."})",
                .handler = [kylins](Call& call) {
                  const std::string id = save_query(call);
                  if (!kylins) {
                    call.reply({{"id", id}});
                  }
                }});
    routes.add({.method = Method::kDelete,
                .pattern = pattern + "/{id}",
                .permission = signed_in(),
                .summary = "Delete one of the caller's saved queries",
                .handler = [kylins](Call& call) {
                  if (!remove_saved(call) && !kylins) {
                    throw UserError(ErrorCode::kNotFound, "You have no saved query with that id.");
                  }
                }});
  }
}

}  // namespace cubit::server
