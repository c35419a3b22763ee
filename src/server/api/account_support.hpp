#pragma once

#include <string>

#include "engine/access/accounts.hpp"
#include "server/api/call.hpp"

/// What cubit's and Kylin's routes for users share.
namespace cubit::server {

engine::Accounts& accounts_of(const Call& call);

/// "user" or "group" at the pattern's {type}, and the name at its {name}.
bool is_group_in_path(const Call& call);
engine::Subject subject_in_path(const Call& call);

/// Throws UserError(kForbidden) unless `current` is the caller's password.
void change_own_password(Call& call, const std::string& current, const std::string& wanted);

}  // namespace cubit::server
