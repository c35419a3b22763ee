#include "engine/admin/backup.hpp"

#include <map>

#include "engine/access/records.hpp"
#include "engine/definitions/sealing.hpp"
#include "engine/home/drafts.hpp"
#include "engine/jobs/job_run.hpp"
#include "engine/streams/stream.hpp"

namespace cubit::engine {
namespace {

constexpr std::size_t kCopyBytes = std::size_t{8} << 20;
constexpr int kMaxTries = 100;

/// One state of a home's metastore, and for each of its files the name of a copy.
struct Image {
  catalog::Dump rows;
  std::map<std::string, std::string> copies;
};

Home home_at(const Home& like, const std::string& folder) {
  EngineOptions options = like.options();
  options.home = folder;
  return Home(std::move(options));
}

/// Damage is found first, so that it neither goes into a backup nor comes out of one.
std::string copy_file(Home& from, const std::string& name, Drafts& drafts, Control& control) {
  const bool is_segment = !name.ends_with(kDeadLetterExtension);
  if (is_segment) {
    from.open_segment(name)->verify(control);
  }
  const auto source = from.map_segment(name);
  return drafts.write(is_segment ? kSegmentExtension : kDeadLetterExtension, [&](WritableFile& file) {
    for (std::size_t offset = 0; offset < source->bytes().size(); offset += kCopyBytes) {
      control.check();
      const auto piece =
          source->bytes().subspan(offset, std::min(kCopyBytes, source->bytes().size() - offset));
      file.write_at(offset, piece);
      source->release();
    }
  });
}

/// If a file is cleaned up before its turn, this moves on to a later state, and keeps the copies it has.
Image copy_files(Home& from, Drafts& drafts, Control& control) {
  Image image;
  for (int tries = 1;; ++tries) {
    const std::vector<std::string> files = from.catalog().read([&](catalog::Reader& reader) {
      image.rows = reader.dump();
      return reader.files_in_use();
    });
    control.begin_step("Copy the segments", files.size(), "files");
    try {
      for (const std::string& file : files) {
        if (!image.copies.contains(file)) {
          image.copies.emplace(file, copy_file(from, file, drafts, control));
        }
        control.advance(1);
      }
      return image;
    } catch (const Outdated&) {
      if (tries == kMaxTries) {
        throw;
      }
    }
  }
}

/// Makes `to` hold what `from` does, if `confirm` returns, in one transaction.
void copy_home(Home& from, Home& to, const std::function<void(catalog::Writer&)>& confirm, Control& control) {
  to.create();
  to.catalog().write(confirm);
  if (!from.catalog().read(load_access_records).users.empty()) {
    close_to_other_accounts(to.metastore_path());
  }
  try {
    Drafts drafts(to);
    const Image image = copy_files(from, drafts, control);
    to.catalog().write([&](catalog::Writer& writer) {
      confirm(writer);
      writer.load(image.rows);
      for (const auto& [name, copy] : image.copies) {
        writer.rename_file(name, copy);
      }
      writer.forget_witnesses();
      writer.forget_files_retired_by(kOpenEnd);
      notice_dead_jobs(to, writer);
    });
  } catch (...) {
    try_to_remove_unused_files(to);
    throw;
  }
  copy_secret_key(from, to);
  try_to_remove_unused_files(to);
}

}  // namespace

void backup(Home& home, const std::string& folder, Control& control) {
  home.catalog();
  Home copy = home_at(home, folder);
  const auto taken = [&] {
    return UserError(ErrorCode::kConflict, "{} is not empty. Back up into a new folder.", folder);
  };
  // A backup that was cut short is a home with no project, and can be tried again.
  if (!copy.exists() && !local_file_system().list(folder).empty()) {
    throw taken();
  }
  const auto confirm = [&](catalog::Writer& writer) {
    if (!writer.projects().empty()) {
      throw taken();
    }
  };
  copy_home(home, copy, confirm, control);
}

void restore(Home& home, const std::string& folder, bool force, Control& control) {
  Home saved = home_at(home, folder);
  if (!saved.exists() ||
      saved.catalog().read([](catalog::Reader& reader) { return reader.projects(); }).empty()) {
    throw UserError(ErrorCode::kNotFound,
                    "{} holds no finished backup. Name a folder that 'cubit backup' made.", folder);
  }
  const auto confirm = [&](catalog::Writer& writer) {
    if (!force && !writer.projects().empty()) {
      throw UserError(
          ErrorCode::kNeedsForce,
          "The home {} is in use. Restore with --force to replace all that it holds, or into another --home.",
          home.options().home);
    }
    notice_dead_jobs(home, writer);
    if (const auto running = writer.jobs_with_status(catalog::JobStatus::kRunning); !running.empty()) {
      throw UserError(ErrorCode::kConflict, "Job {} is running. Wait for it or cancel it, then restore.",
                      running.front().id);
    }
  };
  copy_home(saved, home, confirm, control);
}

}  // namespace cubit::engine
