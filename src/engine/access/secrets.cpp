#include "engine/access/secrets.hpp"

#include <openssl/evp.h>
#include <sodium.h>
#include <stringprep.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>

#include "base/error.hpp"
#include "base/shared_library.hpp"

namespace cubit::engine {
namespace {

// OWASP's recommendation for Argon2id.
constexpr unsigned kArgonPasses = 2;
constexpr std::size_t kArgonBytes = std::size_t{19} << 20;

constexpr std::size_t kHashBytes = 32;

void start_sodium() {
  static const bool started = sodium_init() >= 0;
  ensure(started, "libsodium did not start");
}

const unsigned char* in(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

std::string hex_of(std::string_view bytes) {
  std::string hex(2 * bytes.size(), '\0');
  sodium_bin2hex(hex.data(), hex.size() + 1, in(bytes), bytes.size());
  return hex;
}

std::string sha256(std::string_view bytes) {
  std::string hash(kHashBytes, '\0');
  crypto_hash_sha256(out(hash), in(bytes), bytes.size());
  return hash;
}

std::string hmac_sha256(std::string_view key, std::string_view message) {
  ensure(key.size() == crypto_auth_hmacsha256_KEYBYTES, "a stored SCRAM key has the wrong length");
  std::string code(kHashBytes, '\0');
  crypto_auth_hmacsha256(out(code), in(message), message.size(), in(key));
  return code;
}

struct Idn {
  SharedLibrary library{"libidn.so.12", "A password that is not ASCII needs it: install libidn12."};
  CUBIT_IMPORT(stringprep_profile);
};

/// PostgreSQL's clients put a password through SASLprep (RFC 4013), and use it as it is if that refuses it.
std::string as_clients_prepare(const std::string& password) {
  if (std::ranges::all_of(password, [](unsigned char byte) { return byte < 0x80; })) {
    return password;
  }
  static const Idn kIdn;
  char* prepared = nullptr;
  const int outcome =
      kIdn.stringprep_profile(password.c_str(), &prepared, "SASLprep", STRINGPREP_NO_UNASSIGNED);
  const std::unique_ptr<char, void (*)(void*)> owned(prepared, std::free);
  return outcome == STRINGPREP_OK && *prepared != '\0' ? prepared : password;
}

}  // namespace

std::string random_hex(std::size_t bytes) {
  start_sodium();
  std::string random(bytes, '\0');
  randombytes_buf(random.data(), bytes);
  return hex_of(random);
}

std::string bytes_of_hex(std::string_view hex) {
  std::string bytes(hex.size() / 2, '\0');
  ensure(sodium_hex2bin(out(bytes), bytes.size(), hex.data(), hex.size(), nullptr, nullptr, nullptr) == 0,
         "a stored key is not hexadecimal");
  return bytes;
}

std::string hash_secret(std::string_view secret, std::string_view key) {
  start_sodium();
  std::string hash(kHashBytes, '\0');
  ensure(crypto_generichash(out(hash), hash.size(), in(secret), secret.size(), in(key), key.size()) == 0,
         "a key has the wrong length");
  return hex_of(hash);
}

std::string seal_secret(std::string_view secret, std::string_view key) {
  const std::string nonce = bytes_of_hex(random_hex(crypto_secretbox_NONCEBYTES));
  std::string box(secret.size() + crypto_secretbox_MACBYTES, '\0');
  crypto_secretbox_easy(out(box), in(secret), secret.size(), in(nonce), in(sha256(key)));
  return hex_of(nonce + box);
}

std::optional<std::string> unseal_secret(std::string_view sealed, std::string_view key) {
  start_sodium();
  const std::string bytes = bytes_of_hex(sealed);
  if (bytes.size() < crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES) {
    return std::nullopt;
  }
  const std::string_view box = std::string_view(bytes).substr(crypto_secretbox_NONCEBYTES);
  std::string secret(box.size() - crypto_secretbox_MACBYTES, '\0');
  if (crypto_secretbox_open_easy(out(secret), in(box), box.size(), in(bytes), in(sha256(key))) != 0) {
    return std::nullopt;
  }
  return secret;
}

std::string hash_password(std::string_view password) {
  start_sodium();
  std::array<char, crypto_pwhash_argon2id_STRBYTES> hash{};
  if (crypto_pwhash_argon2id_str(hash.data(), password.data(), password.size(), kArgonPasses, kArgonBytes) !=
      0) {
    throw UserError(ErrorCode::kLimitExceeded, "There is not enough memory to hash a password. Try again.");
  }
  return hash.data();
}

bool is_password(const std::string& hash, std::string_view password) {
  start_sodium();
  return crypto_pwhash_str_verify(hash.c_str(), password.data(), password.size()) == 0;
}

ScramKeys make_scram_keys(std::string_view password, std::string_view salt_in_hex, int iterations) {
  const std::string salt = bytes_of_hex(salt_in_hex);
  const std::string prepared = as_clients_prepare(std::string(password));
  std::string salted(kHashBytes, '\0');
  ensure(PKCS5_PBKDF2_HMAC(prepared.data(), static_cast<int>(prepared.size()), in(salt),
                           static_cast<int>(salt.size()), iterations, EVP_sha256(), kHashBytes,
                           out(salted)) == 1,
         "PBKDF2 failed");
  return {hex_of(sha256(hmac_sha256(salted, "Client Key"))), hex_of(hmac_sha256(salted, "Server Key"))};
}

std::optional<std::string> check_scram_proof(const ScramKeys& keys, std::string_view auth_message,
                                             std::string_view proof) {
  if (proof.size() != kHashBytes || keys.stored_key.empty()) {
    return std::nullopt;
  }
  const std::string stored_key = bytes_of_hex(keys.stored_key);
  std::string client_key = hmac_sha256(stored_key, auth_message);
  std::ranges::transform(client_key, proof, client_key.begin(), std::bit_xor<char>());
  if (sodium_memcmp(sha256(client_key).data(), stored_key.data(), kHashBytes) != 0) {
    return std::nullopt;
  }
  return hmac_sha256(bytes_of_hex(keys.server_key), auth_message);
}

}  // namespace cubit::engine
