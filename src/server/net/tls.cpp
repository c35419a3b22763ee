#include "server/net/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "server/net/connection.hpp"

namespace cubit::net {
namespace {

/// The first of this thread's errors, which are then forgotten.
std::string take_error() {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) {
    return std::generic_category().message(ERR_GET_REASON(error));
  }
  const char* const reason = ERR_reason_error_string(error);
  return reason == nullptr ? "the connection ended" : reason;
}

}  // namespace

TlsContext::TlsContext(const std::string& certificate_file, const std::string& key_file)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* const context = context_.get();
  ensure(context != nullptr, "OpenSSL does not start");
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  // Both protocols frame their messages, so a stream that is cut short is noticed without TLS.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_read_ahead(context, 1);
  // Otherwise OpenSSL would wait for a passphrase at the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context, certificate_file.c_str()) != 1) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Cannot use the TLS certificate {}: {}. It must be a PEM file.", certificate_file,
                    take_error());
  }
  if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    throw UserError(ErrorCode::kInvalidArgument,
                    "Cannot use the TLS key {}: {}. It must be the certificate's key, in a PEM file without "
                    "a passphrase.",
                    key_file, take_error());
  }
}

std::string TlsContext::end_point_hash() const {
  X509* const certificate = SSL_CTX_get0_certificate(context_.get());
  int algorithm = NID_undef;
  X509_get_signature_info(certificate, &algorithm, nullptr, nullptr, nullptr);
  const EVP_MD* const digest =
      algorithm == NID_md5 || algorithm == NID_sha1 ? EVP_sha256() : EVP_get_digestbynid(algorithm);
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  unsigned size = 0;
  if (digest == nullptr || X509_digest(certificate, digest, hash.data(), &size) != 1) {
    return {};
  }
  return {hash.begin(), hash.begin() + size};
}

// OpenSSL reaches the socket through the Connection, so that its deadlines hold inside a record too.
TlsStream::TlsStream(const TlsContext& context, Connection& connection)
    : connection_(connection), session_(SSL_new(context.context_.get()), SSL_free) {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* const method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "connection");
    BIO_meth_set_read(method, read_socket);
    BIO_meth_set_write(method, write_socket);
    BIO_meth_set_ctrl(method, [](BIO* bio, int command, long, void*) -> long {
      const bool ended = command == BIO_CTRL_EOF && BIO_test_flags(bio, BIO_FLAGS_IN_EOF) != 0;
      return command == BIO_CTRL_FLUSH || ended ? 1 : 0;
    });
    return method;
  }();
  BIO* const bio = session_ ? BIO_new(kMethod) : nullptr;
  if (bio == nullptr) {
    fail();
  }
  BIO_set_data(bio, this);
  SSL_set_bio(session_.get(), bio, bio);
  if (SSL_accept(session_.get()) != 1) {
    fail();
  }
}

int TlsStream::read_socket(BIO* bio, char* into, int capacity) {
  auto& stream = *static_cast<TlsStream*>(BIO_get_data(bio));
  BIO_clear_retry_flags(bio);
  try {
    const std::size_t received = stream.connection_.receive_bytes(into, static_cast<std::size_t>(capacity));
    BIO_set_flags(bio, received == 0 ? BIO_FLAGS_IN_EOF : 0);
    return static_cast<int>(received);
  } catch (...) {
    stream.failure_ = std::current_exception();
    // The session stays usable, to tell the peer that it was too slow.
    BIO_set_retry_read(bio);
    return -1;
  }
}

int TlsStream::write_socket(BIO* bio, const char* bytes, int size) {
  auto& stream = *static_cast<TlsStream*>(BIO_get_data(bio));
  try {
    stream.connection_.send_bytes({bytes, static_cast<std::size_t>(size)});
    return size;
  } catch (...) {
    stream.failure_ = std::current_exception();
    return -1;
  }
}

void TlsStream::fail() {
  const std::string reason = take_error();
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
  throw Disconnected("TLS failed: " + reason + '.');
}

std::size_t TlsStream::receive(char* into, std::size_t capacity) {
  std::size_t received = 0;
  ERR_clear_error();
  if (SSL_read_ex(session_.get(), into, capacity, &received) != 1 &&
      SSL_get_error(session_.get(), 0) != SSL_ERROR_ZERO_RETURN) {
    fail();
  }
  return received;
}

void TlsStream::send(std::string_view bytes) {
  std::size_t sent = 0;
  if (!bytes.empty() && SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &sent) != 1) {
    fail();
  }
}

void TlsStream::close() noexcept {
  SSL_shutdown(session_.get());
  ERR_clear_error();
}

}  // namespace cubit::net
