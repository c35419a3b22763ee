#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "server/pg/wire/bytes.hpp"

/// What the server sends. Each function appends one message to `out`.
namespace cubit::pg {

enum class Reply : char {
  kAuthentication = 'R',
  kBindComplete = '2',
  kCancelKey = 'K',
  kCloseComplete = '3',
  kCommandComplete = 'C',
  kDataRow = 'D',
  kEmptyQuery = 'I',
  kError = 'E',
  kNegotiateVersion = 'v',
  kNoData = 'n',
  kNotice = 'N',
  kParameterDescription = 't',
  kParameterStatus = 'S',
  kParseComplete = '1',
  kPortalSuspended = 's',
  kReady = 'Z',
  kRowDescription = 'T',
};

/// `write` appends the body. If it throws, `out` is left as it was.
template <class Out, class Write>
void put_reply(Out& out, Reply type, Write&& write) {
  const std::size_t start = out.size();
  try {
    out += static_cast<char>(type);
    put_sized(out, /*counts_itself=*/true, write);
  } catch (...) {
    out.resize(start);
    throw;
  }
}

void put_reply(std::string& out, Reply type);
void put_complete(std::string& out, std::string_view tag);
void put_status(std::string& out, std::string_view name, std::string_view value);
void put_warning(std::string& out, std::string_view message);

/// A fatal one tells the client that the connection ends.
void put_error(std::string& out, const std::exception& error, bool fatal);

}  // namespace cubit::pg
