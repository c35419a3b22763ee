#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "source/files/options.hpp"
#include "source/messages/avro.hpp"
#include "source/messages/parser.hpp"
#include "source/messages/time_format.hpp"

namespace cubit::source {
namespace {

using nlohmann::json;
using Kind = AvroType::Kind;

constexpr int kMaxSchemaDepth = 64;
constexpr int kMaxPrecision = 38;

/// In the order of AvroType::Kind.
constexpr auto kKindNames =
    std::to_array<std::string_view>({"null", "boolean", "int", "long", "float", "double", "bytes", "string",
                                     "record", "enum", "array", "map", "fixed"});

UserError malformed(std::string_view cause) {
  return {ErrorCode::kInvalidArgument, "The Avro schema is malformed: {}.", cause};
}

void read_logical_type(const json& schema, AvroType& type) {
  const std::string name = schema.value("logicalType", "");
  if (name == "decimal" && (type.kind == Kind::kBytes || type.kind == Kind::kFixed)) {
    type.precision = schema.at("precision").get<int>();
    type.scale = schema.value("scale", 0);
    if (type.precision < 1 || type.precision > kMaxPrecision || type.scale < 0 ||
        type.scale > type.precision) {
      throw malformed("a decimal has 1 to 38 digits, and a scale within them");
    }
  } else if (type.kind == Kind::kInt || type.kind == Kind::kLong) {
    type.time_of_day = name.starts_with("time-");
    if (name == "date") {
      type.unit = kDayNanos;
    } else if (type.time_of_day || name.find("timestamp-") != std::string::npos) {
      type.unit = name.ends_with("millis") ? kMillisecondNanos : name.ends_with("micros") ? 1000 : 1;
    }
  }
}

class SchemaReader {
 public:
  explicit SchemaReader(std::deque<AvroType>& types) : types_(types) {}

  const AvroType* read(const json& schema, std::string space, int depth) {
    if (depth > kMaxSchemaDepth) {
      throw malformed("it nests more than 64 deep");
    }
    if (schema.is_array()) {
      AvroType& type = types_.emplace_back(AvroType{Kind::kUnion});
      for (const json& branch : schema) {
        type.members.push_back(read(branch, space, depth + 1));
      }
      return &type;
    }
    const json& spelled = schema.is_object() ? schema.at("type") : schema;
    if (schema.is_object() && !spelled.is_string()) {
      return read(spelled, space, depth + 1);
    }
    const std::string name = spelled.get<std::string>();
    const auto* kind = std::ranges::find(kKindNames, name);
    if (kind == kKindNames.end()) {
      return named(name, space);
    }
    AvroType& type = types_.emplace_back(AvroType{Kind(kind - kKindNames.begin())});
    if (type.kind == Kind::kRecord || type.kind == Kind::kEnum || type.kind == Kind::kFixed) {
      const std::string full =
          full_name(schema.at("name").get<std::string>(), schema.value("namespace", space));
      named_[full] = &type;
      space = full.substr(0, full.rfind('.'));
    }
    read_contents(schema, type, space, depth + 1);
    return &type;
  }

 private:
  static std::string full_name(const std::string& name, const std::string& space) {
    return name.find('.') != std::string::npos ? name : space + '.' + name;
  }

  const AvroType* named(const std::string& name, const std::string& space) const {
    for (const std::string& within : {space, std::string()}) {
      if (const auto found = named_.find(full_name(name, within)); found != named_.end()) {
        return found->second;
      }
    }
    throw malformed(fmt::format("it does not define the type '{}'", name));
  }

  void read_contents(const json& schema, AvroType& type, const std::string& space, int depth) {
    if (type.kind == Kind::kRecord) {
      for (const json& field : schema.at("fields")) {
        type.names.push_back(field.at("name").get<std::string>());
        type.members.push_back(read(field.at("type"), space, depth));
      }
    } else if (type.kind == Kind::kEnum) {
      schema.at("symbols").get_to(type.names);
    } else if (type.kind == Kind::kArray || type.kind == Kind::kMap) {
      type.members.push_back(read(schema.at(type.kind == Kind::kArray ? "items" : "values"), space, depth));
    } else if (type.kind == Kind::kFixed) {
      schema.at("size").get_to(type.size);
    }
    if (schema.is_object()) {
      read_logical_type(schema, type);
    }
  }

  std::deque<AvroType>& types_;
  std::map<std::string, const AvroType*> named_;
};

const AvroType& without_null(const AvroType& type) {
  if (type.kind != Kind::kUnion || type.members.size() != 2) {
    return type;
  }
  return type.members[0]->kind == Kind::kNull   ? *type.members[1]
         : type.members[1]->kind == Kind::kNull ? *type.members[0]
                                                : type;
}

std::string sql_type(const AvroType& type) {
  constexpr std::array kPlain = {"VARCHAR", "BOOLEAN", "INTEGER", "BIGINT", "FLOAT", "DOUBLE"};
  if (type.precision != 0) {
    return fmt::format("DECIMAL({},{})", type.precision, type.scale);
  }
  if (type.unit != 0) {
    return type.time_of_day ? "TIME" : type.unit == kDayNanos ? "DATE" : "TIMESTAMP";
  }
  return type.kind <= Kind::kDouble ? kPlain[static_cast<std::size_t>(type.kind)] : "VARCHAR";
}

/// `path` has the records that lead here: one that holds itself stays JSON text.
void add_fields(const AvroType& record, const std::string& prefix, const std::string& separator,
                std::vector<const AvroType*> path, std::vector<ColumnDefinition>& columns) {
  constexpr std::size_t kMaxColumns = 2000;
  path.push_back(&record);
  for (std::size_t index = 0; index < record.members.size() && columns.size() < kMaxColumns; ++index) {
    const AvroType& type = without_null(*record.members[index]);
    const std::string name = prefix + record.names[index];
    if (type.kind == Kind::kRecord && !type.members.empty() && std::ranges::count(path, &type) == 0) {
      add_fields(type, name + separator, separator, path, columns);
    } else if (find_column(columns, name) == nullptr) {
      columns.push_back({name, sql_type(type)});
    }
  }
}

const AvroType& row_type(const AvroType& root) {
  return without_null(root.kind == Kind::kArray ? *root.members.front() : root);
}

}  // namespace

AvroSchemas::AvroSchemas(const std::map<std::string, std::string>& texts) {
  if (texts.empty() || (texts.contains("") && texts.size() > 1)) {
    throw UserError(
        ErrorCode::kInvalidArgument,
        "Avro needs either 'schema', or 'schemas' by id for messages that start with a registry's id.");
  }
  for (const auto& [id, text] : texts) {
    if (id.find_first_not_of("0123456789") != std::string::npos) {
      throw UserError(ErrorCode::kInvalidArgument, "The keys of 'schemas' are numbers, not '{}'.", id);
    }
    try {
      roots_[id] = SchemaReader(types_).read(json::parse(text), "", 0);
    } catch (const json::exception& error) {
      throw malformed(error.what());
    }
    if (const Kind kind = row_type(*roots_[id]).kind; kind != Kind::kRecord && kind != Kind::kUnion) {
      throw malformed("a message must be a record, or an array of them");
    }
  }
}

std::vector<ColumnDefinition> AvroSchemas::columns(const std::string& separator) const {
  std::vector<ColumnDefinition> columns;
  for (const auto& [id, root] : roots_) {
    const AvroType& row = row_type(*root);
    for (const AvroType* record : row.kind == Kind::kUnion ? row.members : std::vector{&row}) {
      if (record->kind == Kind::kRecord) {
        add_fields(*record, "", separator, {}, columns);
      }
    }
  }
  return columns;
}

}  // namespace cubit::source
