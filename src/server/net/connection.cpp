#include "server/net/connection.hpp"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "base/parallel.hpp"
#include "server/net/pacer.hpp"
#include "server/net/tls.hpp"

namespace cubit::net {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kInputBytes = std::size_t{8} << 10;
constexpr std::size_t kKeptBufferBytes = std::size_t{64} << 10;
constexpr std::size_t kBytesPerWriteTimeout = std::size_t{256} << 10;

// A read first blocks in recv for this long, which spares a busy connection the call to poll.
constexpr std::chrono::microseconds kFirstWait = 100ms;
constexpr auto kLinger = 1s;
constexpr auto kBetweenLooksAtPeer = 50ms;

/// The cores are the process's, so all ports share one.
Pacer& pacer() {
  static Pacer shared(2 * thread_count(), 10ms);
  return shared;
}

[[noreturn]] void throw_socket_error() { throw Disconnected(std::generic_category().message(errno)); }

/// False if `deadline` came first.
bool wait_for(int socket, short events, Clock::time_point deadline) {
  for (auto now = Clock::now(); now < deadline; now = Clock::now()) {
    const auto time =
        std::chrono::ceil<std::chrono::milliseconds>(std::min<Clock::duration>(deadline - now, 1h));
    pollfd wanted{.fd = socket, .events = events};
    if (::poll(&wanted, 1, static_cast<int>(time.count())) > 0) {
      return true;
    }
  }
  return false;
}

template <class Option>
void set_option(int socket, int level, int name, const Option& value) {
  ::setsockopt(socket, level, name, &value, sizeof value);
}

}  // namespace

Connection::Connection(int socket, std::string peer_address)
    : socket_(socket), peer_address_(std::move(peer_address)) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, SOL_SOCKET, SO_RCVTIMEO, timeval{.tv_usec = kFirstWait.count()});
}

Connection::~Connection() {
  set_activity(Activity::kExpendable);
  if (tls_) {
    write_timeout_ = {};
    tls_->close();
  }
  ::close(socket_);
}

std::chrono::microseconds Connection::round_trip() const {
  tcp_info state{};
  socklen_t size = sizeof state;
  ::getsockopt(socket_, IPPROTO_TCP, TCP_INFO, &state, &size);
  return std::chrono::microseconds(state.tcpi_min_rtt);
}

std::size_t Connection::receive_bytes(char* into, std::size_t capacity, int flags) {
  while (Clock::now() < read_deadline_) {
    if (const ssize_t received = ::recv(socket_, into, capacity, flags); received >= 0) {
      return static_cast<std::size_t>(received);
    }
    if (errno != EAGAIN && errno != EINTR) {
      throw_socket_error();
    }
    wait_for(socket_, POLLIN, read_deadline_);
  }
  throw TimedOut();
}

void Connection::send_bytes(std::string_view first, std::string_view second) {
  Clock::time_point deadline;
  std::size_t since_deadline_was_set = kBytesPerWriteTimeout;
  while (!first.empty() || !second.empty()) {
    std::array parts{iovec{const_cast<char*>(first.data()), first.size()},
                     iovec{const_cast<char*>(second.data()), second.size()}};
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    if (const ssize_t result = ::sendmsg(socket_, &message, MSG_NOSIGNAL | MSG_DONTWAIT); result >= 0) {
      const auto sent = static_cast<std::size_t>(result);
      const std::size_t of_first = std::min(sent, first.size());
      first.remove_prefix(of_first);
      second.remove_prefix(sent - of_first);
      since_deadline_was_set += sent;
      continue;
    }
    if (errno != EAGAIN && errno != EINTR) {
      throw_socket_error();
    }
    if (since_deadline_was_set >= kBytesPerWriteTimeout) {
      deadline = Clock::now() + write_timeout_;
      since_deadline_was_set = 0;
    }
    if (!wait_for(socket_, POLLOUT, deadline)) {
      abort();
      throw Disconnected("The peer stopped reading.");
    }
  }
}

void Connection::make_room_for_input() {
  const std::string_view kept = buffered();
  if (!kept.empty() && input_end_ < input_capacity_) {
    return;
  }
  const std::size_t wanted = std::max(kInputBytes, 2 * kept.size());
  if (wanted > input_capacity_ || (kept.empty() && input_capacity_ > kKeptBufferBytes)) {
    auto resized = std::make_unique_for_overwrite<char[]>(wanted);
    kept.copy(resized.get(), kept.size());
    input_ = std::move(resized);
    input_capacity_ = wanted;
  } else {
    std::memmove(input_.get(), kept.data(), kept.size());
  }
  input_begin_ = 0;
  input_end_ = kept.size();
}

bool Connection::receive() {
  make_room_for_input();
  char* const into = input_.get() + input_end_;
  const std::size_t room = input_capacity_ - input_end_;
  const std::size_t received = tls_ ? tls_->receive(into, room) : receive_bytes(into, room);
  input_end_ += received;
  return received > 0;
}

std::string_view Connection::read(std::size_t bytes) {
  while (buffered().size() < bytes) {
    if (!receive()) {
      throw Disconnected("The peer closed the connection.");
    }
  }
  const std::string_view taken = buffered().substr(0, bytes);
  consume(bytes);
  return taken;
}

void Connection::flush(std::string_view more) {
  if (!tls_) {
    send_bytes(output_, more);
  } else if (more.size() <= kKeptBufferBytes) {
    tls_->send(output_.append(more));
  } else {
    tls_->send(output_);
    tls_->send(more);
  }
  output_.clear();
  if (output_.capacity() > kKeptBufferBytes) {
    output_.shrink_to_fit();
  }
}

void Connection::start_tls(const TlsContext& context) {
  if (!buffered().empty() || tls_) {
    throw Disconnected("The peer sent data ahead of the TLS handshake.");
  }
  tls_ = std::make_unique<TlsStream>(context, *this);
}

int Connection::peek() {
  char next = 0;
  return receive_bytes(&next, 1, MSG_PEEK) == 0 ? -1 : static_cast<unsigned char>(next);
}

void Connection::flush_and_close() {
  flush();
  if (tls_) {
    tls_->close();
    tls_.reset();
  }
  ::shutdown(socket_, SHUT_WR);
  set_activity(Activity::kExpendable);
  read_within(kLinger);
  do {
    consume(buffered().size());
  } while (receive());
}

bool Connection::peer_gone() const {
  pollfd wanted{.fd = socket_, .events = POLLRDHUP};
  return ::poll(&wanted, 1, 0) > 0;
}

void Connection::set_activity(Activity activity) {
  activity_since_.store(Clock::now(), std::memory_order_relaxed);
  activity_ = activity;
  if (stopping_) {
    stop();
  }
  if (ticket_ != 0) {
    pacer().leave(std::exchange(ticket_, 0));
  }
  if (activity == Activity::kBusy) {
    ticket_ = pacer().enter();
  }
}

void Connection::stop() {
  stopping_ = true;
  if (activity_ != Activity::kBusy) {
    ::shutdown(socket_, SHUT_RD);
  }
}

void Connection::abort() {
  stopping_ = true;
  ::shutdown(socket_, SHUT_RDWR);
}

void PeerControl::check() {
  const Clock::time_point now = Clock::now();
  if (now - last_look_.load(std::memory_order_relaxed) >= kBetweenLooksAtPeer) {
    last_look_.store(now, std::memory_order_relaxed);
    if (connection_.peer_gone()) {
      cancel();
    }
  }
  Control::check();
}

}  // namespace cubit::net
