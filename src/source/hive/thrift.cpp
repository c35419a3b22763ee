#include "source/hive/thrift.hpp"

#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <array>

#include "base/error.hpp"

namespace cubit::source::hive {
namespace {

namespace thrift = apache::thrift;
namespace protocol = thrift::protocol;
using protocol::TProtocol;
using protocol::TType;

constexpr std::int32_t kMaxTextBytes = 16 << 20;
constexpr std::int32_t kMaxItems = 10'000'000;

ThriftValue read_value(TProtocol& in, TType type) {
  const protocol::TInputRecursionTracker depth(in);
  ThriftValue value;
  std::string name;
  TType inner = protocol::T_STOP;
  std::uint32_t size = 0;
  if (type == protocol::T_STRING) {
    in.readString(value.text);
  } else if (type == protocol::T_STRUCT) {
    in.readStructBegin(name);
    for (std::int16_t id = 0; in.readFieldBegin(name, inner, id), inner != protocol::T_STOP;
         in.readFieldEnd()) {
      value.fields[id] = read_value(in, inner);
    }
    in.readStructEnd();
  } else if (type == protocol::T_LIST) {
    for (in.readListBegin(inner, size); size > 0; --size) {
      value.items.push_back(read_value(in, inner));
    }
    in.readListEnd();
  } else if (TType key = protocol::T_STOP; type == protocol::T_MAP) {
    for (in.readMapBegin(key, inner, size); size > 0; --size) {
      name = read_value(in, key).text;
      value.entries[name] = read_value(in, inner).text;
    }
    in.readMapEnd();
  } else {
    in.skip(type);
  }
  return value;
}

std::optional<ThriftValue> read_reply(TProtocol& wire) {
  std::string name;
  protocol::TMessageType type = protocol::T_REPLY;
  std::int32_t sequence = 0;
  wire.readMessageBegin(name, type, sequence);
  if (type == protocol::T_EXCEPTION) {
    thrift::TApplicationException failure;
    failure.read(&wire);
    if (failure.getType() == thrift::TApplicationException::UNKNOWN_METHOD) {
      return std::nullopt;
    }
    throw failure;
  }
  // The result is field 0 of the reply. Any other is an exception, whose first field is its message.
  ThriftValue reply = read_value(wire, protocol::T_STRUCT);
  wire.readMessageEnd();
  if (!reply.fields.contains(0)) {
    throw UserError(ErrorCode::kBadSource, "{}",
                    reply.fields.empty() ? "it gave no result" : reply.fields.begin()->second[1].text);
  }
  return std::move(reply.fields.at(0));
}

protocol::TBinaryProtocol protocol_on(std::shared_ptr<thrift::transport::TTransport> transport) {
  return {std::move(transport), kMaxTextBytes, kMaxItems, /*strict_read=*/true, /*strict_write=*/true};
}

void write_struct(TProtocol& out, const std::vector<ThriftArgument>& fields) {
  out.writeStructBegin("");
  std::int16_t id = 0;
  for (const ThriftArgument& field : fields) {
    constexpr std::array kTypes = {protocol::T_STRING, protocol::T_LIST, protocol::T_I16, protocol::T_STRUCT};
    out.writeFieldBegin("", kTypes[field.index()], ++id);
    if (const auto* text = std::get_if<std::string>(&field)) {
      out.writeString(*text);
    } else if (const auto* list = std::get_if<std::vector<std::string>>(&field)) {
      out.writeListBegin(protocol::T_STRING, static_cast<std::uint32_t>(list->size()));
      for (const std::string& item : *list) {
        out.writeString(item);
      }
      out.writeListEnd();
    } else if (const auto* request = std::get_if<ThriftRequest>(&field)) {
      write_struct(out, {request->fields.begin(), request->fields.end()});
    } else {
      out.writeI16(std::get<std::int16_t>(field));
    }
    out.writeFieldEnd();
  }
  out.writeFieldStop();
  out.writeStructEnd();
}

}  // namespace

const ThriftValue& ThriftValue::operator[](std::int16_t id) const {
  static const ThriftValue kAbsent;
  const auto found = fields.find(id);
  return found == fields.end() ? kAbsent : found->second;
}

std::optional<ThriftValue> parse_reply(std::string bytes) try {
  protocol::TBinaryProtocol wire = protocol_on(std::make_shared<thrift::transport::TMemoryBuffer>(
      reinterpret_cast<std::uint8_t*>(bytes.data()), static_cast<std::uint32_t>(bytes.size())));
  return read_reply(wire);
} catch (const thrift::TException& error) {
  throw UserError(ErrorCode::kBadSource, "{}", error.what());
}

struct ThriftClient::Impl {
  explicit Impl(const std::shared_ptr<thrift::transport::TSocket>& socket)
      : wire(protocol_on(std::make_shared<thrift::transport::TBufferedTransport>(socket, 64 << 10))) {}

  protocol::TBinaryProtocol wire;
};

ThriftClient::ThriftClient(const std::string& host, int port, std::chrono::milliseconds timeout) try {
  // The library would also print each failure.
  [[maybe_unused]] static const bool kSilenced =
      (thrift::GlobalOutput.setOutputFunction([](const char*) {}), true);
  const auto socket = std::make_shared<thrift::transport::TSocket>(host, port);
  const auto milliseconds = static_cast<int>(timeout.count());
  socket->setConnTimeout(milliseconds);
  socket->setRecvTimeout(milliseconds);
  socket->setSendTimeout(milliseconds);
  socket->open();
  impl_ = std::make_unique<Impl>(socket);
} catch (const thrift::TException& error) {
  throw UserError(ErrorCode::kBadSource, "{}", error.what());
}

ThriftClient::~ThriftClient() = default;

std::optional<ThriftValue> ThriftClient::call(const std::string& method,
                                              const std::vector<ThriftArgument>& arguments) try {
  TProtocol& wire = impl_->wire;
  wire.writeMessageBegin(method, protocol::T_CALL, 0);
  write_struct(wire, arguments);
  wire.writeMessageEnd();
  wire.getTransport()->flush();
  return read_reply(wire);
} catch (const thrift::TException& error) {
  throw UserError(ErrorCode::kBadSource, "{}", error.what());
}

}  // namespace cubit::source::hive
