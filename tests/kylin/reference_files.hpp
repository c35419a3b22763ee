#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "support/test_home.hpp"

namespace cubit::test {

/// For tests of Apache Kylin's own test files, which are not part of this repository.
class KylinFilesTest : public testing::Test {
 protected:
  static std::string path(const std::string& name) { return "../shared/kylin/" + name; }

  void SetUp() override {
    if (!std::filesystem::exists(path("suite"))) {
      GTEST_SKIP() << "Kylin's test files are not in " << path("");
    }
  }

  engine::ImportReport import(const std::string& folder, std::vector<std::string> encodings = {}) {
    return home_.engine().import_kylin({{path(folder)}, path(folder + "/data"), std::move(encodings)}).at(0);
  }

  TestHome home_;
};

}  // namespace cubit::test
