#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <csignal>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "base/workers.hpp"
#include "cli/commands.hpp"
#include "cli/output/json.hpp"
#include "cli/output/printer.hpp"
#include "cli/output/terminal.hpp"
#include "cli/progress.hpp"
#include "engine/engine.hpp"
#include "engine/jobs/job_queue.hpp"
#include "engine/streams/ranges.hpp"
#include "spark/step.hpp"

namespace cubit::cli {
namespace {

using Work = std::function<engine::JobReport(const std::string& cube, Control&)>;

std::string summary_of(const std::string& cube, const engine::JobReport& report, double seconds) {
  std::vector<std::string> done;
  if (report.job) {
    const std::string rows =
        fmt::format(" from {} ({} rows/s)", counted(report.source_rows, "row"),
                    with_commas(std::llround(static_cast<double>(report.source_rows) / seconds)));
    done.push_back(fmt::format("job {} wrote {}{}", *report.job, counted(report.segments_written, "segment"),
                               report.source_rows == 0 ? "" : rows));
  }
  if (report.segments_dropped > 0) {
    done.push_back("retention dropped " + counted(report.segments_dropped, "segment"));
  }
  if (report.automatic_merges > 0) {
    done.push_back(counted(report.automatic_merges, "automatic merge") + " ran");
  }
  return done.empty() ? fmt::format("{}: nothing to do.", cube)
                      : fmt::format("{}: {}, in {}.", cube, join(done, "; "), format_seconds(seconds));
}

/// One cube's failure does not keep the others from their turn.
int run_for_each(const std::vector<std::string>& cubes, Format format, const Work& work) {
  Listing listing({{"cube"},
                   {"job", TypeId::kBigInt},
                   {"segments", TypeId::kBigInt},
                   {"rows", TypeId::kBigInt},
                   {"seconds", TypeId::kDouble}});
  int status = EXIT_SUCCESS;
  for (const std::string& cube : cubes) {
    try {
      const auto start = std::chrono::steady_clock::now();
      const engine::JobReport report = with_progress([&](Control& control) { return work(cube, control); });
      const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      std::ranges::for_each(report.warnings, warn);
      listing.add({cube, report.job ? Value(*report.job) : Value(), number(report.segments_written),
                   number(report.source_rows), seconds});
      if (format == Format::kTable) {
        say(summary_of(cube, report, seconds));
      }
    } catch (const UserError& error) {
      if (cubes.size() == 1 || error.code() == ErrorCode::kCancelled) {
        throw;
      }
      tell(fmt::format("Error: {}: {}", cube, error.what()));
      status = EXIT_FAILURE;
    }
  }
  if (format != Format::kTable) {
    std::move(listing).print(format);
  }
  return status;
}

int run_on_range(engine::Engine& engine, const Arguments& arguments,
                 engine::JobReport (engine::Engine::*method)(const engine::RangeRequest&, Control&)) {
  std::vector<std::string> cubes = {arguments.cube};
  if (arguments.all) {
    cubes.clear();
    std::ranges::transform(engine.cubes(arguments.project), std::back_inserter(cubes),
                           &engine::CubeInfo::name);
  } else if (arguments.cube.empty()) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Name a cube, or give --all for every one. 'cubit cube list' shows them.");
  }
  return run_for_each(cubes, arguments.format, [&](const std::string& cube, Control& control) {
    return (engine.*method)(
        {cube, arguments.from, arguments.to, arguments.force, arguments.project, arguments.engine}, control);
  });
}

double seconds_of(const catalog::JobStep& step) { return static_cast<double>(step.microseconds) / 1e6; }

/// "submitted by ana, started 2024-01-31 02:00 on host:1234".
std::string history_of(const catalog::Job& job) {
  const std::string submitter = job.submitter.empty() ? "" : fmt::format("submitted by {}, ", job.submitter);
  if (job.started == 0) {
    return submitter + "not started";
  }
  return fmt::format("{}started {}{}", submitter, format_time(job.started),
                     job.node.empty() ? "" : " on " + job.node);
}

std::string range_of_job(engine::Engine& engine, const catalog::Job& job) {
  return engine::has_offsets(engine.core(), job) ? engine::describe_offsets(job.range)
                                                 : format_range(job.range);
}

Json json_of(engine::Engine& engine, const catalog::Job& job) {
  Json json = {{"id", job.id},
               {"project", job.project},
               {"cube", job.cube},
               {"kind", name_of(job.kind)},
               {"range", range_of_job(engine, job)},
               {"status", name_of(job.status)},
               {"progress", job.progress},
               {"submitter", job.submitter.empty() ? Json() : Json(job.submitter)},
               {"node", job.node.empty() ? Json() : Json(job.node)},
               {"submitted", format_time(job.submitted)},
               {"started", job.started == 0 ? Json() : Json(format_time(job.started))},
               {"ended", job.ended == 0 ? Json() : Json(format_time(job.ended))},
               {"error", job.error.empty() ? Json() : Json(job.error)},
               {"steps", Json::array()},
               {"log", Json::array()}};
  for (const catalog::JobStep& step : job.steps) {
    json["steps"].push_back(
        {{"name", step.name}, {"seconds", seconds_of(step)}, {"done", step.done}, {"unit", step.unit}});
  }
  for (const catalog::JobLogLine& line : job.log) {
    json["log"].push_back({{"time", format_time(line.time)}, {"text", line.text}});
  }
  return json;
}

}  // namespace

int build(engine::Engine& engine, const Arguments& arguments) {
  return run_on_range(engine, arguments, &engine::Engine::build);
}
int refresh(engine::Engine& engine, const Arguments& arguments) {
  return run_on_range(engine, arguments, &engine::Engine::refresh);
}
int merge(engine::Engine& engine, const Arguments& arguments) {
  return run_on_range(engine, arguments, &engine::Engine::merge);
}

int run_spark_task(engine::Engine& /*engine*/, const Arguments& arguments) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // Spark stops a task by killing the process that started this one.
  Control control;
  Workers::run(arguments.threads, 0,
               [&] { write_output(spark::run_task(arguments.path, arguments.task, control)); });
  return 0;
}

int resume_job(engine::Engine& engine, const Arguments& arguments) {
  const catalog::Job job = engine.job(arguments.job);
  if (engine::JobQueue queue(engine.core()); job.queued && queue.is_served()) {
    queue.resume(job.id, nullptr);
    tell(fmt::format("Job {} is back in the server's queue.", job.id));
    return 0;
  }
  return run_for_each({job.cube}, arguments.format, [&](const std::string&, Control& control) {
    return engine.resume_job(arguments.job, control);
  });
}

int list_jobs(engine::Engine& engine, const Arguments& arguments) {
  Listing listing({{"id", TypeId::kBigInt},
                   {"project"},
                   {"cube"},
                   {"kind"},
                   {"range"},
                   {"status"},
                   {"started"},
                   {"seconds", TypeId::kDouble},
                   {"error"},
                   {"progress", TypeId::kBigInt},
                   {"submitter"}});
  for (const catalog::Job& job : engine.jobs({arguments.cube, arguments.project})) {
    listing.add(
        {job.id, job.project, job.cube, std::string(name_of(job.kind)), range_of_job(engine, job),
         std::string(name_of(job.status)), job.started == 0 ? Value() : Value(format_time(job.started)),
         job.started == 0 || job.ended == 0 ? Value()
                                            : Value(static_cast<double>(job.ended - job.started) / 1000),
         text_or_null(job.error), number(job.progress), text_or_null(job.submitter)});
  }
  std::move(listing).print(arguments.format);
  return 0;
}

int show_job(engine::Engine& engine, const Arguments& arguments) {
  const catalog::Job job = engine.job(arguments.job);
  if (arguments.format == Format::kJson) {
    write_output(to_text(json_of(engine, job)) + '\n');
    return 0;
  }
  const bool for_people = arguments.format == Format::kTable;
  if (for_people) {
    say(fmt::format("Job {}: {} {} of cube {}, {}\nStatus: {}{}\n", job.id, name_of(job.kind),
                    range_of_job(engine, job), job.cube, history_of(job), name_of(job.status),
                    job.error.empty() ? "" : ": " + job.error));
  }
  Listing steps({{"step"}, {"seconds", TypeId::kDouble}, {"done", TypeId::kBigInt}, {"unit"}});
  for (const catalog::JobStep& step : job.steps) {
    steps.add({step.name, seconds_of(step), step.unit.empty() ? Value() : number(step.done),
               text_or_null(step.unit)});
  }
  std::move(steps).print(arguments.format);
  if (for_people) {
    say("\nLog:");
    for (const catalog::JobLogLine& line : job.log) {
      say(fmt::format("{:23}  {}", format_time(line.time), line.text));
    }
  }
  return 0;
}

int cancel_job(engine::Engine& engine, const Arguments& arguments) {
  engine.cancel_job(arguments.job);
  return done("Cancelled job {}.", arguments.job);
}

int pause_job(engine::Engine& engine, const Arguments& arguments) {
  engine.pause_job(arguments.job);
  return done("Paused job {0}. Continue it with 'cubit job resume {0}'.", arguments.job);
}

}  // namespace cubit::cli
