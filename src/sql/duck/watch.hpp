#pragma once

#include "base/control.hpp"
#include "sql/duck/duckdb.hpp"

namespace cubit::sql {

/// While it lives, a cancelled Control interrupts the context, even if the calling thread is deep in a scan.
class Watch {
 public:
  Watch(duckdb::ClientContext& context, const Control& control);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

 private:
  class Watcher;

  duckdb::ClientContext& context_;
  const Control& control_;
};

}  // namespace cubit::sql
