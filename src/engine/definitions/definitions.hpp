#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/definitions/labels.hpp"
#include "engine/reports.hpp"
#include "model/definition.hpp"

namespace cubit::engine {

class Caller;
class Core;

struct ApplyOptions {
  bool dry_run = false;  ///< Only report what would change.
  bool force = false;    ///< Allow discarding built data.
};

/// The outcome of applying definitions, and the project as it is then, or would be.
struct Applied {
  ApplyReport report;
  std::shared_ptr<const Project> project;
};

/// Of reading tables' schemas again.
struct Reloaded {
  ApplyReport report;
  std::vector<std::string> tables;

  /// Those that the project lacks, and those whose source is away. These keep their schemas.
  std::vector<std::string> missed;
};

enum class Put : std::uint8_t { kCreate, kUpdate };

/// Changes to projects and their definitions, for a caller; a null one may do all. Any thread may call any
/// method. Each change is whole or absent.
///
/// Sources and tables reach files, the environment and plug-ins, so only a system admin may define them.
/// Models, cubes and views can read nothing but the project's tables, and need the management role. They, and
/// the errors about them, name any column, so a caller whom rules restrict may neither read nor change them.
class Definitions {
 public:
  Definitions(Core& core, const Caller* caller) : core_(core), caller_(caller) {}

  /// Those in which the caller has a role.
  std::vector<std::string> projects() const;

  /// Throws kConflict if the name is taken.
  void create_project(const std::string& name, Dialect dialect, const std::string& description) const;

  /// With its cubes' data, jobs and grants. Throws kNeedsForce if it has segments.
  void drop_project(const std::string& name, bool force) const;

  /// The project, for a caller who may read all its definitions.
  std::shared_ptr<const Project> read(const std::string& project) const;

  /// As Engine::apply, into a project that exists. From other callers than system admins, a source or a
  /// table that is as `to_yaml` shows it is skipped.
  Applied apply(const std::string& project, ProjectDefinition written, ApplyOptions options) const;

  /// Creates or updates a model or a cube from Kylin's descriptor, and returns its name.
  std::string put_model(const std::string& project, std::string_view descriptor, Put put, bool force) const;
  std::string put_cube(const std::string& project, std::string_view descriptor, Put put, bool force) const;

  /// Copies a model, or a cube without its segments.
  void clone(const std::string& project, std::string_view kind, const std::string& name,
             const std::string& new_name) const;

  /// Drops a source, a table, a model or a view. Throws kConflict while another definition needs it.
  void drop(const std::string& project, std::string_view kind, const std::string& name) const;

  /// Reads the schemas of the named tables, or of all, from their sources again.
  Reloaded reload(const std::string& project, const std::vector<std::string>& tables, bool force) const;

  /// Changes the labels of a table, a model, a cube or the project.
  void label(const std::string& project, std::string_view kind, const std::string& name,
             const LabelEdit& edit) const;

 private:
  template <class Change>
  auto change(const std::string& project, Change&& action) const;
  Applied commit(const Project& old, const ProjectDefinition& written, ApplyOptions options,
                 Authorship authorship = {}) const;
  Labels labels_of(const Project& project, std::string_view kind, std::string_view name) const;

  Core& core_;
  const Caller* caller_;
};

}  // namespace cubit::engine
