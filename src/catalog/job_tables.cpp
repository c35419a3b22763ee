// The part of Reader and Writer that concerns jobs.

#include <fmt/core.h>

#include "catalog/catalog.hpp"
#include "catalog/connection.hpp"
#include "catalog/schema.hpp"

namespace cubit::catalog {
namespace {

constexpr JobId kJobsKept = 10'000;

std::vector<Job> jobs_where(Connection& connection, std::string_view condition,
                            const Parameters& parameters) {
  std::vector<Job> found;
  connection.select(kJobs.columns, fmt::format("jobs WHERE {} ORDER BY id DESC", condition), parameters,
                    [&](Row& row) {
                      found.push_back({.id = row.integer(),
                                       .project = row.text(),
                                       .cube = row.text(),
                                       .kind = job_kind_named(row.text()),
                                       .range = {row.integer(), row.integer()},
                                       .force = row.integer() != 0,
                                       .status = job_status_named(row.text()),
                                       .started = row.integer(),
                                       .ended = row.integer(),
                                       .error = row.text()});
                    });
  return found;
}

}  // namespace

std::vector<Job> Reader::jobs(const CubeKey& key) {
  return jobs_where(connection(), "? IN (project, '') AND ? IN (cube, '')", {key.project, key.cube});
}

std::vector<Job> Reader::jobs_with_status(JobStatus status) {
  return jobs_where(connection(), "status = ?", {name_of(status)});
}

std::optional<Job> Reader::job(JobId id) {
  std::vector<Job> found = jobs_where(connection(), "id = ?", {id});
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
  JobId id = 1;
  connection().select("id", "jobs ORDER BY id DESC LIMIT 1", {}, [&](Row& row) { id = row.integer() + 1; });
  while (!reserve(id)) {
    ++id;
  }
  connection().insert(kJobs.name, kJobs.columns,
                      {id, job.project, job.cube, name_of(job.kind), job.range.start, job.range.end,
                       job.force, name_of(job.status), job.started, job.ended, job.error});

  const Parameters old = {id - kJobsKept, name_of(JobStatus::kRunning)};
  for (const Table& table : {kJobSteps, kJobLog, kClaims}) {
    connection().execute(
        fmt::format("DELETE FROM {} WHERE job IN (SELECT id FROM jobs WHERE id <= ? AND status <> ?)",
                    table.name),
        old);
  }
  connection().execute("DELETE FROM jobs WHERE id <= ? AND status <> ?", old);
  return id;
}

void Writer::set_job_status(JobId id, JobStatus status, Time ended, const std::string& error) {
  connection().execute("UPDATE jobs SET status = ?, ended = ?, error = ? WHERE id = ?",
                       {name_of(status), ended, error, id});
}

void Writer::put_job_progress(const Job& job, std::size_t first_step, std::size_t first_line) {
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
