#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/definitions/project.hpp"

namespace cubit::engine {

/// Every project of a home, each loaded again only when its definitions change. Any thread may use it.
class Projects {
 public:
  using Visit = std::function<void(const std::shared_ptr<const Project>&, const Cube&)>;

  explicit Projects(Home& home) : home_(home) {}

  /// One cube's failure does not keep the others from their turn: the first is thrown at the end.
  void for_each_cube(const Visit& visit);

 private:
  struct Known {
    std::string mark;
    std::shared_ptr<const Project> project;
  };

  std::vector<std::shared_ptr<const Project>> current();

  Home& home_;
  std::mutex mutex_;
  std::map<std::string, Known> known_;
};

}  // namespace cubit::engine
