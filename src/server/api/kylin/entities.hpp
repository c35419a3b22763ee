#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/job.hpp"
#include "engine/browse/overview.hpp"
#include "server/api/route.hpp"

/// What Kylin's routes for projects, tables, models, cubes and jobs share.
namespace cubit::server::kylin_api {

inline const QueryParameter kWhichProject{"project", "Needed only if several of your projects have the name"};
inline const QueryParameter kProjectName{"projectName", "Only this project's"};
inline const QueryParameter kLimit{"limit", "The most entries to list", "integer"};
inline const QueryParameter kOffset{"offset", "How many entries to skip", "integer"};
inline const QueryParameter kForce{"force", "Allow discarding built data", "boolean"};

inline constexpr const char* kCubeExample =
    R"({"uuid":"6c1f0e52-8a3b-8c1d-8e4f-0123456789ab","name":"sales_cube","status":"READY","project":"shop",
        "segments":[{"name":"20240101000000_20240102000000","status":"READY","date_range_start":1704067200000,
                     "date_range_end":1704153600000,"size_kb":412,"input_records":10000}]})";
inline constexpr const char* kJobExample =
    R"({"uuid":"00000000-0000-8000-8000-000000000007","type":"BUILD","related_cube":"sales_cube",
        "job_status":"PENDING","progress":0.0,"steps":[{"id":"...","name":"Scan","step_status":"FINISHED"}]})";

/// `members`, after those that every stored entity has.
Json entity(const std::string& uuid, Time modified, const Json& members);

Json cube_instance(const engine::Overview& project, const engine::Cube& cube);
Json segment_instance(const engine::Cube& cube, const engine::CubeState& state,
                      const engine::SegmentState& segment);
Json job_instance(Call& call, const catalog::Job& job);

std::string segment_uuid(const catalog::CubeKey& cube, TimeRange range);

std::string status_name(catalog::JobStatus status);

/// A job's uuid ends in its number. The number alone names it too.
std::string job_uuid(catalog::JobId id);
catalog::JobId job_id_in(std::string_view uuid);

/// The projects that `projectName` asks for: that one, or all that the caller may query.
std::vector<std::string> listed_projects(Call& call);

/// Replies with the part of an array that `offset` and `limit` ask for.
void reply_page(Call& call, Json entries);

/// What a request's `buildType` asks for.
catalog::JobKind build_type_in(const Json& body);

/// Whether the body or the query string says `force`.
bool is_forced(Call& call);

/// Returns `name`, if Kylin would take it for a new project, model or cube.
const std::string& checked_new_name(const std::string& name);

/// A member that holds JSON, as a string or as itself.
std::string embedded_json(const Json& body, const std::string& member);

}  // namespace cubit::server::kylin_api
