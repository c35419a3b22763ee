#pragma once

#include <sys/resource.h>

namespace cubit {

/// Raises the process's limit on descriptors as far as it may. The usual one, 1,024, is less than a server's
/// connections or the cached copies of objects need.
inline void allow_many_files() {
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
}

}  // namespace cubit
