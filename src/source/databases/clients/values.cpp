#include "source/databases/clients/values.hpp"

#include <boost/algorithm/hex.hpp>
#include <limits>

#include "base/parse.hpp"
#include "model/text/encoding.hpp"
#include "model/text/value.hpp"

namespace cubit::source::databases {
namespace {

/// Rounds once, to the precision of `Float`.
template <class Float>
std::optional<Value> parse_float(std::string_view text) {
  const std::optional<Float> value = parse_number<Float>(text);
  return value ? std::optional<Value>(double{*value}) : std::nullopt;
}

std::optional<Value> parse_uuid(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '-');
  std::string bytes;
  return from_hex(digits, bytes) && bytes.size() == sizeof(Int128) ? std::optional<Value>(uuid_of(bytes))
                                                                   : std::nullopt;
}

std::optional<Value> parse(std::string_view text, Type type) {
  static const Spelling kSpelling{.mark = DecimalMark::kPoint, .declared = true};
  if (type.layout() == Layout::kDouble) {
    return type.id == TypeId::kFloat ? parse_float<float>(text) : parse_float<double>(text);
  }
  if (type.id == TypeId::kUuid) {
    return parse_uuid(text);
  }
  if (type.id >= TypeId::kDate && type.id != TypeId::kTime && (text == "infinity" || text == "-infinity")) {
    return text.front() == '-' ? -infinity_of(type) : infinity_of(type);
  }
  if (type.id == TypeId::kTime && text == "24:00:00") {
    return kDay * 1000;
  }
  return means_nothing(trimmed(text)) ? std::nullopt : parse_value(text, type, kSpelling);
}

}  // namespace

bool set_from_text(std::string_view text, Column& column, std::size_t row) {
  return with_layout(column.type().layout(), [&]<class T>() {
    if constexpr (std::is_same_v<T, std::string_view>) {
      column.values<T>()[row] = column.hold(text);
      return column.type().id == TypeId::kBlob || is_utf8(text);
    } else {
      const std::optional<Value> value = parse(text, column.type());
      column.values<T>()[row] = value ? std::get<T>(*value) : T{};
      return value.has_value();
    }
  });
}

std::string misfit(const Output& output, std::string_view text) {
  return fmt::format(
      "Column {} has the value {}, which its type, {}, cannot hold. Correct the row, or give the column "
      "another type under 'columns'.",
      output.name, excerpt(text), output.wanted().name());
}

Int128 uuid_of(std::string_view bytes) {
  UInt128 bits = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
  }
  return static_cast<Int128>(bits ^ (UInt128{1} << 127));
}

bool from_hex(std::string_view text, std::string& bytes) {
  bytes.clear();
  try {
    boost::algorithm::unhex(text.begin(), text.end(), std::back_inserter(bytes));
    return true;
  } catch (const boost::algorithm::hex_decode_error&) {
    return false;
  }
}

std::int64_t infinity_of(Type type) {
  return type.id == TypeId::kDate ? std::numeric_limits<std::int32_t>::max()
                                  : std::numeric_limits<std::int64_t>::max();
}

}  // namespace cubit::source::databases
