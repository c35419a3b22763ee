#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time_range.hpp"

namespace cubit::catalog {

using JobId = std::int64_t;

enum class JobKind : std::uint8_t { kBuild, kRefresh, kMerge };

enum class JobStatus : std::uint8_t {
  kRunning,
  kPaused,
  kFinished,
  kFailed,  ///< Also a job whose process died.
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

/// One build, refresh or merge.
struct Job {
  JobId id = 0;
  std::string project;
  std::string cube;
  JobKind kind = JobKind::kBuild;
  TimeRange range;  ///< As it was asked for.
  bool force = false;

  JobStatus status = JobStatus::kRunning;
  Time started = 0;
  Time ended = 0;  ///< 0 while it runs.
  std::string error;
  std::vector<JobStep> steps;
  std::vector<JobLogLine> log;
};

}  // namespace cubit::catalog
