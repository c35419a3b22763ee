#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace cubit::test {

/// A new folder, removed with all that it holds when this object goes.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_((std::filesystem::temp_directory_path() / "cubit-test-XXXXXX").string()) {
    ensure(::mkdtemp(path_.data()) != nullptr, "cannot make a temporary folder");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  ~TemporaryFolder() {
    if (!kept_) {
      std::error_code ignored;
      std::filesystem::remove_all(path_, ignored);
    }
  }

  const std::string& path() const { return path_; }

  /// The path of a file in this folder. The folders that lead to it are made.
  std::string file(std::string_view relative) const {
    const std::filesystem::path file = std::filesystem::path(path_) / relative;
    std::filesystem::create_directories(file.parent_path());
    return file.string();
  }

  /// Creates or replaces a file, and returns its path.
  std::string write(std::string_view relative, std::string_view contents) const {
    std::string path = file(relative);
    std::ofstream out(path, std::ios::binary);
    ensure(static_cast<bool>(out << contents << std::flush), "cannot write a test's file");
    return path;
  }

  /// Leaves the folder behind, for looking into a failure.
  void keep() { kept_ = true; }

 private:
  std::string path_;
  bool kept_ = false;
};

}  // namespace cubit::test
