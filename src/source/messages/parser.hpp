#pragma once

#include <cubit/parser.h>

#include <memory>
#include <string_view>

#include "base/error.hpp"

/// Turns the bytes of messages into rows. Nothing in this folder knows of a broker.
namespace cubit::source {

struct MessageFormat;
class RowWriter;

using Message = cubit_message;
using FieldValue = cubit_value;

inline std::string_view bytes_of(const Message& message) { return {message.bytes, message.size}; }

inline FieldValue text_value(std::string_view text) {
  return {.kind = CUBIT_TEXT, .size = static_cast<std::uint32_t>(text.size()), .as = {.text = text.data()}};
}

/// Why one message gives no rows. It makes a dead letter, and fails nothing else.
class BadMessage : public UserError {
 public:
  template <class... Args>
  explicit BadMessage(fmt::format_string<Args...> reason, Args&&... args)
      : UserError(ErrorCode::kBadSource, reason, std::forward<Args>(args)...) {}
};

/// For one thread at a time. Its format must outlive it.
class Parser {
 public:
  virtual ~Parser() = default;

  /// Adds the message's rows, whose text is valid UTF-8. Whatever the bytes, it throws only BadMessage.
  virtual void parse(const Message& message, RowWriter& rows) = 0;
};

std::unique_ptr<Parser> make_json_parser(const MessageFormat& format);
std::unique_ptr<Parser> make_delimited_parser(const MessageFormat& format);
std::unique_ptr<Parser> make_avro_parser(const MessageFormat& format);

/// Throws UserError(kBadSource) if the plug-in cannot be loaded, or refuses the table.
std::unique_ptr<Parser> make_plugin_parser(const MessageFormat& format);

}  // namespace cubit::source
