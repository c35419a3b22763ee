#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

/// The cryptography of signing in. What is stored is in hexadecimal.
namespace cubit::engine {

std::string random_hex(std::size_t bytes);
std::string bytes_of_hex(std::string_view hex);

/// BLAKE2b, for secrets that are too long to guess or are hashed under a `key` of 16 to 64 bytes.
std::string hash_secret(std::string_view secret, std::string_view key = {});

/// Encrypts `secret` into hexadecimal. `key` is random text.
std::string seal_secret(std::string_view secret, std::string_view key);

/// Nothing if it was sealed with another key.
std::optional<std::string> unseal_secret(std::string_view sealed, std::string_view key);

/// Argon2id, with its salt and parameters. These two take tens of milliseconds and 19 MiB.
std::string hash_password(std::string_view password);
bool is_password(const std::string& hash, std::string_view password);

/// What a server keeps of a password for SCRAM-SHA-256 (RFC 5802, RFC 7677).
struct ScramKeys {
  std::string stored_key;
  std::string server_key;
};

ScramKeys make_scram_keys(std::string_view password, std::string_view salt_in_hex, int iterations);

/// The ServerSignature, if `proof` is right. Both are raw bytes.
std::optional<std::string> check_scram_proof(const ScramKeys& keys, std::string_view auth_message,
                                             std::string_view proof);

}  // namespace cubit::engine
