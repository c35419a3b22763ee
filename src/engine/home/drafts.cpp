#include "engine/home/drafts.hpp"

#include <cerrno>
#include <charconv>
#include <csignal>
#include <filesystem>
#include <unordered_map>
#include <unordered_set>

#include "base/parallel.hpp"
#include "catalog/documents.hpp"
#include "catalog/location.hpp"
#include "engine/home/machine.hpp"
#include "engine/home/metastore.hpp"

namespace cubit::engine {
namespace {

// Owners have 16 hexadecimal digits, which also keeps their leases apart from those of jobs.
constexpr std::int64_t kFirstOwner = std::int64_t{1} << 60;

/// The number before the first '-' of `name`; 0 if it has none.
std::int64_t leading_number(std::string_view name, int base) {
  std::int64_t number = 0;
  const auto [next, error] = std::from_chars(name.data(), name.data() + name.size(), number, base);
  if (error != std::errc() || !name.substr(next - name.data()).starts_with('-')) {
    return 0;
  }
  return number;
}

void keep_unlisted(Home& home, std::vector<std::string>& files) {
  if (files.empty()) {
    return;
  }
  const Time cutoff = home.grace_cutoff();
  std::unordered_set<std::string> listed;
  home.catalog().read([&](catalog::Reader& reader) {
    for (auto&& some : {reader.files_in_use(), reader.witnesses(), reader.files_retired_after(cutoff)}) {
      listed.insert(some.begin(), some.end());
    }
  });
  std::erase_if(files, [&](const std::string& file) { return listed.contains(file); });
}

/// Where machines share a folder or a bucket, a file that one removes is gone from under the others'
/// mappings, and only a clock can tell that their queries have ended. So an unused segment is first noted,
/// and removed an hour later.
void keep_long_unused(Home& home, std::vector<std::string>& files) {
  constexpr std::string_view kKind = "unused file";
  constexpr Duration kReadersGrace = kDay / 24;
  const Time now = home.now();
  home.catalog().write([&](catalog::Writer& writer) {
    std::unordered_map<std::string, Time> noted;
    for (const catalog::Document& note : catalog::list_documents(writer, kKind)) {
      noted[note.name] = std::stoll(note.text);
    }
    std::erase_if(files, [&](const std::string& file) {
      if (const auto note = noted.extract(file)) {
        return note.mapped() > now - kReadersGrace;
      }
      if (file.ends_with(kSegmentExtension)) {
        catalog::put_document(writer, kKind, {"", file, std::to_string(now)});
      }
      return file.ends_with(kSegmentExtension);
    });
    for (const auto& [file, time] : noted) {
      catalog::remove_document(writer, kKind, "", file);
    }
  });
}

/// Another machine's processes cannot be seen from here, so what they leave must lie still for a week.
bool is_orphaned_spill(const Home& home, const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  const std::string name = path.filename();
  const auto process =
      name.starts_with(kSpillPrefix) ? leading_number(name.substr(kSpillPrefix.size()), 10) : 0;
  const bool foreign = name.find('@') != std::string::npos && !name.ends_with('@' + host_name());
  if (process <= 0 || (!foreign && (::kill(static_cast<pid_t>(process), 0) == 0 || errno != ESRCH))) {
    return false;
  }
  // A process in another container looks dead from here, so its files must also have lain still.
  const std::chrono::seconds rest = foreign ? std::chrono::weeks(1) : home.options().grace;
  std::error_code error;
  return fs::last_write_time(path, error) <= fs::file_time_type::clock::now() - rest;
}

std::size_t remove_orphaned_spills(Home& home) {
  std::size_t removed = 0;
  for (const std::string& name : local_file_system().list(home.options().home)) {
    if (const auto path = std::filesystem::path(home.options().home) / name; is_orphaned_spill(home, path)) {
      std::error_code error;
      std::filesystem::remove_all(path, error);
      removed += error ? 0 : 1;
    }
  }
  return removed;
}

}  // namespace

std::string Drafts::new_name(std::string_view extension) {
  if (owner_ == 0) {
    home_.files().create_folders(home_.segments_folder());
    const std::int64_t owner = kFirstOwner + static_cast<std::int64_t>(random_number() % kFirstOwner);
    ensure(lease_.try_acquire(owner), "two writers drew the same number");
    owner_ = owner;
  }
  return fmt::format("{:x}-{}{}", owner_, ++count_, extension);
}

std::string Drafts::write(std::string_view extension, const std::function<void(WritableFile&)>& fill) {
  return write(extension, 1, [&](std::span<WritableFile* const> files) { fill(*files.front()); }).front();
}

std::vector<std::string> Drafts::write(std::string_view extension, std::size_t count,
                                       const std::function<void(std::span<WritableFile* const>)>& fill) {
  std::vector<std::string> names;
  std::vector<std::unique_ptr<WritableFile>> owned;
  std::vector<WritableFile*> files;
  while (files.size() < count) {
    const std::string path = home_.segment_path(names.emplace_back(new_name(extension)));
    files.push_back(owned.emplace_back(home_.files().create(path)).get());
  }
  fill(files);
  if (count > 1) {
    std::ranges::for_each(files, &WritableFile::begin_sync);
  }
  parallel_for(count, [&](std::size_t index) { files[index]->sync(); });
  home_.files().sync_folder(home_.segments_folder());
  return names;
}

std::size_t remove_unused_files(Home& home) {
  std::vector<std::string> files = home.files().list(home.segments_folder());
  keep_unlisted(home, files);
  std::erase_if(files, [&](const std::string& file) {
    const auto owner = leading_number(file, 16);
    return owner < kFirstOwner || home.catalog().leases().is_held(owner);
  });
  // An owner that has gone may have published just before. Now it never will, so one more look settles it.
  keep_unlisted(home, files);
  if (catalog::is_postgresql(metastore_location(home)) || home.keeps_segments_in_s3()) {
    keep_long_unused(home, files);
  }
  for (const std::string& file : files) {
    home.files().remove(home.segment_path(file));
  }
  return files.size() + remove_orphaned_spills(home);
}

void try_to_remove_unused_files(Home& home) {
  try {
    remove_unused_files(home);
  } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): the next job removes what is left.
  }
}

}  // namespace cubit::engine
