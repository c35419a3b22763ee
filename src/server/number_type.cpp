#include "server/number_type.hpp"

#include <algorithm>

#include "model/text/value.hpp"

namespace cubit::server {

Type number_type_for(std::string_view text) {
  constexpr int kMaxDecimalDigits = 38;
  const std::optional<Numeral> numeral = parse_numeral(text, '.');
  if (!numeral || std::abs(numeral->exponent.value_or(0)) > kMaxDecimalDigits) {
    return {TypeId::kDouble};
  }
  const int exponent = numeral->exponent.value_or(0);
  const int scale = std::max(0, static_cast<int>(numeral->fraction.size()) - exponent);
  const int whole = numeral->whole_digits + exponent;
  const int zeros = static_cast<int>(std::min(numeral->whole.find_first_not_of('0'), numeral->whole.size()));
  if (std::max(0, whole - zeros) + scale > kMaxDecimalDigits) {
    return {TypeId::kDouble};
  }
  const int precision = std::min(std::max(1, whole) + scale, kMaxDecimalDigits);
  return {TypeId::kDecimal, static_cast<std::uint8_t>(precision), static_cast<std::uint8_t>(scale)};
}

}  // namespace cubit::server
