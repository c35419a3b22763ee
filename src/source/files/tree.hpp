#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "source/source.hpp"

namespace cubit::source {

/// Folders and files, on a disk or in S3. Failures are UserError(kBadSource).
class FileTree {
 public:
  struct Node {
    enum class Kind : std::uint8_t { kFile, kFolder, kOther };

    Kind kind;
    Part part;  ///< Of a folder, only a signature that its links have too.
  };

  virtual ~FileTree() = default;

  /// Nothing if it does not exist.
  virtual std::optional<Node> find(const std::string& path) const = 0;

  /// `folder` ends in '/'.
  virtual std::vector<std::string> names_in(const std::string& folder) const = 0;
};

/// It has at least what lies at and below `root`.
std::unique_ptr<FileTree> open_tree(const std::string& root);

/// The file at `path` as it is now, if there is one.
std::optional<Part> part_at(const std::string& path);

UserError unreachable(const std::string& path, int error);

}  // namespace cubit::source
