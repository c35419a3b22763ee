#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace cubit::pg {

/// The messages of the server's side of SCRAM-SHA-256 (RFC 5802 and 7677), whose keys engine::Access holds.
/// Throws Error(kProtocolViolation).
class ScramExchange {
 public:
  /// `end_point` is the hash of the TLS certificate, or empty if there is none to bind the exchange to.
  explicit ScramExchange(std::string end_point) : end_point_(std::move(end_point)) {}

  /// The body of AuthenticationSASL.
  std::string mechanisms() const;

  /// Returns the server's first message.
  std::string start(std::string_view mechanism, std::string_view client_first, std::string_view salt,
                    int iterations);

  /// Returns the ClientProof, as raw bytes, after which `auth_message` is what it signs.
  std::string finish(std::string_view client_final);

  const std::string& auth_message() const { return auth_message_; }

 private:
  std::string end_point_;
  std::string binding_;
  std::string nonce_;
  std::string auth_message_;
};

}  // namespace cubit::pg
