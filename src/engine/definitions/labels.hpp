#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>

#include "engine/definitions/project.hpp"
#include "model/labels.hpp"

/// The labels of a project and of its objects. The project's own have the kind `kProjectKind` and no name.
namespace cubit::engine {

inline constexpr const char* kProjectKind = "project";

class ProjectLabels {
 public:
  ProjectLabels() = default;
  ProjectLabels(catalog::Reader& reader, const std::string& project);

  /// Empty ones for what an older cubit defined.
  Labels of(std::string_view kind, std::string_view name) const;

 private:
  std::map<std::string, std::string> texts_;
};

/// Who changes definitions, and the labels that they bring, by kind and name.
struct Authorship {
  std::string author;
  std::map<std::pair<std::string, std::string>, Labels> labels;
};

using LabelEdit = std::function<void(Labels&)>;

/// Also notes the time, if anything changes.
void edit_labels(catalog::Writer& writer, const std::string& project, std::string_view kind,
                 std::string_view name, Time now, const LabelEdit& edit);
void remove_labels(catalog::Writer& writer, const std::string& project, std::string_view kind,
                   std::string_view name);

/// Notes what `next` creates, changes and drops, and stores the author's labels.
void update_labels(catalog::Writer& writer, const Project& old, const Project& next,
                   const Authorship& authorship, Time now);

}  // namespace cubit::engine
