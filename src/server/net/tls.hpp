#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <string>
#include <string_view>

struct bio_st;
struct ssl_st;
struct ssl_ctx_st;

namespace cubit::net {

class Connection;

/// A server's certificate and key, for TLS 1.2 and later. Any number of connections may share it.
class TlsContext {
 public:
  /// Both files are PEM; the first may go on with a chain. Throws UserError.
  TlsContext(const std::string& certificate_file, const std::string& key_file);

  /// RFC 5929's tls-server-end-point, which SCRAM binds a sign-in to; empty if the certificate has none.
  std::string end_point_hash() const;

 private:
  friend class TlsStream;
  std::shared_ptr<ssl_ctx_st> context_;
};

/// The encrypted side of a Connection.
class TlsStream {
 public:
  /// Does the handshake.
  TlsStream(const TlsContext& context, Connection& connection);

  /// 0 at the end of the stream.
  std::size_t receive(char* into, std::size_t capacity);
  void send(std::string_view bytes);

  /// Tells the peer that no more is coming, if it can be told.
  void close() noexcept;

 private:
  static int read_socket(bio_st* bio, char* into, int capacity);
  static int write_socket(bio_st* bio, const char* bytes, int size);
  [[noreturn]] void fail();

  Connection& connection_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
  std::exception_ptr failure_;  ///< Of the socket, kept while OpenSSL unwinds.
};

}  // namespace cubit::net
