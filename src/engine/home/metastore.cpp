#include "engine/home/metastore.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>

#include "catalog/lease.hpp"
#include "catalog/location.hpp"
#include "engine/jobs/job_run.hpp"
#include "engine/jobs/queue.hpp"

namespace cubit::engine {
namespace {

std::string pointer_path(const Home& home) { return home.options().home + "/metastore.url"; }

catalog::Dump sorted(catalog::Dump dump) {
  for (auto& [table, rows] : dump) {
    std::ranges::sort(rows);
  }
  return dump;
}

}  // namespace

void point_at(const std::string& pointer, const std::string& location) {
  FileSystem& files = local_file_system();
  if (!location.empty()) {
    const std::string draft = fmt::format("{}.{:x}", pointer, random_number());
    const std::string line = location + '\n';
    const auto file = files.create(draft);
    file->write_at(0, std::as_bytes(std::span(line)));
    file->sync();
    files.rename(draft, pointer);
  } else {
    files.remove(pointer);
  }
  files.sync_folder(std::filesystem::path(pointer).parent_path());
}

void refuse_if_at_work(Home& home, catalog::Writer& writer) {
  notice_dead_jobs(home, writer);
  if (!writer.jobs_with_status(catalog::JobStatus::kRunning).empty() ||
      home.catalog().leases().is_held(timekeeper_lease())) {
    throw UserError(ErrorCode::kConflict, "A server or a job is using the home. Stop it, and try again.");
  }
}

std::string metastore_location(const Home& home) {
  const std::string path = pointer_path(home);
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    return home.metastore_path();
  }
  std::string url;
  if (!(std::ifstream(path) >> url) || !catalog::is_postgresql(url)) {
    throw UserError(ErrorCode::kIo, "{} must be readable, and hold the postgresql:// URL of the metastore.",
                    path);
  }
  return url;
}

void move_metastore(Home& home, const std::string& target, bool force) {
  if (target != "sqlite" &&
      (!catalog::is_postgresql(target) || target.find_first_of(" \t\r\n") != std::string::npos)) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Give 'sqlite', or a URL without spaces such as postgresql://USER@HOST/DATABASE.");
  }
  const std::string location = target == "sqlite" ? home.metastore_path() : target;
  if (location == metastore_location(home)) {
    throw UserError(ErrorCode::kInvalidArgument, "The metastore is there already.");
  }
  catalog::create_metastore(location);
  catalog::Catalog copy(location);
  home.create();
  home.catalog().write([&](catalog::Writer& old) {
    refuse_if_at_work(home, old);
    catalog::take_time(old, metastore_location(home));
    const catalog::Dump rows = sorted(old.dump());
    copy.write([&](catalog::Writer& writer) {
      if (!force && !writer.projects().empty()) {
        throw UserError(
            ErrorCode::kNeedsForce,
            "That database holds a metastore with projects. Name an empty one, or replace it with --force.");
      }
      writer.load(rows);
      ensure(sorted(writer.dump()) == rows, "the copy of the metastore differs");
    });
    point_at(pointer_path(home), catalog::is_postgresql(location) ? location : "");
    catalog::retire_metastore(old);
  });
}

}  // namespace cubit::engine
