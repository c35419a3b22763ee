#include "engine/home/storage.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/hash.hpp"
#include "base/units.hpp"
#include "engine/home/metastore.hpp"

namespace cubit::engine {
namespace {

std::string storage_pointer(const Home& home) { return home.options().home + "/storage.url"; }

std::string claim_pointer(const Home& home) { return home.options().home + "/storage.claim"; }

/// Clean-up removes whatever it does not know, so two homes must never share a prefix. An object claims it.
/// The home keeps that object's name until the move has ended, so that one which was cut short can go on.
void claim_prefix(const Home& home, FileSystem& bucket, const std::string& url) {
  std::string claim;
  if (!(std::ifstream(claim_pointer(home)) >> claim)) {
    claim = fmt::format("home-{:x}", random_number());
  }
  const std::vector<std::string> names = bucket.list(home.segments_folder());
  if (!names.empty() && std::ranges::count(names, claim) == 0) {
    throw UserError(ErrorCode::kConflict, "{} is not empty. Name a prefix that is this home's alone.", url);
  }
  point_at(claim_pointer(home), claim);
  bucket.create(home.segment_path(claim))->sync();
}

void copy_checked(FileSystem& from, FileSystem& to, const std::string& path) {
  const std::shared_ptr<const MappedFile> source = from.map(path);
  to.remove(path);
  const std::unique_ptr<WritableFile> copy = to.create(path);
  copy->write_at(0, source->bytes());
  copy->sync();
  if (hash_bytes(source->bytes()) != hash_bytes(to.map(path)->bytes())) {
    throw UserError(ErrorCode::kIo, "The copy of {} differs from it. Nothing was moved; try again.", path);
  }
}

}  // namespace

std::string storage_url(const Home& home) {
  const std::string path = storage_pointer(home);
  std::string url;
  if (std::error_code error;
      std::filesystem::exists(path, error) && (!std::getline(std::ifstream(path), url) || !s3::is_url(url))) {
    throw UserError(ErrorCode::kIo, "{} must be readable, and hold the s3:// URL of the segments.", path);
  }
  return url;
}

std::shared_ptr<BucketFiles> open_bucket(const Home& home, const std::string& url) {
  const char* size = std::getenv("CUBIT_CACHE_SIZE");
  return std::make_shared<BucketFiles>(local_file_system(), home.segments_folder(), url,
                                       parse_size(size != nullptr ? size : "10GB"));
}

void move_storage(Home& home, const std::string& target, Control& control) {
  const std::string url = target == "local" ? "" : target;
  if (!url.empty()) {
    s3::split(url);
  }
  if (url == storage_url(home)) {
    throw UserError(ErrorCode::kInvalidArgument, "The segments are there already.");
  }
  const std::shared_ptr<BucketFiles> bucket = url.empty() ? nullptr : open_bucket(home, url);
  FileSystem& to = bucket ? *bucket : local_file_system();
  home.create();
  to.create_folders(home.segments_folder());
  const auto files_at_rest = [&](catalog::Writer& writer) {
    refuse_if_at_work(home, writer);
    writer.forget_witnesses();
    const std::vector<std::string> files = writer.files_in_use();
    return std::set(files.begin(), files.end());
  };
  const std::set<std::string> files = home.catalog().write(files_at_rest);
  if (bucket) {
    claim_prefix(home, to, url);
  }
  control.begin_step("Copy the segments", files.size(), "files");
  for (const std::string& file : files) {
    control.check();
    copy_checked(home.files(), to, home.segment_path(file));
    control.advance(1);
  }
  to.sync_folder(home.segments_folder());
  home.catalog().write([&](catalog::Writer& writer) {
    if (files_at_rest(writer) != files) {
      throw UserError(ErrorCode::kConflict,
                      "A job changed the segments meanwhile. Stop all jobs, and try again.");
    }
    point_at(storage_pointer(home), url);
  });
  point_at(claim_pointer(home), "");
  for (const std::string& file : home.files().list(home.segments_folder())) {
    home.files().remove(home.segment_path(file));
  }
}

}  // namespace cubit::engine
