#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/control.hpp"

namespace cubit::net {

using Clock = std::chrono::steady_clock;

class TlsContext;
class TlsStream;

/// The peer has gone, broke TLS or stopped reading. Nothing more can be said to it.
class Disconnected : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What was to be read did not come before the deadline. The connection can still be written to.
class TimedOut : public Disconnected {
 public:
  TimedOut() : Disconnected("The peer sent too little in time.") {}
};

/// What a connection is doing, which tells its Listener when it may be closed.
enum class Activity : std::uint8_t {
  kExpendable,  ///< Not signed in, or with nothing to lose: closed to make room for others, and at shutdown.
  kIdle,        ///< A session that waits for its next request: closed at shutdown.
  kBusy,        ///< Serving a request, which gets a grace period at shutdown.
};

/// A TCP connection with blocking, buffered reads and writes, used by one thread at a time.
/// Reads and writes throw Disconnected.
class Connection {
 public:
  /// Takes over a connected socket.
  Connection(int socket, std::string peer_address);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// An IP address, without the port.
  const std::string& peer_address() const { return peer_address_; }

  /// The shortest that the kernel has seen.
  std::chrono::microseconds round_trip() const;

  /// All later reads together must end within `time`, or throw TimedOut. At first there is no deadline.
  void read_within(Clock::duration time) { read_deadline_ = Clock::now() + time; }
  void read_without_deadline() { read_deadline_ = Clock::time_point::max(); }

  /// The bytes received and not yet consumed. Valid until the next `receive` or `read`.
  std::string_view buffered() const { return {input_.get() + input_begin_, input_end_ - input_begin_}; }
  void consume(std::size_t bytes) { input_begin_ += bytes; }

  /// Waits for at least one more byte. False if the peer has closed, or the server is stopping.
  bool receive();

  /// Consumes exactly `bytes`; valid as `buffered` is. Memory grows only as they arrive.
  std::string_view read(std::size_t bytes);

  /// Append to this; nothing is sent before `flush`.
  std::string& output() { return output_; }

  /// Sends `output` and then `more`, and empties `output`. The peer must take each 256 kB within the timeout.
  void flush(std::string_view more = {});
  void set_write_timeout(Clock::duration time) { write_timeout_ = time; }

  /// Does the server's side of a handshake, within the read deadline. Throws Disconnected if bytes are
  /// buffered, since they came before the encryption.
  void start_tls(const TlsContext& context);
  bool encrypted() const { return tls_ != nullptr; }

  /// The next byte, which stays in the socket; -1 if the peer has closed. For use before any read.
  int peek();

  /// Sends `output`, then discards input for a moment, so that a peer that is still sending gets to read it.
  void flush_and_close();

  /// Under load, becoming busy waits for the connection's turn (pacer.hpp).
  void set_activity(Activity activity);

  /// Any thread may call these. `peer_gone` does not wait.
  bool peer_gone() const;
  Activity activity() const { return activity_.load(); }
  Clock::time_point activity_since() const { return activity_since_.load(std::memory_order_relaxed); }

  /// Whether the server is stopping, so that no further request should be read.
  bool stopping() const { return stopping_.load(); }

  /// Sets `stopping`, and ends any wait for input unless the connection is busy.
  void stop();

  /// Fails every read and write, also those that are waiting.
  void abort();

 private:
  friend class TlsStream;

  /// The socket itself, beneath TLS. Receiving gives 0 at the end of the stream.
  std::size_t receive_bytes(char* into, std::size_t capacity, int flags = 0);
  void send_bytes(std::string_view first, std::string_view second = {});
  void make_room_for_input();

  int socket_;
  std::string peer_address_;
  std::unique_ptr<TlsStream> tls_;
  std::unique_ptr<char[]> input_;
  std::size_t input_capacity_ = 0;
  std::size_t input_begin_ = 0;
  std::size_t input_end_ = 0;
  std::string output_;
  Clock::time_point read_deadline_ = Clock::time_point::max();
  Clock::duration write_timeout_ = std::chrono::seconds(30);
  std::uint64_t ticket_ = 0;  ///< Of the Pacer, while it is busy.
  std::atomic<Activity> activity_ = Activity::kExpendable;
  std::atomic<Clock::time_point> activity_since_ = Clock::now();
  std::atomic<bool> stopping_ = false;
};

/// Cancels an operation once the peer that asked for it has gone.
class PeerControl final : public Control {
 public:
  explicit PeerControl(const Connection& connection) : connection_(connection) {}
  void check() override;

 private:
  const Connection& connection_;
  std::atomic<Clock::time_point> last_look_ = Clock::now();
};

}  // namespace cubit::net
