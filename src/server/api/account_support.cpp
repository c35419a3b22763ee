#include "server/api/account_support.hpp"

#include "base/text.hpp"
#include "engine/access/access.hpp"

namespace cubit::server {

engine::Accounts& accounts_of(const Call& call) { return call.services().access->accounts(); }

bool is_group_in_path(const Call& call) {
  const std::string type = lower_case(call.path("type"));
  if (type != "user" && type != "group") {
    throw UserError(ErrorCode::kInvalidArgument, "Write user or group in the path, not '{}'.", type);
  }
  return type == "group";
}

engine::Subject subject_in_path(const Call& call) { return {call.path("name"), is_group_in_path(call)}; }

void change_own_password(Call& call, const std::string& current, const std::string& wanted) {
  const std::string& name = call.caller().name();
  std::string credential;
  try {
    credential = call.services().access->sign_in(name, current, call.request().peer_address)->credential();
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kUnauthenticated) {
      throw;
    }
  }
  // A token signs in too, but must not be enough to take the account.
  if (credential != accounts_of(call).user(name).stamp) {
    throw UserError(ErrorCode::kForbidden, "The current password is wrong.");
  }
  accounts_of(call).change_user(name, {.password = wanted});
}

}  // namespace cubit::server
