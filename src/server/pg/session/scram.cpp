#include "server/pg/session/scram.hpp"

#include <sodium.h>

#include "server/base64.hpp"
#include "server/pg/wire/bytes.hpp"

namespace cubit::pg {
namespace {

using server::to_base64;

constexpr std::string_view kPlain = "SCRAM-SHA-256";
constexpr std::string_view kBound = "SCRAM-SHA-256-PLUS";

void expect(bool holds, std::string_view what) {
  if (!holds) {
    throw Error(state::kProtocolViolation, "The SCRAM exchange has a wrong {}.", what);
  }
}

std::string new_nonce() {
  std::string bytes(18, '\0');
  randombytes_buf(bytes.data(), bytes.size());
  return to_base64(bytes);
}

}  // namespace

std::string ScramExchange::mechanisms() const {
  std::string list;
  if (!end_point_.empty()) {
    put_string(list, kBound);
  }
  put_string(list, kPlain);
  return list + '\0';
}

std::string ScramExchange::start(std::string_view mechanism, std::string_view client_first,
                                 std::string_view salt, int iterations) {
  const bool is_bound = mechanism == kBound && !end_point_.empty();
  expect(is_bound || mechanism == kPlain, "mechanism");
  // "y" says that the client could bind but saw no offer. If there was one, somebody took it out.
  const bool sees_no_offer = end_point_.empty() && client_first.starts_with('y');
  const std::string_view header = is_bound ? "p=tls-server-end-point,," : sees_no_offer ? "y,," : "n,,";
  expect(client_first.starts_with(header), "channel binding");
  binding_ = std::string(header) + (is_bound ? end_point_ : "");

  // The user is the one in the startup message, whatever this says.
  const std::string_view bare = client_first.substr(header.size());
  const std::size_t after_user = bare.find(',');
  expect(bare.starts_with("n=") && after_user != std::string_view::npos &&
             bare.substr(after_user).starts_with(",r="),
         "first message");
  const std::string_view rest = bare.substr(after_user + 3);
  nonce_ = std::string(rest.substr(0, rest.find(','))) + new_nonce();
  std::string server_first = fmt::format("r={},s={},i={}", nonce_, to_base64(salt), iterations);
  auth_message_ = fmt::format("{},{},", bare, server_first);
  return server_first;
}

std::string ScramExchange::finish(std::string_view client_final) {
  expect(client_final.starts_with(fmt::format("c={},r={},", to_base64(binding_), nonce_)),
         "channel binding or nonce");
  const std::size_t before_proof = client_final.rfind(",p=");
  expect(before_proof != std::string_view::npos, "last message");
  auth_message_ += client_final.substr(0, before_proof);
  return server::from_base64(client_final.substr(before_proof + 3)).value_or("");
}

}  // namespace cubit::pg
