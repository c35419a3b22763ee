#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/streams/streams.hpp"
#include "server/api/json_values.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/projects/shapes.hpp"
#include "server/api/projects/submission.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server::native {
namespace {

constexpr const char* kStatusExample =
    R"({"cube":"payments_cube","table":"payments","topic":"payments","interval_ms":1000,
        "built":"2024-01-31T08:30:15.250Z","segments":12,"messages":240000,"bad_messages":3,"lost_offsets":0,"lag":1500,
        "partitions":[{"partition":0,"built":120000,"end":121500,"lag":1500}],"problem":""})";
constexpr const char* kDeadLetterExample =
    R"({"partition":0,"offset":17,"timestamp":"2024-01-31T08:30:15.250Z","reason":"...","message":"{","hex":false,"cut":false})";

engine::Streams streams_of(Call& call) { return {call.engine().core(), &call.caller()}; }

Json stream_json(const engine::StreamStatus& status) {
  Json partitions = Json::array();
  for (const auto& [partition, span] : status.unbuilt) {
    partitions.push_back(
        {{"partition", partition}, {"built", span.start}, {"end", span.end}, {"lag", span.end - span.start}});
  }
  return {{"cube", status.cube},
          {"table", status.table},
          {"topic", status.topic},
          {"interval_ms", or_null(status.interval)},
          {"built", moment(status.built.value_or(0))},
          {"segments", status.segments},
          {"messages", status.messages},
          {"bad_messages", status.bad_messages},
          {"lost_offsets", status.lost_offsets},
          {"lag", or_null(status.lag)},
          {"partitions", std::move(partitions)},
          {"problem", status.problem}};
}

Json stream_json(const source::DeadLetter& letter) {
  return {{"partition", letter.partition},
          {"offset", letter.offset},
          {"timestamp", moment(std::max<Time>(letter.timestamp, 0))},
          {"reason", letter.reason},
          {"message", letter.message},
          {"hex", letter.is_hex},
          {"cut", letter.is_cut}};
}

Json stream_json(const source::TopicInfo& topic) {
  return {{"name", topic.name}, {"partitions", topic.partitions}};
}
Json stream_json(const sql::ResultColumn& column) {
  return {{"name", column.name}, {"type", column.type_name}};
}

template <class T>
Json list_of(const std::vector<T>& items) {
  return array_of(items, [](const T& item) { return stream_json(item); });
}

void preview(Call& call) {
  with_submitted_definitions(call, [&](const ProjectDefinition& written) {
    const engine::TopicPreview found = streams_of(call).preview(
        call.project(), written, call.query_count("limit", 100, 1000), call.control());
    call.reply({{"message_columns", columns_json(found.message_columns)},
                {"messages", found.messages},
                {"bad_messages", list_of(found.bad_messages)},
                {"columns", list_of(found.rows.columns)},
                {"rows", rows_as_text(found.rows.values)}});
  });
}

void skip(Call& call) {
  streams_of(call).skip_to_end(cube_of(call), call.query_boolean("force").value_or(false), call.control());
}

void add_topic_routes(Routes& routes) {
  routes.add({.pattern = "/api/projects/{project}/sources/{source}/topics",
              .permission = system_admin(project_in_path()),
              .summary = "List the topics of a Kafka source",
              .reply = R"([{"name":"payments","partitions":4}])",
              .handler = [](Call& call) {
                call.reply(
                    list_of(streams_of(call).topics(call.project(), call.path("source"), call.control())));
              }});
  routes.add(
      {.method = Method::kPost,
       .pattern = "/api/projects/{project}/streams/preview",
       .permission = system_admin(project_in_path()),
       .summary = "Suggest a streaming table's columns, and show its rows for the newest messages",
       .parameters = {{"limit", "The most rows, up to 1,000", "integer"}},
       .body = R"({"tables":{"payments":{"source":"bus","topic":"payments"}}})",
       .reply = fmt::format(R"({{"message_columns":[{{"name":"amount","type":"BIGINT"}}],"messages":["..."],
                  "bad_messages":[{}],"columns":[{{"name":"amount","type":"BIGINT"}}],"rows":[["12"]]}})",
                            kDeadLetterExample),
       .handler = preview});
}

}  // namespace

void add_stream_routes(Routes& routes) {
  routes.begin_group("Streams");
  add_topic_routes(routes);
  routes.add({.pattern = "/api/projects/{project}/streams",
              .permission = needs(engine::Role::kQuery, project_in_path()),
              .summary = "List the streaming cubes, with their lag",
              .reply = fmt::format("[{}]", kStatusExample),
              .handler = [](Call& call) {
                call.reply(list_of(streams_of(call).status({"", call.project()}, call.control())));
              }});
  routes.add({.pattern = "/api/projects/{project}/cubes/{cube}/stream",
              .permission = needs(engine::Role::kQuery, project_in_path()),
              .summary = "Show a streaming cube's lag",
              .reply = kStatusExample,
              .handler = [](Call& call) {
                call.reply(stream_json(streams_of(call).status(cube_of(call), call.control()).at(0)));
              }});
  routes.add(
      {.pattern = "/api/projects/{project}/cubes/{cube}/stream/dead_letters",
       .permission = needs(engine::Role::kOperation, project_in_path()),
       .summary = "List the messages that a cube left out, newest first",
       .parameters = {{"limit", "The most to list, up to 1,000", "integer"},
                      {"offset", "How many to skip", "integer"}},
       .reply = fmt::format("[{}]", kDeadLetterExample),
       .handler = [](Call& call) {
         call.reply(list_of(streams_of(call).dead_letters(
             cube_of(call), call.query_count("offset", 0, INT64_MAX), call.query_count("limit", 100, 1000))));
       }});
  routes.add({.method = Method::kPost,
              .pattern = "/api/projects/{project}/cubes/{cube}/stream/skip",
              .permission = needs(engine::Role::kOperation, project_in_path()),
              .summary = "Make a cube go on from the end of its topic",
              .parameters = {{"force", "Needed if the cube has segments", "boolean"}},
              .handler = skip});
}

}  // namespace cubit::server::native
