#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/access/ldap_options.hpp"

namespace cubit::engine {

/// What a directory says of a user.
struct DirectoryUser {
  std::string name;
  std::string login;                ///< What found them.
  std::vector<std::string> groups;  ///< With kSystemAdmins in it only for members of the admin group.
  std::string entry;                ///< Its distinguished name.
  bool absent = false;
};

/// Whether one of the URLs would, without StartTLS. That is then the default.
bool crosses_network_unencrypted(const std::string& urls);

/// Throws UserError(kInvalidArgument) if something is missing, or kUnsupported if libldap is.
void check_ldap_options(const LdapOptions& options);

/// A connection to the directory, bound as the account that searches. For one thread at a time.
/// Every failure of the directory is a UserError(kUnavailable) that holds no secret.
class LdapConnection {
 public:
  /// `options` must outlive this.
  explicit LdapConnection(const LdapOptions& options);
  ~LdapConnection();

  /// Nothing unless exactly one entry matches.
  std::optional<DirectoryUser> look_up(std::string_view login);

  /// Call it last: it binds as the user.
  bool accepts(const DirectoryUser& user, std::string_view password);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::engine
