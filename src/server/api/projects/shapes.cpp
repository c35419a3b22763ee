#include "server/api/projects/shapes.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "engine/access/access.hpp"
#include "engine/access/accounts.hpp"
#include "engine/engine.hpp"
#include "engine/streams/ranges.hpp"
#include "server/api/json_values.hpp"
#include "server/api/projects/facades.hpp"
#include "server/results/reports.hpp"
#include "sql/result.hpp"

namespace cubit::server::native {

Json moment(Time time) { return time == 0 ? Json() : Json(results::iso_time(time)); }

void add_range(Json& json, TimeRange range, bool of_offsets) {
  json["from"] = of_offsets || range.start == kOpenStart ? Json() : Json(results::iso_time(range.start));
  json["to"] = of_offsets || range.end == kOpenEnd ? Json() : Json(results::iso_time(range.end));
  if (of_offsets) {
    json["from_offset"] = range.start == kOpenStart ? Json() : Json(range.start);
    json["to_offset"] = range.end == kOpenEnd ? Json() : Json(range.end);
  }
}

Json labelled(const std::string& name, const Labels& labels) {
  return {{"name", name},
          {"description", labels.description},
          {"owner", labels.owner},
          {"created", moment(labels.created)},
          {"modified", moment(labels.modified)}};
}

Json columns_json(const std::vector<ColumnDefinition>& columns) {
  return array_of(columns, [](const ColumnDefinition& column) {
    return Json{{"name", column.name}, {"type", column.type}};
  });
}

Json rows_as_text(const std::vector<Column>& columns) {
  Json rows = Json::array();
  for (const Column& column : columns) {
    const Column texts = sql::to_text(column);
    for (std::size_t row = 0; row < texts.size(); ++row) {
      rows[row].push_back(texts.is_null(row) ? Json() : Json(texts.values<std::string_view>()[row]));
    }
  }
  return rows;
}

Json job_json(Call& call, const catalog::Job& job) {
  Json json = {{"id", job.id},
               {"project", job.project},
               {"cube", job.cube},
               {"kind", name_of(job.kind)},
               {"status", lower_case(name_of(job.status))},
               {"progress", job.progress},
               {"force", job.force},
               {"priority", job.priority},
               {"submitter", job.submitter},
               {"node", job.node},
               {"submitted", moment(job.submitted)},
               {"started", moment(job.started)},
               {"ended", moment(job.ended)},
               {"error", job.error},
               {"steps", Json::array()},
               {"log", Json::array()}};
  add_range(json, job.range, engine::has_offsets(call.engine().core(), job));
  for (const auto& [name, microseconds, done, unit] : job.steps) {
    json["steps"].push_back({{"name", name}, {"microseconds", microseconds}, {"done", done}, {"unit", unit}});
  }
  for (const catalog::JobLogLine& line : job.log) {
    json["log"].push_back({{"time", moment(line.time)}, {"text", line.text}});
  }
  return json;
}

void drop_project(Call& call) {
  definitions_of(call).drop_project(call.project(), call.query_boolean("force").value_or(false));
  call.services().access->accounts().reload();
}

void set_description(Call& call, std::string_view kind, const std::string& name) {
  const std::optional<std::string> description = text_field(call.body(), "description");
  definitions_of(call).label(call.project(), kind, name, [&](Labels& labels) {
    labels.description = description.value_or(labels.description);
  });
}

}  // namespace cubit::server::native
