#include "model/stored_form.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/parse.hpp"

namespace cubit {
namespace {

using nlohmann::json;

constexpr int kVersion = 1;

// Each `fields` lists a type's stored keys, for both directions. Keys may be added, but never change.
// clang-format off
void fields(auto& field, Text& text) {
  field("text", text.text);
  if (field.keeps_places) {
    field("file", text.file);
    field("line", text.line);
  }
}
void fields(auto& field, ColumnDefinition& column) { field("name", column.name)("type", column.type); }
void fields(auto& field, ViewDefinition& view) { field("name", view.name)("select", view.select); }
void fields(auto& field, TableDefinition& table) {
  field("name", table.name)("path", table.path)("options", table.options)("declared", table.declared)
       ("source", table.source);
}
void fields(auto& field, SourceDefinition& source) { field("name", source.name)("options", source.options); }
void fields(auto& field, TableSchema& schema) { field("columns", schema.columns)("reading", schema.reading); }
void fields(auto& field, JoinDefinition& join) {
  field("table", join.table)("alias", join.alias)("inner", join.inner)("condition", join.condition)
       ("as_built", join.as_built)("one_to_many", join.one_to_many);
}
void fields(auto& field, PartitionDefinition& partition) {
  field("column", partition.column)("format", partition.format)("time_column", partition.time_column)
       ("time_format", partition.time_format);
}
void fields(auto& field, ModelDefinition& model) {
  field("name", model.name)("fact", model.fact)("joins", model.joins)("filter", model.filter)
       ("partition", model.partition);
}
void fields(auto& field, AggregationGroup& group) {
  field("includes", group.includes)("mandatory", group.mandatory)("hierarchies", group.hierarchies)
       ("joints", group.joints)("dim_cap", group.dimension_cap);
}
void fields(auto& field, ExtendedColumn& extended) { field("column", extended.column)("hosts", extended.hosts); }
void fields(auto& field, CubeDefinition& cube) {
  field("name", cube.name)("model", cube.model)("dimensions", cube.dimensions)("measures", cube.measures)
       ("aggregation_groups", cube.aggregation_groups)("cuboids", cube.cuboids)
       ("exclude_cuboids", cube.exclude_cuboids)("mandatory_only", cube.lattice.mandatory_only)
       ("parent_forward", cube.lattice.parent_forward)("auto_merge", cube.auto_merge)
       ("volatile", cube.volatile_range)("retention", cube.retention)("start", cube.start)
       ("freeze_after", cube.freeze_after)("freshness", cube.freshness)("derived", cube.derived)
       ("extended", cube.extended)("interval", cube.interval)("schedule", cube.schedule)
       ("autopilot", cube.autopilot)
       ("settings", cube.settings);
}
void fields(auto& field, Type& type) { field("id", type.id)("precision", type.precision)("scale", type.scale); }
void fields(auto& field, BoundColumn& column) { field("node", column.node)("name", column.name); }
void fields(auto& field, BoundExpr& expr) {
  field("sql", expr.sql)("meaning", expr.meaning)("type", expr.type)("columns", expr.columns);
}
void fields(auto& field, JoinKey& key) { field("foreign", key.foreign)("primary", key.primary); }
void fields(auto& field, ModelNode& node) {
  field("table", node.table)("alias", node.alias)("meaning", node.meaning)("parent", node.parent)
       ("inner", node.inner)("as_built", node.as_built)("keys", node.keys)("one_to_many", node.one_to_many);
}
void fields(auto& field, BoundModel& model) {
  field("name", model.name)("nodes", model.nodes)("filter", model.filter);
}
void fields(auto& field, Dimension& dimension) { field("name", dimension.name)("expr", dimension.expr); }
void fields(auto& field, Measure& measure) {
  field("name", measure.name)("function", measure.function)("distinct", measure.distinct)
       ("arguments", measure.arguments)("parameters", measure.parameters);
}
void fields(auto& field, DerivedTable& table) {
  field("node", table.node)("hosts", table.hosts)("columns", table.columns);
}
void fields(auto& field, PlannerChoice& choice) {
  field("pinned", choice.pinned)("budget", choice.budget)("time", choice.time)
       ("rows_at_build", choice.rows_at_build);
}
void fields(auto& field, BoundCube& cube) {
  field("name", cube.name)("model", cube.model)("dimensions", cube.dimensions)("measures", cube.measures)
       ("derived", cube.derived)("choice", cube.choice);
}
// clang-format on

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::string>;
template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept List = !Plain<T> && requires(T value) { value.emplace_back(); };

struct Writer {
  template <class T>
  Writer& operator()(const char* key, const T& value) {
    if (json stored = write(value); !stored.is_null()) {
      object[key] = std::move(stored);
    }
    return *this;
  }

  template <class T>
  json write(const T& value) const {
    if constexpr (Plain<T>) {
      return value;
    } else if constexpr (Optional<T>) {
      return value ? write(*value) : json();
    } else if constexpr (List<T>) {
      json list;
      for (const auto& item : value) {
        list.push_back(write(item));
      }
      return list;
    } else if constexpr (Map<T>) {
      Writer inner{keeps_places};
      for (const auto& [key, item] : value) {
        inner(key.c_str(), item);
      }
      return std::move(inner.object);
    } else {
      Writer inner{keeps_places};
      fields(inner, const_cast<T&>(value));
      return std::move(inner.object);
    }
  }

  bool keeps_places;
  json object;
};

struct Reader {
  template <class T>
  Reader& operator()(const char* key, T& value) {
    if (const auto found = object.find(key); found != object.end()) {
      read(*found, value);
    }
    return *this;
  }

  template <class T>
  static void read(const json& stored, T& value) {
    if constexpr (Plain<T>) {
      stored.get_to(value);
    } else if constexpr (Optional<T>) {
      read(stored, value.emplace());
    } else if constexpr (List<T>) {
      for (const json& item : stored) {
        read(item, value.emplace_back());
      }
    } else if constexpr (Map<T>) {
      for (const auto& [key, item] : stored.items()) {
        read(item, value[key]);
      }
    } else {
      Reader inner{stored};
      fields(inner, value);
    }
  }

  static constexpr bool keeps_places = true;
  const json& object;
};

[[noreturn]] void corrupt(std::string_view cause) {
  throw UserError(ErrorCode::kCorrupt, "A definition in the metastore is damaged ({}). Restore a backup.",
                  cause);
}

// A cube can have tens of thousands of cuboids, which JSON would take milliseconds to parse. They are a
// second line instead: a character for each dimension, counting from kFirstDimension, and a comma after each
// cuboid.
constexpr char kFirstDimension = '0';

std::string write_cuboids(const std::vector<Cuboid>& cuboids) {
  std::string line;
  for (const Cuboid& cuboid : cuboids) {
    for (const std::uint16_t dimension : cuboid) {
      line += static_cast<char>(kFirstDimension + dimension);
    }
    line += ',';
  }
  return line;
}

std::vector<Cuboid> read_cuboids(std::string_view line, std::size_t dimensions) {
  std::vector<Cuboid> cuboids;
  cuboids.reserve(static_cast<std::size_t>(std::ranges::count(line, ',')));
  for (std::size_t end = line.find(','); end != std::string_view::npos; end = line.find(',')) {
    Cuboid& cuboid = cuboids.emplace_back(end);
    for (std::size_t index = 0; index < end; ++index) {
      cuboid[index] = static_cast<std::uint16_t>(line[index] - kFirstDimension);
      if (cuboid[index] >= dimensions) {
        corrupt("a cuboid has an unknown dimension");
      }
    }
    line.remove_prefix(end + 1);
  }
  if (cuboids.empty() || !line.empty()) {
    corrupt("its cuboids are cut short");
  }
  return cuboids;
}

template <class T>
std::string write(const T& value, bool keeps_places) {
  json stored = Writer{keeps_places}.write(value);
  stored["version"] = kVersion;
  std::string text;
  try {
    text = stored.dump();
  } catch (const json::type_error&) {
    throw UserError(ErrorCode::kInvalidDefinition, "A name or a path is not UTF-8 text. Rename it.");
  }
  if constexpr (std::is_same_v<T, BoundCube>) {
    text += '\n' + write_cuboids(value.cuboids);
  }
  return text;
}

}  // namespace

template <class T>
std::string to_stored(const T& value) {
  return write(value, true);
}

template <class T>
T from_stored(std::string_view text) {
  T value;
  try {
    const json stored = json::parse(take_line(text));
    if (stored.at("version").get<int>() > kVersion) {
      throw UserError(ErrorCode::kNewerFormat, "A later version of cubit wrote this home. Upgrade cubit.");
    }
    Reader::read(stored, value);
  } catch (const json::exception& error) {
    corrupt(error.what());
  }
  if constexpr (std::is_same_v<T, BoundCube>) {
    value.cuboids = read_cuboids(take_line(text), value.dimensions.size());
  }
  return value;
}

template <class T>
bool same_definition(const T& left, const T& right) {
  return write(left, false) == write(right, false);
}

#define CUBIT_STORED(T)                        \
  template std::string to_stored(const T&);    \
  template T from_stored<T>(std::string_view); \
  template bool same_definition(const T&, const T&)

CUBIT_STORED(SourceDefinition);
CUBIT_STORED(TableDefinition);
CUBIT_STORED(TableSchema);
CUBIT_STORED(ModelDefinition);
CUBIT_STORED(CubeDefinition);
CUBIT_STORED(ViewDefinition);
CUBIT_STORED(BoundModel);
CUBIT_STORED(BoundCube);

}  // namespace cubit
