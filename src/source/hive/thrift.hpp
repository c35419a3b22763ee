#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace cubit::source::hive {

/// The parts of a Thrift value that cubit needs. What is absent is empty.
struct ThriftValue {
  /// The field of a struct that has that id.
  const ThriftValue& operator[](std::int16_t id) const;

  std::string text;
  std::vector<ThriftValue> items;
  std::map<std::string, std::string> entries;
  std::map<std::int16_t, ThriftValue> fields;
};

/// A struct of strings, with ids from 1.
struct ThriftRequest {
  std::vector<std::string> fields;
};
using ThriftArgument = std::variant<std::string, std::vector<std::string>, std::int16_t, ThriftRequest>;

/// What ThriftClient::call gives or throws when the service sends these bytes.
std::optional<ThriftValue> parse_reply(std::string bytes);

/// A connection to a Thrift service that speaks the binary protocol. For one thread at a time.
/// Failures are UserError(kBadSource), with only the cause as their message.
class ThriftClient {
 public:
  ThriftClient(const std::string& host, int port, std::chrono::milliseconds timeout);
  ~ThriftClient();

  /// The arguments have ids from 1. Nothing if the service has no such method.
  std::optional<ThriftValue> call(const std::string& method, const std::vector<ThriftArgument>& arguments);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::source::hive
