#include "server/pg/wire/messages.hpp"

#include <algorithm>

#include "server/pg/wire/bytes.hpp"

namespace cubit::pg {
namespace {

constexpr std::uint32_t kCancelCode = 80877102;
constexpr std::uint32_t kTlsCode = 80877103;
constexpr std::uint32_t kGssCode = 80877104;

Formats read_formats(Reader& reader) {
  std::vector<bool> binary;
  for (auto left = reader.get<std::uint16_t>(); left > 0; --left) {
    const auto format = reader.get<std::uint16_t>();
    if (format > 1) {
      throw Error(state::kProtocolViolation, "Format {} is neither text (0) nor binary (1).", format);
    }
    binary.push_back(format == 1);
  }
  return Formats(std::move(binary));
}

message::Parse read_parse(Reader& reader) {
  message::Parse parse{reader.string(), reader.string(), {}};
  for (auto left = reader.get<std::uint16_t>(); left > 0; --left) {
    parse.types.push_back(reader.get<Oid>());
  }
  return parse;
}

message::Bind read_bind(Reader& reader) {
  message::Bind bind{reader.string(), reader.string(), read_formats(reader), {}, {}};
  for (auto left = reader.get<std::uint16_t>(); left > 0; --left) {
    const auto size = reader.get<std::int32_t>();
    bind.values.push_back(size == -1 ? std::nullopt
                                     : std::optional(reader.bytes(static_cast<std::uint32_t>(size))));
  }
  bind.value_formats.require_count(bind.values.size());
  bind.result_formats = read_formats(reader);
  return bind;
}

message::Target read_target(Reader& reader) {
  const char kind = reader.get<char>();
  if (kind != 'S' && kind != 'P') {
    throw Error(state::kProtocolViolation, "A message names neither a statement nor a portal.");
  }
  return {kind == 'P', reader.string()};
}

Message read_message(char type, Reader& reader) {
  switch (type) {
    case 'Q':
      return message::Query{reader.string()};
    case 'P':
      return read_parse(reader);
    case 'B':
      return read_bind(reader);
    case 'D':
      return message::Describe{read_target(reader)};
    case 'C':
      return message::Close{read_target(reader)};
    case 'E':
      return message::Execute{reader.string(),
                              static_cast<std::uint32_t>(std::max(0, reader.get<std::int32_t>()))};
    case 'F':
      reader.rest();
      return message::FunctionCall{};
    case 'd':
    case 'c':
    case 'f':
      reader.rest();
      return message::Copy{};
    case 'H':
      return message::Flush{};
    case 'S':
      return message::Sync{};
    default:
      return message::Terminate{};
  }
}

FirstMessage read_first_message(Reader& reader) {
  const auto code = reader.get<std::uint32_t>();
  if (code == kTlsCode) {
    return message::TlsRequest{};
  }
  if (code == kGssCode) {
    return message::GssRequest{};
  }
  if (code == kCancelCode) {
    return message::CancelRequest{reader.get<std::int32_t>(), reader.get<std::int32_t>()};
  }
  if (code >> 16 != 3) {
    throw Error(state::kProtocolViolation, "This port speaks version 3 of PostgreSQL's protocol, not {}.",
                code >> 16);
  }
  message::Startup startup{static_cast<std::uint16_t>(code), {}};
  for (std::string_view name = reader.string(); !name.empty(); name = reader.string()) {
    startup.parameters.emplace_back(name, reader.string());
  }
  return startup;
}

}  // namespace

void Formats::require_count(std::size_t count) const {
  if (binary_.size() > 1 && binary_.size() != count) {
    throw Error(state::kProtocolViolation, "Bind gave {} formats for {} values.", binary_.size(), count);
  }
}

std::size_t body_size(std::string_view length, std::size_t limit) {
  const auto size = Reader(length).get<std::uint32_t>();
  if (size < 4 || size > limit) {
    throw Error(state::kProtocolViolation,
                "A message claims {} bytes, but PostgreSQL's protocol on this port takes 4 to {}.", size,
                limit);
  }
  return size - 4;
}

void require_message_type(char type) {
  if (std::string_view("QPBDCEFdcfHSX").find(type) == std::string_view::npos) {
    throw Error(state::kProtocolViolation, "Messages of type {:#04x} are not supported.",
                static_cast<unsigned char>(type));
  }
}

FirstMessage parse_first_message(std::string_view body) {
  Reader reader(body);
  FirstMessage first = read_first_message(reader);
  reader.expect_end();
  return first;
}

Message parse_message(char type, std::string_view body) {
  require_message_type(type);
  Reader reader(body);
  Message parsed = read_message(type, reader);
  reader.expect_end();
  return parsed;
}

}  // namespace cubit::pg
