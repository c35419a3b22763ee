#pragma once

#include <string>
#include <vector>

#include "engine/access/caller.hpp"

namespace cubit::engine {

class Core;

struct SavedQuery {
  std::string id;
  std::string project;
  std::string name;
  std::string description;
  std::string sql;
};

/// The queries that one user has saved, which nobody else sees. `core` must outlive it.
class SavedQueries {
 public:
  SavedQueries(Core& core, const Caller& user);

  /// By project and name; of every project if `project` is empty.
  std::vector<SavedQuery> list(const std::string& project);

  /// Replaces the project's query of the same name, if there is one. Returns the id.
  std::string save(const SavedQuery& query);

  /// False if there is none.
  bool remove(const std::string& id);

  /// For a user who is removed, so that no later one of that name finds them.
  static void remove_all_of(Core& core, const std::string& user);

 private:
  Core& core_;
  std::string kind_;  ///< Of the documents.
};

}  // namespace cubit::engine
