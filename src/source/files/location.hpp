#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "source/files/tree.hpp"

namespace cubit::source {

/// What a folder called "name=value" says of the files below it.
struct FolderValue {
  std::string name;
  std::optional<std::string> value;
};

/// Says which files a table has, and what their places tell of their rows. Any thread may call any method.
class Placement {
 public:
  virtual ~Placement() = default;

  /// `had_markers` says that the table's writer is known to leave markers, even if there is none just now.
  virtual Listing list(bool had_markers) const = 0;
  virtual bool is_unchanged(const Part& part) const = 0;

  /// Outermost first.
  virtual std::vector<FolderValue> folder_values(const Part& part) const = 0;
};

/// A table's path: a file, a glob or a folder. The folders between it and a file give that file's values.
class Location final : public Placement {
 public:
  explicit Location(const std::string& path);

  Listing list(bool had_markers) const override;
  bool is_unchanged(const Part& part) const override { return part_at(part.name) == part; }
  std::vector<FolderValue> folder_values(const Part& part) const override;

 private:
  std::string root_;                  ///< The longest start of the path that is no pattern.
  std::vector<std::string> pattern_;  ///< The steps after it.
};

}  // namespace cubit::source
