#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

/// What clients send, in version 3.0 of PostgreSQL's protocol. Nothing here knows of a socket or the engine.
/// The parsers take any bytes, return views of them, and throw Error(kProtocolViolation).
namespace cubit::pg {

using Oid = std::uint32_t;

inline constexpr std::size_t kMaxMessageBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxSignInBytes = 10'000;  ///< Of each message before a client has signed in.

/// Which of some values are binary.
class Formats {
 public:
  Formats() = default;

  /// None for all text, one for all values alike, or else one for each.
  explicit Formats(std::vector<bool> binary) : binary_(std::move(binary)) {}

  bool is_binary(std::size_t index) const {
    return !binary_.empty() && binary_[binary_.size() == 1 ? 0 : index];
  }

  /// Throws unless there is a format for each of `count` values.
  void require_count(std::size_t count) const;

 private:
  std::vector<bool> binary_;
};

namespace message {

struct TlsRequest {};
struct GssRequest {};

struct CancelRequest {
  std::int32_t process = 0;
  std::int32_t secret = 0;
};

struct Startup {
  std::uint16_t minor_version = 0;
  std::vector<std::pair<std::string_view, std::string_view>> parameters;
};

struct Query {
  std::string_view sql;
};

struct Parse {
  std::string_view statement;
  std::string_view sql;
  std::vector<Oid> types;
};

struct Bind {
  std::string_view portal;
  std::string_view statement;
  Formats value_formats;
  std::vector<std::optional<std::string_view>> values;
  Formats result_formats;
};

struct Target {
  bool is_portal = false;
  std::string_view name;
};
struct Describe : Target {};
struct Close : Target {};

struct Execute {
  std::string_view portal;
  std::uint32_t max_rows = 0;  ///< 0 for all.
};

struct FunctionCall {};  ///< Its fields are not read, as no function can be called.
struct Copy {};          ///< CopyData, CopyDone or CopyFail.
struct Flush {};
struct Sync {};
struct Terminate {};

}  // namespace message

using FirstMessage =
    std::variant<message::TlsRequest, message::GssRequest, message::CancelRequest, message::Startup>;

using Message = std::variant<message::Query, message::Parse, message::Bind, message::Describe, message::Close,
                             message::Execute, message::FunctionCall, message::Copy, message::Flush,
                             message::Sync, message::Terminate>;

/// How many bytes follow the 4 of a message's `length`.
std::size_t body_size(std::string_view length, std::size_t limit);

/// Throws unless `parse_message` knows `type`, so that nobody waits for the body of nonsense.
void require_message_type(char type);

FirstMessage parse_first_message(std::string_view body);
Message parse_message(char type, std::string_view body);

}  // namespace cubit::pg
