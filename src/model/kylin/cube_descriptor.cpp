#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "model/kylin/cubes.hpp"
#include "model/kylin/descriptors.hpp"
#include "model/lattice.hpp"
#include "model/stored_form.hpp"
#include "model/text/value.hpp"

namespace cubit::kylin {
namespace {

constexpr Time kNoEnd = 3'153'600'000'000;
constexpr const char* kCountAll = "COUNT(*)";

struct Parameter {
  std::string type;
  std::string value;
};

struct Function {
  std::string expression;
  std::vector<Parameter> parameters;
  std::string return_type;
};

/// The arguments of a call as Kylin's parameters; none unless each is a column or 1.
std::vector<Parameter> plain_parameters(const BoundModel& model, const Measure& measure,
                                        std::string_view list) {
  std::vector<Parameter> parameters;
  for (const BoundExpr& argument : measure.arguments) {
    const std::string_view sql = list.substr(0, list.find(','));
    list.remove_prefix(std::min(sql.size() + 1, list.size()));
    if (const BoundColumn* column = plain_column(model, argument, sql)) {
      parameters.push_back({"column", reference_to(model, *column)});
    } else if (trimmed(sql) == "1" && measure.function == "top_n") {
      parameters.push_back({"constant", "1"});
    } else {
      return {};
    }
  }
  return parameters;
}

/// Empty if Kylin has no such measure.
std::string return_type_of(const std::string& function, const Measure& measure) {
  const Type type = measure.arguments.front().type;
  const auto size = [&](std::size_t position, int usual) {
    return position < measure.parameters.size() ? static_cast<int>(measure.parameters[position]) : usual;
  };
  if (function == "COUNT") {
    return measure.distinct ? "bitmap" : "bigint";
  }
  if (!measure.distinct && (function == "SUM" || function == "MIN" || function == "MAX")) {
    return function == "SUM" && type.is_integer() ? "bigint" : datatype_of(type.name());
  }
  return function == "COUNT_DISTINCT_HLL"  ? fmt::format("hllc({})", size(0, 14))
         : function == "TOP_N"             ? fmt::format("topn({})", size(0, 100))
         : function == "PERCENTILE_APPROX" ? fmt::format("percentile({})", size(1, 100))
                                           : "";
}

Function count_all() { return {"COUNT", {{"constant", "1"}}, "bigint"}; }

Function function_of(const BoundModel& model, const Measure& measure) {
  constexpr std::string_view kDistinct = "DISTINCT ";
  if (measure.arguments.empty()) {
    return count_all();
  }
  const std::string_view sql = measure.name;
  const std::size_t open = sql.find('(');
  const std::string name = upper_case(trimmed(sql.substr(0, open)));
  const std::string_view list = trimmed(sql.substr(open + 1, sql.rfind(')') - open - 1));
  const bool is_distinct = same_name(list.substr(0, kDistinct.size()), kDistinct);
  Function function{name.starts_with("COUNT") && (is_distinct || name != "COUNT") ? "COUNT_DISTINCT" : name,
                    plain_parameters(model, measure, list.substr(is_distinct ? kDistinct.size() : 0)),
                    return_type_of(name, measure)};
  if (function.parameters.empty() || function.return_type.empty()) {
    return {name,
            {{"expression", std::string(list)}},
            function.return_type.empty() ? "double" : function.return_type};
  }
  return function;
}

class CubeDescriber {
 public:
  explicit CubeDescriber(const CubeParts& cube)
      : cube_(cube.definition),
        bound_(cube.bound),
        labels_(cube.labels),
        key_(std::span(bound_.dimensions).first(bound_.dimensions.size() - cube_.extended.size())) {}

  Descriptor describe() && {
    add_measures();
    Descriptor properties = Descriptor::object();
    if (cube_.lattice.mandatory_only) {
      properties[kMandatoryOnly] = "true";
    }
    return {{"name", cube_.name.text},
            {"is_draft", false},
            {"model_name", bound_.model.name},
            {"description", labels_.description},
            {"dimensions", dimensions()},
            {"measures", measures_},
            {"dictionaries", Descriptor::array()},
            {"rowkey", {{"rowkey_columns", row_key()}}},
            {"hbase_mapping", column_families()},
            {"aggregation_groups", groups()},
            {"mandatory_dimension_set_list", lists(cube_.cuboids)},
            {"cuboid_black_list", black_list()},
            {"parent_forward", cube_.lattice.parent_forward.value_or(kUsualParentForward)},
            {"notify_list", labels_.notify_list},
            {"status_need_notify", Descriptor::array()},
            {"partition_date_start", cube_.start.value_or(0)},
            {"partition_date_end", kNoEnd},
            {"auto_merge_time_ranges", cube_.auto_merge},
            {"volatile_range", cube_.volatile_range},
            {"retention_range", cube_.retention.value_or(0)},
            {"engine_type", 2},
            {"storage_type", 2},
            {"override_kylin_properties", std::move(properties)}};
  }

 private:
  const BoundColumn* column_of(const Dimension& dimension) const {
    return plain_column(bound_.model, dimension.expr, dimension.expr.sql);
  }

  std::string reference(const Dimension& dimension) const {
    const BoundColumn* column = column_of(dimension);
    return column != nullptr ? reference_to(bound_.model, *column) : std::string(kSqlMark) + dimension.name;
  }

  /// The dimension that a group or a cuboid names; the end if it spells an expression in another way.
  auto find(const Text& name) const {
    return std::ranges::find_if(key_, [&](const Dimension& dimension) {
      return dimension.name == name.text ||
             (column_of(dimension) != nullptr &&
              plain_column(bound_.model, dimension.expr, name.text) != nullptr);
    });
  }

  std::string reference(const Text& name) const {
    const auto found = find(name);
    return found == key_.end() ? std::string(kSqlMark) + name.text : reference(*found);
  }

  template <class Names>
  Descriptor list(const Names& names) const {
    Descriptor references = Descriptor::array();
    for (const auto& name : names) {
      references.push_back(reference(name));
    }
    return references;
  }

  Descriptor lists(const std::vector<std::vector<Text>>& all) const {
    Descriptor described = Descriptor::array();
    for (const std::vector<Text>& names : all) {
      described.push_back(list(names));
    }
    return described;
  }

  Descriptor dimensions() const {
    Descriptor described = Descriptor::array();
    for (const Dimension& dimension : key_) {
      const BoundColumn* column = column_of(dimension);
      described.push_back({{"name", column != nullptr ? column->name : dimension.name},
                           {"table", bound_.model.nodes[column != nullptr ? column->node : 0].alias},
                           {"column", column != nullptr ? column->name : reference(dimension)},
                           {"derived", nullptr}});
    }
    for (const DerivedTable& table : bound_.derived) {
      for (const Dimension& derived : table.columns) {
        const std::string& name = derived.expr.columns.front().name;
        described.push_back({{"name", name},
                             {"table", bound_.model.nodes[table.node].alias},
                             {"column", nullptr},
                             {"derived", Descriptor::array({name})}});
      }
    }
    return described;
  }

  Descriptor row_key() const {
    Descriptor columns = Descriptor::array();
    for (const Dimension& dimension : key_) {
      columns.push_back({{"column", reference(dimension)}, {"encoding", "dict"}, {"isShardBy", false}});
    }
    return columns;
  }

  /// Such as SUM_PRICE.
  static std::string usual_name(const Function& function) {
    const auto& [type, value] = function.parameters.back();
    std::string name = function.expression + '_' + value.substr(type == "column" ? value.find('.') + 1 : 0);
    std::ranges::replace_if(
        name, [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) == 0; }, '_');
    return type == "constant" ? "_COUNT_" : upper_case(name);
  }

  void add_measure(const std::string& sql, const Function& function) {
    const auto given = labels_.measure_names.find(sql);
    const std::string wanted = given == labels_.measure_names.end() ? usual_name(function) : given->second;
    std::string name = wanted;
    for (int number = 2; !measure_names_.insert(name).second; ++number) {
      name = fmt::format("{}_{}", wanted, number);
    }
    Descriptor chain;
    for (const auto& [type, value] : std::views::reverse(function.parameters)) {
      chain = {{"type", type}, {"value", value}, {"next_parameter", std::move(chain)}};
    }
    measures_.push_back({{"name", name},
                         {"function",
                          {{"expression", function.expression},
                           {"parameter", std::move(chain)},
                           {"returntype", function.return_type}}}});
  }

  void add_measures() {
    if (std::ranges::none_of(bound_.measures, [](const Measure& one) { return one.arguments.empty(); })) {
      add_measure(kCountAll, count_all());
    }
    for (const Measure& measure : bound_.measures) {
      add_measure(measure.name, function_of(bound_.model, measure));
    }
    for (std::size_t index = 0; index < cube_.extended.size(); ++index) {
      Function function{"EXTENDED_COLUMN", {}, "extendedcolumn(256)"};
      for (const Text& host : cube_.extended[index].hosts) {
        function.parameters.push_back({"column", reference(host)});
      }
      function.parameters.push_back({"column", reference(bound_.dimensions[key_.size() + index])});
      add_measure({}, function);
    }
  }

  Descriptor column_families() const {
    const Descriptor column = {{"qualifier", "M"}, {"measure_refs", measure_names_}};
    const Descriptor family = {{"name", "F1"}, {"columns", Descriptor::array({column})}};
    return {{"column_family", Descriptor::array({family})}};
  }

  Descriptor group(Descriptor includes, const AggregationGroup& rules) const {
    Descriptor rule = {{"hierarchy_dims", lists(rules.hierarchies)},
                       {"mandatory_dims", list(rules.mandatory)},
                       {"joint_dims", lists(rules.joints)}};
    if (rules.dimension_cap > 0) {
      rule["dim_cap"] = rules.dimension_cap;
    }
    return {{"includes", std::move(includes)}, {"select_rule", std::move(rule)}};
  }

  /// Where cubit chooses the cuboids, they are all there are, or else those of two dimensions.
  Descriptor groups() const {
    Descriptor described = Descriptor::array();
    for (const AggregationGroup& written : cube_.aggregation_groups) {
      described.push_back(group(list(written.includes), written));
    }
    if (described.empty() && cube_.cuboids.empty() && !key_.empty()) {
      described.push_back(group(list(key_), {.dimension_cap = key_.size() > kMostDimensionsForAll ? 2 : 0}));
    }
    return described;
  }

  Descriptor black_list() const {
    Descriptor ids = Descriptor::array();
    for (const std::vector<Text>& cuboid : cube_.exclude_cuboids) {
      std::uint64_t id = 0;
      for (const Text& name : cuboid) {
        if (const auto found = find(name); found != key_.end()) {
          id |= std::uint64_t{1} << static_cast<unsigned>(key_.end() - found - 1);
        }
      }
      ids.push_back(static_cast<std::int64_t>(id));
    }
    return ids;
  }

  const CubeDefinition& cube_;
  const BoundCube& bound_;
  const Labels& labels_;
  std::span<const Dimension> key_;  ///< The dimensions, but for extended columns.
  Descriptor measures_ = Descriptor::array();
  std::set<std::string> measure_names_;
};

Described<CubeDefinition> read(const Json& descriptor, const Model& model) {
  std::vector<Note> notes;
  Described<CubeDefinition> cube;
  cube.definition = read_cube({descriptor["name"].text(), descriptor}, model, {notes, {}}, cube.labels);
  return cube;
}

/// Gives `kept` the `members` of `now`, if any of them differs from that of `was`.
template <class... Members>
void take_changed(CubeDefinition& kept, const CubeDefinition& was, const CubeDefinition& now,
                  Members... members) {
  CubeDefinition changed = was;
  ((changed.*members = now.*members), ...);
  if (!same_definition(changed, was)) {
    ((kept.*members = now.*members), ...);
  }
}

}  // namespace

Descriptor describe_cube(const CubeParts& cube) { return CubeDescriber(cube).describe(); }

Described<CubeDefinition> read_cube_descriptor(const Json& descriptor, const Model::FindTable& find_table,
                                               const ModelParts& model, const CubeParts* replaced) {
  std::vector<Note> notes;
  const Model tables(Json::parse(describe_model(model, {}).dump()), find_table, {notes, {}});
  Described<CubeDefinition> cube = read(descriptor, tables);
  if (replaced == nullptr) {
    return cube;
  }
  if (!same_name(replaced->definition.model.text, model.definition.name.text)) {
    throw fault("Cube {} is of model {}, which cannot change. Create a new cube.",
                replaced->definition.name.text, replaced->definition.model.text);
  }
  using Cube = CubeDefinition;
  const auto [was, old_labels] = read(Json::parse(describe_cube(*replaced).dump()), tables);
  const Cube now = std::exchange(cube.definition, replaced->definition);
  Cube& kept = cube.definition;
  take_changed(kept, was, now, &Cube::dimensions, &Cube::derived, &Cube::extended);
  take_changed(kept, was, now, &Cube::aggregation_groups, &Cube::cuboids, &Cube::exclude_cuboids,
               &Cube::lattice);
  take_changed(kept, was, now, &Cube::auto_merge, &Cube::volatile_range, &Cube::retention, &Cube::start);
  if (cube.labels.measure_names == old_labels.measure_names) {
    cube.labels.measure_names = replaced->labels.measure_names;
  } else {
    kept.measures = now.measures;
  }
  cube.labels.cost = replaced->labels.cost;
  return cube;
}

}  // namespace cubit::kylin
