#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "model/kylin/import.hpp"

namespace cubit::kylin {

/// Takes the notes about one object.
class Notes {
 public:
  Notes(std::vector<Note>& notes, std::string object) : notes_(notes), object_(std::move(object)) {}

  template <class... Args>
  void add(Note::Kind kind, fmt::format_string<Args...> text, Args&&... args) const {
    notes_.push_back({object_, kind, fmt::format(text, std::forward<Args>(args)...)});
  }

 private:
  std::vector<Note>& notes_;
  std::string object_;
};

}  // namespace cubit::kylin
