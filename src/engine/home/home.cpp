#include "engine/home/home.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "engine/home/machine.hpp"
#include "engine/home/metastore.hpp"
#include "engine/home/storage.hpp"

namespace cubit::engine {

Home::Home(EngineOptions options) : options_(std::move(options)) {
  if (options_.home.empty()) {
    throw UserError(ErrorCode::kInvalidArgument, "The home's path is empty. Name a folder.");
  }
  options_.home = std::filesystem::absolute(options_.home);
  if (options_.memory_bytes == 0) {
    // The rest is for lookups, the page cache and whatever else the machine runs.
    options_.memory_bytes = usable_memory() / 2;
  }
  if (const std::string url = storage_url(*this); !url.empty()) {
    bucket_ = open_bucket(*this, url);
    options_.files = bucket_.get();
  }
}

Time Home::now() const {
  return std::chrono::duration_cast<std::chrono::milliseconds>(options_.clock().time_since_epoch()).count();
}

std::string Home::new_spill_path() const {
  return fmt::format("{}/{}{}-{:x}@{}", options_.home, kSpillPrefix, ::getpid(), random_number(),
                     host_name());
}

sql::DatabaseOptions Home::database_options() const {
  // With less, DuckDB has no room for the buffers of its file readers.
  constexpr std::uint64_t kLeastBytes = std::uint64_t{128} << 20;
  return {std::max(memory_bytes(), kLeastBytes), new_spill_path()};
}

bool Home::exists() const { return ::access(metastore_path().c_str(), F_OK) == 0; }

void Home::create() {
  // The home is a folder of this machine, wherever the segments are.
  const bool is_new = ::access(options_.home.c_str(), F_OK) != 0;
  local_file_system().create_folders(options_.home);
  if (std::error_code unsupported; is_new) {
    // It holds the data without its rules, and the hashes of passwords.
    std::filesystem::permissions(options_.home, std::filesystem::perms::others_all,
                                 std::filesystem::perm_options::remove, unsupported);
  }
  catalog_.get([&] { return std::make_unique<catalog::Catalog>(metastore_location(*this)); });
}

catalog::Catalog& Home::catalog() {
  return catalog_.get([&] {
    if (!exists()) {
      throw UserError(ErrorCode::kNotFound,
                      "There is no cubit home at {}. Make one with 'cubit apply FILE.yaml' or "
                      "'cubit quickstart DATA', or name another with --home.",
                      options_.home);
    }
    return std::make_unique<catalog::Catalog>(metastore_location(*this));
  });
}

template <class Open>
auto Home::open_listed(const std::string& file, Open&& open) {
  try {
    return open(segment_path(file));
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kNotFound) {
      throw;
    }
  }
  const auto in_use = catalog().read([](catalog::Reader& reader) { return reader.files_in_use(); });
  if (std::ranges::find(in_use, file) == in_use.end()) {
    throw Outdated();
  }
  throw UserError(ErrorCode::kCorrupt,
                  "The segment file {} is missing. Rebuild it with 'cubit refresh', or restore a backup.",
                  segment_path(file));
}

SegmentPtr Home::open_segment(const std::string& file) {
  // A segment that the cache has dropped is opened anew, so that its old copy goes when its readers do.
  const std::string key =
      bucket_ ? fmt::format("{} {}", file, bucket_->times_dropped(segment_path(file))) : file;
  return open_segments_.get(key, [&] {
    return open_listed(file, [&](const std::string& path) { return Segment::open(files(), path); });
  });
}

std::shared_ptr<const MappedFile> Home::map_segment(const std::string& file) {
  return open_listed(file, [&](const std::string& path) { return files().map(path); });
}

void Home::forget_unused() {
  open_segments_.next_generation();
  lookup_verdicts_.next_generation();
  derived_copies_.next_generation();
}

std::uint64_t random_number() {
  std::uint64_t number = 0;
  ensure(::getentropy(&number, sizeof number) == 0, "the system gave no random bytes");
  return number;
}

}  // namespace cubit::engine
