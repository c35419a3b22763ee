#pragma once

#include <gmock/gmock.h>
#include <sys/types.h>

#include <string>

#include "support/temporary_folder.hpp"

namespace cubit::test {

struct Outcome {
  int status = 0;  ///< 128 plus the signal's number, if one ended it.
  std::string out;
  std::string err;
};

/// A line of shell, running in a folder with `cubit` on its path. Start it with `exec` to signal cubit
/// itself.
class Process {
 public:
  Process(const TemporaryFolder& folder, const std::string& line);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send(int signal) const;
  Outcome wait();

 private:
  TemporaryFolder streams_;
  pid_t id_ = 0;
};

class ProgramTest : public testing::Test {
 protected:
  Outcome run(const std::string& line) { return Process(folder_, line).wait(); }

  /// The standard output of a line that must succeed.
  std::string output(const std::string& line);

  /// Defines the cube `c` over t(dt, k, v): `days` CSV folders, each with v from 1 to `rows` and k = v %
  /// 1000.
  void define_cube(int days, int rows, const std::string& more_keys = {});

  TemporaryFolder folder_;
};

std::string read_file(const std::string& path);

}  // namespace cubit::test
