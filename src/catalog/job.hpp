#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time_range.hpp"

namespace cubit::catalog {

using JobId = std::int64_t;

enum class JobKind : std::uint8_t {
  kBuild,
  kRefresh,
  kMerge,
  kOptimize,  ///< Gives a cube's segments other cuboids.
  kStream,    ///< Builds from the next messages of a topic.
};

enum class JobStatus : std::uint8_t {
  kPending,  ///< In the queue, for a server to run.
  kRunning,
  kPaused,
  kFinished,
  kFailed,  ///< Also a job that was not queued, and whose process died.
  kCancelled,
  kSuperseded,  ///< It failed or was paused, and a later job took over its range.
};

/// The spellings that the metastore keeps and users see.
std::string_view name_of(JobKind kind);
std::string_view name_of(JobStatus status);
JobKind job_kind_named(std::string_view name);
JobStatus job_status_named(std::string_view name);

struct JobStep {
  std::string name;
  std::int64_t microseconds = 0;
  std::uint64_t done = 0;
  std::string unit;
};

struct JobLogLine {
  Time time = 0;
  std::string text;
};

/// One piece of work on a cube.
struct Job {
  JobId id = 0;  ///< Never used twice.
  std::string project;
  std::string cube;
  JobKind kind = JobKind::kBuild;
  TimeRange range;  ///< As it was asked for.
  bool force = false;
  std::string request;    ///< What else its kind needs to know, in a form of that kind's choosing.
  std::string submitter;  ///< Empty for the command line.
  int priority = 0;       ///< Higher ones start first.

  /// It is one of an endless series, so of those that have ended, the history keeps only each kind's last.
  bool routine = false;

  /// It went through the queue, and returns there if its process dies.
  bool queued = false;

  JobStatus status = JobStatus::kRunning;
  std::string node;       ///< Where it runs, or ran last.
  int progress = 0;       ///< From 0 to 100.
  int interruptions = 0;  ///< How often its process has died since it last made headway.
  Time submitted = 0;
  Time changed = 0;
  Time started = 0;  ///< 0 until it first runs.
  Time ended = 0;    ///< 0 while it is pending or runs.
  std::string error;
  std::vector<JobStep> steps;
  std::vector<JobLogLine> log;
};

/// Which jobs to list. What is left empty matches all. Names are in the metastore's letter case.
struct JobFilter {
  std::vector<std::string> projects;
  std::string cube;
  std::string cube_contains;
  std::vector<JobKind> kinds;
  std::vector<JobStatus> statuses;
  Time changed_since = kOpenStart;
};

struct JobPage {
  bool by_change = false;  ///< The most recently changed first; else the most recently submitted.
  std::uint64_t offset = 0;
  std::uint64_t limit = INT32_MAX;
};

}  // namespace cubit::catalog
