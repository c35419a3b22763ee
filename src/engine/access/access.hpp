#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/access/caller.hpp"
#include "engine/access/ldap_options.hpp"

namespace cubit::engine {

class Accounts;
class Core;

struct AccessOptions {
  /// How long an unused session lasts.
  std::chrono::seconds session_idle = std::chrono::hours(8);

  /// How old the known users, grants and rules may be when another process has changed them.
  std::chrono::milliseconds refresh{500};

  std::optional<LdapOptions> ldap;
};

/// What the server's side of SCRAM-SHA-256 (RFC 7677) needs, as raw bytes.
struct ScramChallenge {
  std::string salt;
  int iterations = 0;
};

struct ScramOutcome {
  CallerPtr caller;
  std::string server_signature;  ///< 32 raw bytes.
};

/// Signs users in. Any thread may call any method; keep one for the life of a server.
///
/// A refusal is a UserError: kUnauthenticated for wrong credentials, whatever was wrong with them, and
/// kBusy, at once, while failed attempts are being slowed or too many hashes are waiting; or kUnavailable
/// if the LDAP server cannot be asked. `peer` is the client's IP address, without the port.
class Access {
 public:
  /// `core` must outlive this.
  explicit Access(Core& core, AccessOptions options = {});
  ~Access();

  /// Unless the home has a system admin, makes the system admin ADMIN with `password`. If that is empty, it
  /// makes one up and returns it, to be shown once.
  std::optional<std::string> create_first_admin(const std::string& password);

  /// A password may also be one of the user's API tokens. The first use of a password takes tens of
  /// milliseconds, or a round trip to the LDAP server; later ones take about a microsecond.
  CallerPtr sign_in(std::string_view user, std::string_view password, std::string_view peer);

  /// The same without hashing or LDAP, for threads that must not wait: null if `sign_in` has to decide.
  CallerPtr sign_in_if_known(std::string_view user, std::string_view password, std::string_view peer);

  CallerPtr sign_in_with_token(std::string_view token);

  /// Returns the secret of a new session, for a cookie. Every process on this home accepts it.
  std::string open_session(const CallerPtr& caller);
  CallerPtr resume_session(std::string_view secret);
  void close_session(std::string_view secret);

  /// An unknown user gets one too, which no proof meets. Only a token meets that of a user whom LDAP checks.
  ScramChallenge scram_challenge(std::string_view user);

  /// Checks a ClientProof (32 raw bytes) against the exchange's AuthMessage. The password may be the user's
  /// own or one of their API tokens.
  ScramOutcome sign_in_with_scram(std::string_view user, std::string_view auth_message,
                                  std::string_view proof, std::string_view peer);

  /// `caller`, whom this object signed in, with today's roles and rules: call it before each statement of a
  /// long-lived connection. Throws kUnauthenticated if the user is gone or disabled, or if the password or
  /// token that they used no longer holds.
  CallerPtr refresh(const CallerPtr& caller);

  /// Users, groups, tokens, grants and rules (engine/access/accounts.hpp).
  Accounts& accounts();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::engine
