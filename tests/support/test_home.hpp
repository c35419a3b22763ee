#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/engine.hpp"
#include "support/answer.hpp"
#include "support/temporary_folder.hpp"

namespace cubit::test {

struct RoutedAnswer {
  Answer answer;
  std::string route;         ///< "cube", "lookup", "source" or "mixed".
  bool pushed_down = false;  ///< Whether a database computed one of its aggregations.
};

/// Makes a home whose metastore is in PostgreSQL, if support/postgresql.hpp gives one.
void use_postgresql_if_asked(const std::string& home);

/// An engine on a new home, in a temporary folder that can also hold the source files.
class TestHome {
 public:
  TestHome();

  TemporaryFolder& folder() { return folder_; }
  engine::Engine& engine() { return *engine_; }
  std::string path() const { return folder_.path() + "/home"; }

  /// Replaces the engine with one that knows only what is on disk.
  void restart(std::uint64_t memory_bytes = 0);

  /// Paths in `yaml` are relative to `folder()`.
  engine::ApplyReport apply(std::string_view yaml, bool force = false);

  engine::JobReport build(const engine::RangeRequest& request);
  engine::JobReport refresh(const engine::RangeRequest& request);
  engine::JobReport merge(const engine::RangeRequest& request);

  RoutedAnswer query(const std::string& sql, const engine::QueryOptions& options = {});

  /// What `explain` gives as the reasons for reading raw rows, one a line.
  std::string obstacles(const std::string& sql);

 private:
  TemporaryFolder folder_;
  Control control_;
  std::unique_ptr<engine::Engine> engine_;
};

}  // namespace cubit::test
