#pragma once

#include <memory>
#include <string>

#include "catalog/lease.hpp"

namespace cubit::catalog::postgresql {

/// A lease is a row, which its holder renews in the background, and which anyone may delete once it has run
/// out by PostgreSQL's clock. It is lost when it is deleted, not before. A writer locks its rows before it
/// commits, and a locked row is not deleted, so no commit comes after the loss.
std::unique_ptr<Leases> open_leases(const std::string& url);

}  // namespace cubit::catalog::postgresql
