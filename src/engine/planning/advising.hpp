#pragma once

#include <string>
#include <vector>

#include "advisor/advice.hpp"

namespace cubit::engine {

class Caller;
class Core;

struct QueryLog {
  std::string name;  ///< For people to find a query by.
  std::string contents;
};

struct AdviceRequest {
  std::string project;  ///< It need not exist, and nor need the home.

  /// Each is a table of the project, a path, or NAME=PATH. With queries, they add to the project's tables.
  std::vector<std::string> tables;
  std::vector<QueryLog> logs;
  bool history = false;
  std::uint64_t budget = 0;  ///< In bytes; 0 for none.

  /// If set, paths within this folder are written relative to it.
  std::string yaml_folder;

  /// Whether to propose as for an empty project that has no name.
  bool afresh = false;
};

/// Changes nothing. Without tables, logs or `history` it goes by the history if there is one, and else by all
/// the project's tables. The caller needs the management role and no rules, as the advice tells of the data;
/// only a system admin may name paths. A null caller may do all.
advisor::Advice advise(Core& core, const AdviceRequest& request, const Caller* caller, Control& control);

}  // namespace cubit::engine
