#include "source/files/tree.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <map>
#include <set>

#include "base/remote/s3.hpp"

namespace cubit::source {
namespace {

using Kind = FileTree::Node::Kind;

Part part_of(const std::string& path, const struct stat& status) {
  return {path,
          fmt::format("{} {}.{} {}.{} {}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                      status.st_ctim.tv_sec, status.st_ctim.tv_nsec, status.st_ino),
          static_cast<std::uint64_t>(status.st_size)};
}

Part part_of(const s3::Object& object) {
  return {object.url, fmt::format("{} {}", object.size, object.etag), object.size};
}

class Disk final : public FileTree {
 public:
  std::optional<Node> find(const std::string& path) const override {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      return errno == ENOENT ? std::nullopt : throw unreachable(path, errno);
    }
    if (S_ISDIR(status.st_mode)) {
      return Node{Kind::kFolder, {.signature = fmt::format("{} {}", status.st_dev, status.st_ino)}};
    }
    return Node{S_ISREG(status.st_mode) ? Kind::kFile : Kind::kOther, part_of(path, status)};
  }

  std::vector<std::string> names_in(const std::string& folder) const override {
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
    std::vector<std::string> names;
    if (!entries && errno == ENOENT) {
      return names;
    }
    if (!entries) {
      throw unreachable(folder, errno);
    }
    errno = 0;
    while (const dirent* entry = readdir(entries.get())) {
      names.emplace_back(entry->d_name);
    }
    if (errno != 0) {
      throw unreachable(folder, errno);
    }
    return names;
  }
};

/// A writer that joins "sales/" and "/1.csv" means the file to be in that folder.
std::string without_empty_folders(std::string url, std::size_t first) {
  const auto doubled = [](char left, char right) { return left == '/' && right == '/'; };
  url.erase(std::unique(url.begin() + static_cast<std::ptrdiff_t>(first), url.end(), doubled), url.end());
  return url;
}

/// One listing of all the keys, whose slashes make the folders.
class Bucket final : public FileTree {
 public:
  explicit Bucket(const std::string& root) try {
    for (const s3::Object& object : s3::list(root)) {
      const std::size_t bucket = object.url.find("//") + 2;
      const std::string path =
          without_empty_folders(object.url, std::min(root.size(), object.url.size()) - 1);
      if (!files_.emplace(path, part_of(object)).second && !path.ends_with('/')) {
        clashes_.emplace(path, object.url);
      }
      for (std::size_t start = bucket, end = 0; start < path.size(); start = end + 1) {
        end = std::min(path.find('/', start), path.size());
        folders_[path.substr(0, start)].insert(path.substr(start, end - start));
      }
    }
  } catch (const UserError& error) {
    throw UserError(ErrorCode::kBadSource, "{}", error.what());
  }

  std::optional<Node> find(const std::string& path) const override {
    const std::string folder = path.ends_with('/') ? path : path + '/';
    if (folders_.contains(folder) || files_.contains(folder)) {
      return Node{Kind::kFolder, {.signature = folder}};
    }
    const auto file = files_.find(path);
    if (const auto other = clashes_.find(path); other != clashes_.end()) {
      throw UserError(ErrorCode::kBadSource,
                      "{} and {} differ only in a doubled slash. Remove or rename one.", file->second.name,
                      other->second);
    }
    return file == files_.end() ? std::nullopt : std::optional(Node{Kind::kFile, file->second});
  }

  std::vector<std::string> names_in(const std::string& folder) const override {
    const auto found = folders_.find(folder);
    return found == folders_.end() ? std::vector<std::string>()
                                   : std::vector<std::string>(found->second.begin(), found->second.end());
  }

 private:
  std::map<std::string, Part> files_;
  std::map<std::string, std::string> clashes_;  ///< Another key of a path in `files_`.
  std::map<std::string, std::set<std::string>> folders_;
};

}  // namespace

UserError unreachable(const std::string& path, int error) {
  return {ErrorCode::kBadSource, "Cannot read {}: {}. Restore it, or correct the table's 'path'.", path,
          std::generic_category().message(error)};
}

std::unique_ptr<FileTree> open_tree(const std::string& root) {
  if (s3::is_url(root)) {
    return std::make_unique<Bucket>(root);
  }
  return std::make_unique<Disk>();
}

std::optional<Part> part_at(const std::string& path) {
  if (struct stat status{}; !s3::is_url(path)) {
    return stat(path.c_str(), &status) == 0 ? std::optional(part_of(path, status)) : std::nullopt;
  }
  try {
    return part_of(s3::describe(path));
  } catch (const UserError& error) {
    return error.code() == ErrorCode::kNotFound ? std::nullopt
                                                : throw UserError(ErrorCode::kBadSource, "{}", error.what());
  }
}

}  // namespace cubit::source
