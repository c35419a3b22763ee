#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "source/source.hpp"

namespace cubit::source {

/// What a folder called "name=value" says of the files below it.
struct FolderValue {
  std::string name;
  std::optional<std::string> value;
};

/// The file at `path` as it is now, if there is one.
std::optional<Part> part_at(const std::string& path);

/// A table's path: a file, a glob or a folder.
class Location {
 public:
  explicit Location(const std::string& path);

  /// `had_markers` says that the table's writer is known to leave markers, even if there is none just now.
  Listing list(bool had_markers) const;

  /// The values of the folders between the table's path and `file`, outermost first.
  std::vector<FolderValue> folder_values(std::string_view file) const;

 private:
  std::string root_;                  ///< The longest start of the path that is no pattern.
  std::vector<std::string> pattern_;  ///< The steps after it.
};

}  // namespace cubit::source
