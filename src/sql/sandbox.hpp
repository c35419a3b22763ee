#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/control.hpp"
#include "sql/description.hpp"

namespace cubit::sql {

/// A small database of its own, in memory, that users may query. It has no access to files or to any project,
/// and confines statements as a project does. Any thread may call any method; failures are UserErrors.
class Sandbox {
 public:
  /// `script` is cubit's own SQL, which makes the tables, views and macros.
  explicit Sandbox(const std::string& script);
  ~Sandbox();

  Description describe(const Text& sql, std::span<const Parameter> known);
  void query(const Text& sql, std::span<const Parameter> parameters, ResultSink& sink, Control& control);

 private:
  std::unique_ptr<Database> database_;
};

}  // namespace cubit::sql
