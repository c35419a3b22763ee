// The part of Reader and Writer that concerns jobs.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "catalog/catalog.hpp"
#include "catalog/connection.hpp"
#include "catalog/schema.hpp"

namespace cubit::catalog {
namespace {

constexpr int kJobsKept = 10'000;
constexpr std::string_view kEnded = "status NOT IN ('PENDING', 'RUNNING', 'PAUSED')";

struct Condition {
  void add(std::string_view part, const Parameters& values) {
    sql += fmt::format(" AND {}", part);
    parameters.insert(parameters.end(), values.begin(), values.end());
  }

  /// No values mean any.
  template <class Value>
  void add_one_of(std::string_view column, const std::vector<Value>& values) {
    if (values.empty()) {
      return;
    }
    add(fmt::format("{} IN ({})", column, placeholders(values.size())), {});
    for (const Value& value : values) {
      if constexpr (std::is_enum_v<Value>) {
        parameters.emplace_back(name_of(value));
      } else {
        parameters.emplace_back(value);
      }
    }
  }

  std::string sql;
  Parameters parameters;
};

Condition condition_of(const JobFilter& filter) {
  Condition condition{"changed >= ?", {filter.changed_since}};
  condition.add_one_of("project", filter.projects);
  condition.add_one_of("kind", filter.kinds);
  condition.add_one_of("status", filter.statuses);
  if (!filter.cube.empty()) {
    condition.add("cube = ?", {filter.cube});
  }
  if (!filter.cube_contains.empty()) {
    // Unlike LIKE, this has no special characters.
    condition.add("replace(cube, ?, '') <> cube", {filter.cube_contains});
  }
  return condition;
}

std::vector<Job> jobs_where(Connection& connection, const Condition& condition, const JobPage& page = {}) {
  constexpr std::uint64_t kMost = INT32_MAX;
  std::vector<Job> found;
  connection.select(kJobs.columns,
                    fmt::format("jobs WHERE {} ORDER BY {}id DESC LIMIT {} OFFSET {}", condition.sql,
                                page.by_change ? "changed DESC, " : "", std::min(page.limit, kMost),
                                std::min(page.offset, kMost)),
                    condition.parameters, [&](Row& row) {
                      Job& job = found.emplace_back(Job{.id = row.integer(),
                                                        .project = row.text(),
                                                        .cube = row.text(),
                                                        .kind = job_kind_named(row.text()),
                                                        .range = {row.integer(), row.integer()},
                                                        .force = row.integer() != 0,
                                                        .status = job_status_named(row.text()),
                                                        .started = row.integer(),
                                                        .ended = row.integer(),
                                                        .error = row.text()});
                      job.request = row.text();
                      job.submitter = row.text();
                      job.priority = static_cast<int>(row.integer());
                      job.routine = row.integer() != 0;
                      job.queued = row.integer() != 0;
                      job.node = row.text();
                      job.progress = static_cast<int>(row.integer());
                      job.interruptions = static_cast<int>(row.integer());
                      job.submitted = row.integer();
                      job.changed = row.integer();
                    });
  return found;
}

void remove_jobs_where(Connection& connection, const Condition& condition) {
  std::vector<std::string> ids;
  connection.select("id", "jobs WHERE " + condition.sql, condition.parameters,
                    [&](Row& row) { ids.push_back(row.text()); });
  for (const Table& table : {kJobSteps, kJobLog, kClaims}) {
    connection.execute_in(fmt::format("DELETE FROM {} WHERE job IN", table.name), {}, ids);
  }
  connection.execute_in("DELETE FROM jobs WHERE id IN", {}, ids);
}

}  // namespace

std::vector<Job> Reader::jobs(const JobFilter& filter, const JobPage& page) {
  return jobs_where(connection(), condition_of(filter), page);
}

std::map<JobStatus, std::uint64_t> Reader::count_jobs(const JobFilter& filter) {
  const Condition condition = condition_of(filter);
  std::map<JobStatus, std::uint64_t> counts;
  connection().select("status, COUNT(*)", fmt::format("jobs WHERE {} GROUP BY status", condition.sql),
                      condition.parameters, [&](Row& row) {
                        const JobStatus status = job_status_named(row.text());
                        counts[status] = row.count();
                      });
  return counts;
}

std::vector<Job> Reader::jobs_with_status(JobStatus status) { return jobs({.statuses = {status}}); }

std::optional<Job> Reader::job(JobId id) {
  std::vector<Job> found = jobs_where(connection(), {"id = ?", {id}});
  if (found.empty()) {
    return std::nullopt;
  }
  Job& one = found.front();
  connection().select(
      "name, microseconds, done, unit", "job_steps WHERE job = ? ORDER BY position", {id},
      [&](Row& row) { one.steps.push_back({row.text(), row.integer(), row.count(), row.text()}); });
  connection().select("logged, line", "job_log WHERE job = ? ORDER BY position", {id},
                      [&](Row& row) { one.log.push_back({row.integer(), row.text()}); });
  return std::move(one);
}

std::optional<JobStatus> Reader::job_status(JobId id) {
  std::optional<JobStatus> status;
  connection().select("status", "jobs WHERE id = ?", {id},
                      [&](Row& row) { status = job_status_named(row.text()); });
  return status;
}

JobId Writer::add_job(const Job& job, const std::function<bool(JobId)>& reserve) {
  JobId id = next_number("jobs");
  while (!reserve(id)) {
    id = next_number("jobs");
  }
  if (job.routine) {
    remove_jobs_where(connection(),
                      {fmt::format("project = ? AND cube = ? AND kind = ? AND routine = 1 AND {}", kEnded),
                       {job.project, job.cube, name_of(job.kind)}});
  }
  connection().insert(kJobs.name, kJobs.columns,
                      {id,
                       job.project,
                       job.cube,
                       name_of(job.kind),
                       job.range.start,
                       job.range.end,
                       job.force,
                       name_of(job.status),
                       job.started,
                       job.ended,
                       job.error,
                       job.request,
                       job.submitter,
                       job.priority,
                       job.routine,
                       job.queued,
                       job.node,
                       job.progress,
                       job.interruptions,
                       job.submitted,
                       job.changed});
  remove_jobs_where(connection(),
                    {fmt::format("id <= (SELECT id FROM jobs ORDER BY id DESC LIMIT 1 OFFSET {}) AND {}",
                                 kJobsKept, kEnded)});
  return id;
}

void Writer::set_job_status(JobId id, JobStatus status, Time now, const std::string& error) {
  const bool goes_on = status == JobStatus::kPending || status == JobStatus::kRunning;
  connection().execute("UPDATE jobs SET status = ?, changed = ?, ended = ?, error = ? WHERE id = ?",
                       {name_of(status), now, goes_on ? 0 : now, error, id});
}

void Writer::update_job(const Job& job) {
  connection().execute(
      "UPDATE jobs SET status = ?, started = ?, ended = ?, error = ?, priority = ?, queued = ?, node = ?, "
      "progress = ?, interruptions = ?, changed = ? WHERE id = ?",
      {name_of(job.status), job.started, job.ended, job.error, job.priority, job.queued, job.node,
       job.progress, job.interruptions, job.changed, job.id});
}

void Writer::remove_job(JobId id) { remove_jobs_where(connection(), {"id = ?", {id}}); }

void Writer::add_job_log_line(JobId id, const JobLogLine& line) {
  std::int64_t position = 0;
  connection().select("COUNT(*)", "job_log WHERE job = ?", {id}, [&](Row& row) { position = row.integer(); });
  connection().insert(kJobLog.name, kJobLog.columns, {id, position, line.time, line.text});
}

void Writer::put_job_progress(const Job& job, std::size_t first_step, std::size_t first_line) {
  connection().execute("UPDATE jobs SET progress = ?, interruptions = ? WHERE id = ?",
                       {job.progress, job.interruptions, job.id});
  connection().execute("DELETE FROM job_steps WHERE job = ? AND position >= ?", {job.id, first_step});
  for (std::size_t position = first_step; position < job.steps.size(); ++position) {
    const JobStep& step = job.steps[position];
    connection().insert(kJobSteps.name, kJobSteps.columns,
                        {job.id, position, step.name, step.microseconds, step.done, step.unit});
  }
  connection().execute("DELETE FROM job_log WHERE job = ? AND position >= ?", {job.id, first_line});
  for (std::size_t position = first_line; position < job.log.size(); ++position) {
    connection().insert(kJobLog.name, kJobLog.columns,
                        {job.id, position, job.log[position].time, job.log[position].text});
  }
}

std::vector<Claim> Reader::claims(const CubeKey& key) {
  std::vector<Claim> found;
  connection().select(
      "c.job, j.status, c.range_start, c.range_end",
      "claims c JOIN jobs j ON j.id = c.job WHERE c.project = ? AND c.cube = ? ORDER BY c.range_start",
      {key.project, key.cube}, [&](Row& row) {
        found.push_back({row.integer(), job_status_named(row.text()), {row.integer(), row.integer()}});
      });
  return found;
}

void Writer::add_claim(const CubeKey& key, JobId job, TimeRange range) {
  connection().insert(kClaims.name, kClaims.columns, {key.project, key.cube, job, range.start, range.end});
}

void Writer::remove_claims(JobId job, TimeRange range) {
  connection().execute("DELETE FROM claims WHERE job = ? AND range_start < ? AND range_end > ?",
                       {job, range.end, range.start});
}

}  // namespace cubit::catalog
