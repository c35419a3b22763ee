#include <nlohmann/json.hpp>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "engine/streams/streams.hpp"
#include "model/kylin/streams.hpp"
#include "model/kylin/tables.hpp"
#include "server/api/kylin/entities.hpp"
#include "server/api/projects/facades.hpp"
#include "server/api/route_groups.hpp"

namespace cubit::server::kylin_api {
namespace {

constexpr const char* kKafkaExample =
    R"({"name":"DEFAULT.PAYMENTS","topic":"payments","parserProperties":"tsColName=time",
        "clusters":[{"brokers":[{"id":1,"host":"localhost","port":9092}]}]})";
constexpr const char* kStreamingExample =
    R"({"project":"shop","tableData":"{...}","streamingConfig":"{...}","kafkaConfig":"{...}","successful":true,"message":""})";

engine::Streams streams_of(Call& call) { return {call.engine().core(), &call.caller()}; }

std::optional<source::Offsets> offsets_field(const Json& body, const std::string& name) {
  if (!body.contains(name) || body[name].empty()) {
    return std::nullopt;
  }
  source::Offsets offsets;
  for (const auto& [key, value] : body[name].items()) {
    const std::optional<std::int32_t> partition = parse_number<std::int32_t>(key);
    if (!body[name].is_object() || !partition || value.is_null()) {
      throw UserError(ErrorCode::kInvalidArgument,
                      R"('{}' takes an offset for each partition, like {{"0": 120}}.)", name);
    }
    offsets[*partition] = integer_field(body[name], key).value_or(0);
  }
  return offsets;
}

void build_offsets(Call& call) {
  const Json& body = call.body();
  const std::int64_t start = integer_field(body, "sourceOffsetStart").value_or(0);
  const engine::OffsetRequest request{
      .kind = build_type_in(body),
      .range = {start == 0 ? kOpenStart : start, integer_field(body, "sourceOffsetEnd").value_or(0)},
      .start = offsets_field(body, "sourcePartitionOffsetStart"),
      .end = offsets_field(body, "sourcePartitionOffsetEnd"),
      .force = is_forced(call)};
  if (request.range.end == 0) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "'sourceOffsetEnd' is missing or 0. For the newest message, give {}.", kOpenEnd);
  }
  const Json job = job_instance(call, streams_of(call).submit(cube_of(call), request, call.control()));
  if (request.kind == catalog::JobKind::kBuild) {  // As after any of Kylin's builds, it is READY.
    call.engine().set_enabled(cube_of(call), true);
  }
  call.reply(job);
}

void start_at_end(Call& call) {
  std::vector<std::string> offsets;
  for (const auto& [partition, offset] :
       streams_of(call).skip_to_end(cube_of(call), is_forced(call), call.control())) {
    offsets.push_back(fmt::format("{}={}", partition, offset));
  }
  call.reply({{"result", "success"}, {"offsets", '{' + join(offsets, ", ") + '}'}});
}

/// Kylin reports a refusal in the reply's `message`.
void put_table(Call& call) {
  Json reply = call.body();
  reply.update({{"successful", true}, {"message", nullptr}});
  try {
    streams_of(call).put_kylin_table(call.project(), embedded_json(reply, "tableData"),
                                     embedded_json(reply, "kafkaConfig"),
                                     call.request().method == Method::kPut, is_forced(call));
  } catch (const UserError& error) {
    reply.update({{"successful", false}, {"message", error.what()}});
  }
  call.reply(reply);
}

bool is_called(const engine::Table& table, const std::string& name) {
  return same_name(kylin::with_database(table.name()), kylin::with_database(name));
}

void drop_table(Call& call) {
  const auto project = definitions_of(call).read(call.project());
  for (const engine::Table& table : project->tables()) {
    if (table.is_stream() && is_called(table, call.path("name"))) {
      return definitions_of(call).drop(call.project(), engine::kTableKind, table.name());
    }
  }
  throw UserError(ErrorCode::kNotFound, "Project '{}' has no streaming table '{}'.", call.project(),
                  call.path("name"));
}

/// Of the streaming tables that the parameter names, in the projects whose definitions the caller may read.
void list_configurations(Call& call, const char* parameter, Json (*describe)(const engine::Table&)) {
  const std::optional<std::string> wanted = call.query(parameter);
  Json entries = Json::array();
  for (const std::string& name : definitions_of(call).projects()) {
    if (!same_name(call.query("project").value_or(name), name) ||
        !call.caller().may(engine::Role::kManagement, name) || call.caller().has_rules(name)) {
      continue;
    }
    const auto project = definitions_of(call).read(name);
    for (const engine::Table& table : project->tables()) {
      if (table.is_stream() && (!wanted || is_called(table, *wanted))) {
        entries.push_back(entity(uuid_of("stream", name, table.name()), 0, describe(table)));
      }
    }
  }
  reply_page(call, std::move(entries));
}

Json streaming_config(const engine::Table& table) {
  return {{"name", kylin::with_database(table.name())}, {"type", "kafka"}};
}

Json kafka_config(const engine::Table& table) {
  return Json::parse(kylin::kafka_descriptor(table.definition, *table.origin));
}

void add_table_routes_of_streams(Routes& routes) {
  for (const Method method : {Method::kPost, Method::kPut}) {
    routes.add({.method = method,
                .pattern = "/kylin/api/streaming",
                .permission = system_admin(project_in_body()),
                .summary = method == Method::kPost ? "Create a streaming table" : "Change a streaming table",
                .parameters = {kForce},
                .body = kStreamingExample,
                .reply = kStreamingExample,
                .handler = put_table});
  }
  routes.add({.method = Method::kDelete,
              .pattern = "/kylin/api/streaming/{project}/{name}",
              .permission = needs(engine::Role::kProjectAdmin, project_in_path()),
              .summary = "Drop a streaming table",
              .handler = drop_table});
  routes.add({.pattern = "/kylin/api/streaming/getConfig",
              .permission = signed_in(),
              .summary = "List the streaming tables",
              .parameters = {{"table", "Only this one"}, {"project", "Only this project's"}, kLimit, kOffset},
              .reply = R"([{"name":"DEFAULT.PAYMENTS","type":"kafka"}])",
              .handler = [](Call& call) { list_configurations(call, "table", streaming_config); }});
  routes.add({.pattern = "/kylin/api/streaming/getKfkConfig",
              .permission = signed_in(),
              .summary = "List the topics and brokers of the streaming tables",
              .parameters = {{"kafkaConfigName", "Only this table's"},
                             {"project", "Only this project's"},
                             kLimit,
                             kOffset},
              .reply = fmt::format("[{}]", kKafkaExample),
              .handler = [](Call& call) { list_configurations(call, "kafkaConfigName", kafka_config); }});
}

}  // namespace

void add_streaming_routes(Routes& routes) {
  routes.begin_group("Kylin: streaming");
  add_table_routes_of_streams(routes);
  for (const std::string action : {"build2", "rebuild2"}) {
    routes.add(
        {.method = Method::kPut,
         .pattern = "/kylin/api/cubes/{cube}/" + action,
         .permission = needs(engine::Role::kOperation, project_of_cube()),
         .summary = "Build, refresh or merge a range of offsets",
         .parameters = {kWhichProject},
         .body =
             R"({"sourceOffsetStart":0,"sourceOffsetEnd":9223372036854775807,"buildType":"BUILD","force":false})",
         .reply = kJobExample,
         .refusals = KylinRefusals::kAlways500,
         .handler = build_offsets});
  }
  routes.add({.method = Method::kPut,
              .pattern = "/kylin/api/cubes/{cube}/init_start_offsets",
              .permission = needs(engine::Role::kOperation, project_of_cube()),
              .summary = "Start a cube at the end of its topic",
              .parameters = {kWhichProject, kForce},
              .reply = R"({"result":"success","offsets":"{0=120, 1=98}"})",
              .refusals = KylinRefusals::kAlways500,
              .handler = start_at_end});
}

}  // namespace cubit::server::kylin_api
