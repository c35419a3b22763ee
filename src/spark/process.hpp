#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

namespace cubit::spark {

/// A program and all that it starts. No shell reads its arguments. Its end kills whatever is left of them.
class Process {
 public:
  /// `command` starts with the program's path. Its output goes to the file `log`.
  Process(std::vector<std::string> command, const std::string& log);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  bool has_ended() const;
  void wait_for(std::chrono::seconds limit) const;

 private:
  pid_t id_ = 0;
};

}  // namespace cubit::spark
