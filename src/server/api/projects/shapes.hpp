#pragma once

#include <string>
#include <string_view>

#include "base/column.hpp"
#include "catalog/job.hpp"
#include "model/definition.hpp"
#include "model/labels.hpp"
#include "server/api/route.hpp"

/// Pieces of the replies of cubit's own routes for projects, tables, cubes and jobs.
namespace cubit::server::native {

inline constexpr int kCreated = 201;
inline constexpr int kAccepted = 202;

inline constexpr const char* kDescriptionExample = R"({"description":"Sales by day"})";
inline constexpr const char* kQueuedJobExample =
    R"({"id":7,"project":"shop","cube":"sales_cube","kind":"build","status":"running","progress":40,
        "from":"2024-01-01T00:00:00.000Z","to":"2024-01-02T00:00:00.000Z","submitter":"ADMIN","error":"",
        "steps":[{"name":"Scan","microseconds":1200,"done":5000,"unit":"rows"}],
        "log":[{"time":"2024-01-31T08:30:15.250Z","text":"..."}]})";

inline QueryParameter force_parameter() { return {"force", "Allow discarding built data", "boolean"}; }

/// In ISO's form; null for 0, which stands for never.
Json moment(Time time);

/// Adds "from" and "to", of which an open one is null. For offsets both are, beside "from_offset" and
/// "to_offset".
void add_range(Json& json, TimeRange range, bool of_offsets);

/// {"name", "description", "owner", "created", "modified"}.
Json labelled(const std::string& name, const Labels& labels);

/// [{"name", "type"}].
Json columns_json(const std::vector<ColumnDefinition>& columns);

/// An array of rows, with each value as text or null.
Json rows_as_text(const std::vector<Column>& columns);

/// With as many steps and lines of its log as `job` has.
Json job_json(Call& call, const catalog::Job& job);

/// The request's project, and with it the grants that this server remembers.
void drop_project(Call& call);

/// From the request's body.
void set_description(Call& call, std::string_view kind, const std::string& name);

}  // namespace cubit::server::native
