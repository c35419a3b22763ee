#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include <boost/algorithm/hex.hpp>
#include "source/messages/avro.hpp"
#include "source/messages/format.hpp"
#include "source/messages/parser.hpp"

namespace cubit::source {
namespace {

using Kind = AvroType::Kind;

constexpr int kMaxValueDepth = 200;

/// A few bytes can claim billions of items that take none.
constexpr std::size_t kJsonBytesPerByte = 256;
constexpr std::size_t kLeastJsonBytes = 1 << 20;

/// Reads Avro's binary encoding.
class Decoder {
 public:
  Decoder(std::string_view bytes, std::string& json)
      : bytes_(bytes), json_(json), max_json_bytes_(kLeastJsonBytes + (bytes.size() * kJsonBytesPerByte)) {}

  bool at_end() const { return bytes_.empty(); }

  void write(const AvroType& type, int depth) {
    if (depth > kMaxValueDepth || json_.size() > max_json_bytes_) {
      throw BadMessage("It nests too deep, or claims more items than it can hold.");
    }
    switch (type.kind) {
      case Kind::kNull:
        json_ += "null";
        break;
      case Kind::kBoolean:
        json_ += take(1).front() != 0 ? "true" : "false";
        break;
      case Kind::kInt:
      case Kind::kLong:
        write_integer(type, take_integer());
        break;
      case Kind::kFloat:
        write_real<float>();
        break;
      case Kind::kDouble:
        write_real<double>();
        break;
      case Kind::kBytes:
      case Kind::kFixed:
        write_bytes(type, take(type.kind == Kind::kFixed ? type.size : take_integer()));
        break;
      case Kind::kString:
        write_text(take(take_integer()));
        break;
      case Kind::kEnum:
        write_text(type.names[take_index(type.names.size())]);
        break;
      case Kind::kUnion:
        write(*type.members[take_index(type.members.size())], depth + 1);
        break;
      case Kind::kRecord:
        write_record(type, depth + 1);
        break;
      default:
        write_blocks(type, depth + 1);
    }
  }

 private:
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(json_), format, std::forward<Args>(args)...);
  }

  std::string_view take(std::uint64_t count) {
    if (count > bytes_.size()) {
      throw BadMessage("It ends before its Avro schema does.");
    }
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(count);
    return taken;
  }

  std::int64_t take_integer() {
    std::uint64_t zigzag = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1).front());
      zigzag |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) {
        return static_cast<std::int64_t>((zigzag >> 1) ^ -(zigzag & 1));
      }
    }
    throw BadMessage("A number has more than 64 bits, so it does not fit its Avro schema.");
  }

  std::size_t take_index(std::size_t choices) {
    const auto index = static_cast<std::uint64_t>(take_integer());
    if (index >= choices) {
      throw BadMessage("It chooses a branch or a symbol that its Avro schema lacks.");
    }
    return index;
  }

  void write_text(std::string_view text) {
    json_ += '"';
    for (const char letter : text) {
      if (static_cast<unsigned char>(letter) < ' ' || letter == '"' || letter == '\\') {
        print("\\u{:04x}", int{letter});
      } else {
        json_ += letter;
      }
    }
    json_ += '"';
  }

  template <class Real>
  void write_real() {
    Real real = 0;
    std::memcpy(&real, take(sizeof(real)).data(), sizeof(real));
    const char* quote = std::isfinite(real) ? "" : "\"";
    print("{0}{1}{0}", quote, real);
  }

  void write_integer(const AvroType& type, std::int64_t number) {
    namespace chrono = std::chrono;
    if (type.unit == 0) {
      print("{}", number);
      return;
    }
    const Int128 nanoseconds = Int128{number} * type.unit;
    const Int128 day = floor_divide(nanoseconds, kDayNanos);
    if (day < kCalendar.start / kDay || day >= kCalendar.end / kDay || (type.time_of_day && day != 0)) {
      throw BadMessage("The number {} is no time of its logical type.", number);
    }
    json_ += '"';
    if (!type.time_of_day) {
      const chrono::year_month_day date{chrono::sys_days(chrono::days(static_cast<int>(day)))};
      print("{:04}-{:02}-{:02}{}", int(date.year()), unsigned(date.month()), unsigned(date.day()),
            type.unit == kDayNanos ? "" : " ");
    }
    if (type.unit != kDayNanos) {
      const chrono::hh_mm_ss clock(
          chrono::nanoseconds(static_cast<std::int64_t>(nanoseconds - (day * kDayNanos))));
      print("{:02}:{:02}:{:02}.{:09}", clock.hours().count(), clock.minutes().count(),
            clock.seconds().count(), clock.subseconds().count());
    }
    json_ += '"';
  }

  void write_bytes(const AvroType& type, std::string_view bytes) {
    if (type.precision == 0) {
      json_ += '"';
      boost::algorithm::hex_lower(bytes, std::back_inserter(json_));
      json_ += '"';
      return;
    }
    const bool negative = !bytes.empty() && static_cast<std::int8_t>(bytes.front()) < 0;
    UInt128 bits = negative ? ~UInt128{0} : 0;
    for (const unsigned char byte : bytes) {
      if (static_cast<Int128>(bits) >> 119 != (negative ? -1 : 0)) {
        throw BadMessage("A decimal has more than 38 digits.");
      }
      bits = (bits << 8) | byte;
    }
    const std::string digits = fmt::format("{:0{}}", negative ? -bits : bits, type.scale + 1);
    const std::size_t whole = digits.size() - type.scale;
    print("{}{}{}{}", negative ? "-" : "", digits.substr(0, whole), type.scale > 0 ? "." : "",
          digits.substr(whole));
  }

  void close(char bracket) {
    if (json_.back() == ',') {
      json_.back() = bracket;
    } else {
      json_ += bracket;
    }
  }

  void write_record(const AvroType& type, int depth) {
    json_ += '{';
    for (std::size_t index = 0; index < type.members.size(); ++index) {
      write_text(type.names[index]);
      json_ += ':';
      write(*type.members[index], depth);
      json_ += ',';
    }
    close('}');
  }

  /// A negative count is followed by the block's size in bytes.
  void write_blocks(const AvroType& type, int depth) {
    const bool is_map = type.kind == Kind::kMap;
    json_ += is_map ? '{' : '[';
    for (std::int64_t count = take_integer(); count != 0; count = take_integer()) {
      if (count < 0) {
        take_integer();
      }
      for (; count != 0; count += count < 0 ? 1 : -1) {
        if (is_map) {
          write_text(take(take_integer()));
          json_ += ':';
        }
        write(*type.members.front(), depth);
        json_ += ',';
      }
    }
    close(is_map ? '}' : ']');
  }

  std::string_view bytes_;
  std::string& json_;
  std::size_t max_json_bytes_;
};

/// A zero, and four bytes with the highest first.
std::string take_schema_id(std::string_view& message) {
  constexpr std::size_t kHeaderBytes = 5;
  if (message.size() < kHeaderBytes || message.front() != 0) {
    throw BadMessage(
        "It does not start with a schema's id. If no message does, use 'schema', not 'schemas'.");
  }
  std::uint32_t id = 0;
  for (const unsigned char byte : message.substr(1, kHeaderBytes - 1)) {
    id = (id << 8) | byte;
  }
  message.remove_prefix(kHeaderBytes);
  return std::to_string(id);
}

class AvroParser final : public Parser {
 public:
  explicit AvroParser(const MessageFormat& format)
      : schemas_(*format.avro), parser_(make_json_parser(format)) {}

  void parse(const Message& message, RowWriter& rows) override {
    schemas_.to_json(bytes_of(message), json_);
    if (json_ != "null") {
      parser_->parse({.bytes = json_.data(), .size = json_.size()}, rows);
    }
  }

 private:
  const AvroSchemas& schemas_;
  std::unique_ptr<Parser> parser_;
  std::string json_;
};

}  // namespace

void AvroSchemas::to_json(std::string_view message, std::string& json) const {
  const std::string id = roots_.contains("") ? "" : take_schema_id(message);
  const auto root = roots_.find(id);
  if (root == roots_.end()) {
    throw BadMessage("It was written with Avro schema {}, which 'schemas' lacks.", id);
  }
  json.clear();
  Decoder decoder(message, json);
  decoder.write(*root->second, 0);
  if (!decoder.at_end()) {
    throw BadMessage("It goes on after its Avro schema ends.{}",
                     id.empty() ? " If it starts with a registry's id, use 'schemas'." : "");
  }
}

std::unique_ptr<Parser> make_avro_parser(const MessageFormat& format) {
  return std::make_unique<AvroParser>(format);
}

}  // namespace cubit::source
