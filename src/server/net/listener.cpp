#include "server/net/listener.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <condition_variable>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "server/log.hpp"

namespace cubit::net {
namespace {

using namespace std::chrono_literals;
using server::LogLevel;

constexpr auto kIdleBeforeReplaced = 5s;
constexpr auto kPauseAfterFailedAccept = 20ms;

int listen_on(const ListenerOptions& options) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          ::getaddrinfo(options.host.c_str(), std::to_string(options.port).c_str(), &hints, &found)) {
    throw UserError(ErrorCode::kIo, "Cannot listen on '{}': {}. Give one of this machine's addresses.",
                    options.host, ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, ::freeaddrinfo);
  const int socket = ::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int yes = 1;
  if (socket < 0 || ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      ::bind(socket, address->ai_addr, address->ai_addrlen) != 0 || ::listen(socket, SOMAXCONN) != 0) {
    const int error = errno;
    ::close(socket);
    throw UserError(ErrorCode::kIo, "Cannot listen on port {} of {}: {}. {}", options.port, options.host,
                    std::generic_category().message(error),
                    error == EADDRINUSE ? "Stop the program that has it, or choose another port."
                                        : "Choose another port or address.");
  }
  return socket;
}

struct Endpoint {
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&storage); }

  std::string host() {
    std::array<char, NI_MAXHOST> text{};
    ::getnameinfo(address(), size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    return text.data();
  }

  /// It lies in the same place for IPv6.
  std::uint16_t port() { return ntohs(reinterpret_cast<sockaddr_in*>(&storage)->sin_port); }

  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
};

}  // namespace

class Listener::Impl {
 public:
  Impl(const ListenerOptions& options, Protocol& protocol)
      : options_(options), protocol_(protocol), socket_(listen_on(options)) {
    Endpoint own;
    ::getsockname(socket_, own.address(), &own.size);
    options_.port = own.port();
    acceptor_ = std::thread([this] { accept_all(); });
  }

  std::uint16_t port() const { return options_.port; }

  std::size_t connections() {
    const std::scoped_lock lock(mutex_);
    return served_.size();
  }

  void stop() {
    if (stopping_.exchange(true)) {
      return;
    }
    ::shutdown(socket_, SHUT_RDWR);
    acceptor_.join();
    ::close(socket_);
    const std::scoped_lock lock(mutex_);
    for (Served& one : served_) {
      one.connection->stop();
    }
  }

  void finish(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    const auto all_ended = [&] { return served_.empty(); };
    if (!ended_.wait_until(lock, deadline, all_ended)) {
      for (Served& one : served_) {
        one.connection->abort();
      }
      ended_.wait(lock, all_ended);
    }
    if (last_ended_.joinable()) {
      last_ended_.join();
    }
  }

 private:
  struct Served {
    std::unique_ptr<Connection> connection;
    std::thread thread;
    bool replaced = false;
  };
  using Place = std::list<Served>::iterator;

  void accept_all() {
    while (!stopping_) {
      Endpoint peer;
      const int socket = ::accept4(socket_, peer.address(), &peer.size, SOCK_CLOEXEC);
      if (socket >= 0) {
        admit(std::make_unique<Connection>(socket, peer.host()));
      } else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
        std::this_thread::sleep_for(kPauseAfterFailedAccept);
        const std::scoped_lock lock(mutex_);
        replace_one();
      }
    }
  }

  void admit(std::unique_ptr<Connection> connection) {
    std::unique_lock lock(mutex_);
    if (served_.size() - replaced_ < options_.max_connections || replace_one()) {
      const auto place = served_.insert(served_.end(), {std::move(connection)});
      try {
        place->thread = std::thread([this, place] { run(place); });
        return;
      } catch (const std::system_error& error) {
        server::log(LogLevel::kError, "Cannot start a thread for a connection: {}.", error.what());
        connection = std::move(place->connection);
        served_.erase(place);
      }
    }
    lock.unlock();
    refuse(*connection);
  }

  void refuse(Connection& connection) {
    try {
      connection.set_write_timeout({});
      connection.flush(protocol_.refusal_when_full());
    } catch (const Disconnected& error) {
      server::log(LogLevel::kDebug, "{}: {}", connection.peer_address(), error.what());
    }
  }

  /// Since when the connection could be replaced; perhaps in the future.
  Clock::time_point replaceable_since(const Served& one) const {
    const Activity activity = one.connection->activity();
    if (one.replaced || activity == Activity::kBusy ||
        (activity == Activity::kIdle && !options_.replace_idle)) {
      return Clock::time_point::max();
    }
    return one.connection->activity_since() + (activity == Activity::kIdle ? kIdleBeforeReplaced : 0s);
  }

  /// Call it with the mutex held.
  bool replace_one() {
    Served* chosen = nullptr;
    Clock::time_point earliest = Clock::now();
    for (Served& one : served_) {
      if (const Clock::time_point since = replaceable_since(one); since <= earliest) {
        earliest = since;
        chosen = &one;
      }
    }
    if (chosen != nullptr) {
      chosen->replaced = true;
      ++replaced_;
      chosen->connection->abort();
    }
    return chosen != nullptr;
  }

  void run(Place place) {
    Connection& connection = *place->connection;
    try {
      protocol_.serve(connection);
    } catch (const Disconnected& error) {
      server::log(LogLevel::kDebug, "{}: {}", connection.peer_address(), error.what());
    } catch (const std::exception& error) {
      server::log(LogLevel::kError, "The connection from {} failed: {}", connection.peer_address(),
                  error.what());
    }
    // Each thread joins the one that ended before it, and `finish` joins the last.
    std::unique_lock lock(mutex_);
    std::thread earlier = std::exchange(last_ended_, std::move(place->thread));
    replaced_ -= place->replaced ? 1 : 0;
    served_.erase(place);
    ended_.notify_all();
    lock.unlock();
    if (earlier.joinable()) {
      earlier.join();
    }
  }

  ListenerOptions options_;
  Protocol& protocol_;
  int socket_;
  std::atomic<bool> stopping_ = false;
  std::thread acceptor_;

  std::mutex mutex_;
  std::condition_variable ended_;
  std::list<Served> served_;
  std::size_t replaced_ = 0;  ///< Those of `served_` that are about to end.
  std::thread last_ended_;
};

Listener::Listener(const ListenerOptions& options, Protocol& protocol)
    : impl_(std::make_unique<Impl>(options, protocol)) {}

Listener::~Listener() {
  stop();
  finish(Clock::now());
}

std::uint16_t Listener::port() const { return impl_->port(); }
std::size_t Listener::connections() const { return impl_->connections(); }
void Listener::stop() { impl_->stop(); }
void Listener::finish(Clock::time_point deadline) { impl_->finish(deadline); }

}  // namespace cubit::net
