#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cubit::load {

using Row = std::vector<std::optional<std::string>>;

/// A server on this machine's loopback address.
struct Target {
  std::uint16_t port = 0;
  std::string user;
  std::string password;
  std::string project;
};

/// One signed-in connection. Failures are exceptions, after which it is of no more use.
class Client {
 public:
  virtual ~Client() = default;

  /// Runs one of the statements that it was made with, until all its rows have come.
  virtual void run(std::size_t statement) = 0;

  /// Of the last statement's rows, as they came.
  virtual std::uint64_t hash() = 0;

  /// Those of the last statement. This costs far more than the hash.
  virtual std::vector<Row> rows() const = 0;
};

std::unique_ptr<Client> connect_kylin(const Target& target, std::span<const std::string> statements);
std::unique_ptr<Client> connect_api(const Target& target, std::span<const std::string> statements);
std::unique_ptr<Client> connect_postgresql(const Target& target, std::span<const std::string> statements);

}  // namespace cubit::load
