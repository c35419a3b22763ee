#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/definition.hpp"

namespace cubit::source {

/// One type of an Avro schema.
struct AvroType {
  enum class Kind : std::uint8_t {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kRecord,
    kEnum,
    kArray,
    kMap,
    kFixed,
    kUnion,
  };

  Kind kind = Kind::kNull;
  std::vector<const AvroType*> members;  ///< Fields, branches, or the type of items.
  std::vector<std::string> names;        ///< Of fields or symbols.
  std::uint64_t size = 0;                ///< Of a fixed.

  // What a logical type says.
  std::int64_t unit = 0;  ///< The nanoseconds that a date or a time counts in; 0 if it is neither.
  bool time_of_day = false;
  int precision = 0;  ///< Of a decimal; 0 if it is none.
  int scale = 0;
};

/// The schemas that a topic's messages were written with. Messages become JSON, so that fields are flattened
/// and converted in one way. Avro's C library is not used, as it drops logical types.
class AvroSchemas {
 public:
  /// See `read_avro_schemas`. Throws UserError(kInvalidArgument).
  explicit AvroSchemas(const std::map<std::string, std::string>& texts);
  AvroSchemas(const AvroSchemas&) = delete;
  AvroSchemas& operator=(const AvroSchemas&) = delete;

  /// Replaces `json`. Bytes are spelled in hexadecimal. Throws BadMessage.
  void to_json(std::string_view message, std::string& json) const;

  /// The flattened fields of all the schemas.
  std::vector<ColumnDefinition> columns(const std::string& separator) const;

 private:
  std::deque<AvroType> types_;
  std::map<std::string, const AvroType*> roots_;
};

}  // namespace cubit::source
