#include "server/api/kylin_parameters.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "model/text/value.hpp"
#include "server/number_type.hpp"

namespace cubit::server {
namespace {

TypeId type_of_class(const std::string& name) {
  using enum TypeId;
  static const std::map<std::string, TypeId> kTypes{
      {"java.lang.String", kVarchar},     {"java.lang.Character", kVarchar}, {"java.lang.Boolean", kBoolean},
      {"java.lang.Byte", kInteger},       {"java.lang.Short", kInteger},     {"java.lang.Integer", kInteger},
      {"java.lang.Long", kBigInt},        {"java.lang.Float", kDouble},      {"java.lang.Double", kDouble},
      {"java.math.BigDecimal", kDecimal}, {"java.sql.Date", kDate},          {"java.util.Date", kDate},
      {"java.sql.Time", kTime},           {"java.sql.Timestamp", kTimestamp}};
  const auto found = kTypes.find(name);
  if (found == kTypes.end()) {
    throw UserError(ErrorCode::kInvalidArgument, "A parameter cannot be a {}. Send it as a java.lang.String.",
                    excerpt(name));
  }
  return found->second;
}

}  // namespace

sql::Parameter typed_parameter(TypeId id, const std::string& text, std::size_t position) {
  if (id == TypeId::kVarchar) {
    return {text};
  }
  const Type type = id == TypeId::kDecimal ? number_type_for(text) : Type{id};
  const std::optional<Value> value = parse_value(text, type, {.mark = DecimalMark::kPoint, .declared = true});
  if (!value || std::holds_alternative<std::monostate>(*value)) {
    throw UserError(ErrorCode::kInvalidArgument, "Parameter {} is {}, which is no {}.", position,
                    excerpt(text), type.name());
  }
  return {*value, type};
}

std::vector<sql::Parameter> kylin_parameters(const Json& params) {
  if (!params.is_array() && !params.is_null()) {
    throw UserError(ErrorCode::kInvalidArgument, "'params' must be an array.");
  }
  std::vector<sql::Parameter> parameters;
  for (const Json& param : params) {
    const TypeId type = type_of_class(text_field(param, "className").value_or("java.lang.String"));
    const std::optional<std::string> text = text_field(param, "value");
    parameters.push_back(text ? typed_parameter(type, *text, parameters.size() + 1) : sql::Parameter{});
  }
  return parameters;
}

}  // namespace cubit::server
