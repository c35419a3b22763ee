#pragma once

#include <chrono>
#include <string>

namespace cubit::engine {

/// The `ldap:` section of the server's configuration; each field is a key.
struct LdapOptions {
  std::string url;  ///< ldap://host:389 or ldaps://host:636; several, separated by spaces, are tried in turn.
  bool start_tls = false;
  std::string ca_file;  ///< Empty for the system's certificates.

  /// Who searches; anonymous if empty.
  std::string bind_dn;
  std::string bind_password;

  std::string user_base;
  std::string user_filter = "(uid={user})";

  /// Its value is the user's name in cubit, however they spelled it when signing in.
  std::string name_attribute = "uid";

  /// Empty if users have no groups in the directory.
  std::string group_base;
  std::string group_filter = "(|(member={dn})(uniqueMember={dn})(memberUid={user}))";

  /// The members of the directory's group of this name are system admins.
  std::string admin_group;

  std::chrono::seconds timeout{5};

  /// How long the directory's word on a password and on groups is relied on.
  std::chrono::seconds recheck{60};
};

}  // namespace cubit::engine
