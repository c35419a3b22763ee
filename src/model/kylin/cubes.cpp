#include "model/kylin/cubes.hpp"

#include <algorithm>
#include <charconv>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "base/time_pattern.hpp"
#include "model/kylin/settings.hpp"

namespace cubit::kylin {
namespace {

using enum Note::Kind;

constexpr const char* kOldMandatoryOnly = "kylin.cube.aggrgroup.isMandatoryOnlyValid";

/// The first number in a type such as "hllc(10)", "hllc10" or "topn(100, 4)".
int size_of_type(const std::string& type, int otherwise) {
  const std::size_t digit = std::min(type.find_first_of("0123456789"), type.size());
  std::from_chars(type.data() + digit, type.data() + type.size(), otherwise);
  return otherwise;
}

int small_number(const Json& value, int otherwise) {
  constexpr std::int64_t kMostDimensions = 64;
  return static_cast<int>(std::clamp<std::int64_t>(value.number(otherwise), 0, kMostDimensions));
}

bool has_text(const std::vector<Text>& texts, const std::string& text) {
  return std::ranges::count(texts, text, &Text::text) != 0;
}

class CubeReader {
 public:
  CubeReader(const CubeFiles& files, const Model& model, const Notes& notes, Labels& labels)
      : files_(files), design_(files.design), model_(model), notes_(notes), labels_(labels) {}

  CubeDefinition read() && {
    cube_.name = {files_.name};
    cube_.model = model_.definition().name;
    read_row_key();
    for (const Json& dimension : design_["dimensions"].items()) {
      read_dimension(dimension);
    }
    read_measures();
    read_cuboids();
    if (model_.definition().partition) {
      read_upkeep();
    }
    read_labels();
    note_ignored();
    note_differences();
    return std::move(cube_);
  }

 private:
  ModelColumn column_or_sql(const Json& reference, std::size_t first = 0) const {
    const std::string text = reference.text();
    return text.starts_with(kSqlMark) ? ModelColumn{0, text.substr(kSqlMark.size()), true}
                                      : model_.find_column(reference.name(), first);
  }

  /// Before Kylin 2, a lookup's primary key stood for the foreign key.
  ModelColumn dimension_column(const Json& reference, std::size_t first = 0) const {
    ModelColumn column = column_or_sql(reference, first);
    const Model::Node& node = model_.nodes()[column.node];
    const auto key = std::ranges::find(node.primary_key, column);
    const std::string version = design_["version"].text();
    const bool is_old = version.starts_with("0.") || version.starts_with("1.");
    return is_old && key != node.primary_key.end() ? node.foreign_key[key - node.primary_key.begin()]
                                                   : column;
  }

  std::vector<Text> dimensions(const Json& references) const {
    std::vector<Text> texts;
    for (const Json& reference : references.items()) {
      texts.push_back({model_.sql(dimension_column(reference))});
    }
    return texts;
  }

  std::vector<std::vector<Text>> dimension_lists(const Json& lists) const {
    std::vector<std::vector<Text>> read;
    for (const Json& list : lists.items()) {
      if (!list.empty()) {
        read.push_back(dimensions(list));
      }
    }
    return read;
  }

  bool is_dimension(const ModelColumn& column) const {
    return has_text(cube_.dimensions, model_.sql(column));
  }

  bool is_kept(const std::string& column) const {
    return has_text(cube_.dimensions, column) || has_text(cube_.derived, column) ||
           std::ranges::any_of(cube_.extended,
                               [&](const ExtendedColumn& one) { return one.column.text == column; });
  }

  void read_row_key() {
    for (const Json& column : design_["rowkey"]["rowkey_columns"].items()) {
      cube_.dimensions.push_back({model_.sql(dimension_column(column["column"]))});
    }
    if (cube_.dimensions.empty()) {
      throw fault("It has no rowkey columns.");
    }
  }

  void read_dimension(const Json& dimension) {
    const std::size_t node = dimension["table"].empty() ? 0 : model_.find_node(dimension["table"].name());
    const bool has_column = !dimension["column"].empty() && dimension["column"].name() != "{FK}";
    const std::vector<ModelColumn>& key = model_.nodes()[node].foreign_key;
    const std::vector<ModelColumn> hosts =
        has_column ? std::vector{dimension_column(dimension["column"], node)} : key;
    for (const ModelColumn& host : hosts) {
      if (!is_dimension(host)) {
        throw fault("Its dimension '{}' needs {}, which is not among the rowkey columns.",
                    dimension["name"].text(), model_.sql(host));
      }
    }
    for (const Json& derived : dimension["derived"].items()) {
      const std::string column = model_.sql(model_.find_column(derived.name(), node));
      if (is_kept(column)) {
        continue;
      }
      if (has_column && hosts != key) {
        cube_.extended.push_back({{column}, {{model_.sql(hosts.front())}}});
      } else {
        cube_.derived.push_back({column});
      }
    }
  }

  /// A constant is given as 1: the count of rows serves every aggregate of one.
  std::vector<std::string> arguments_of(const Json& measure) const {
    std::vector<std::string> arguments;
    for (Json parameter = measure["function"]["parameter"]; !parameter.empty();
         parameter = parameter["next_parameter"]) {
      const std::string type = parameter["type"].name();
      arguments.push_back(type == "CONSTANT"     ? "1"
                          : type == "EXPRESSION" ? parameter["value"].text()
                                                 : model_.sql(column_or_sql(parameter["value"])));
    }
    if (arguments.empty()) {
      throw fault("Its measure '{}' has no parameter.", measure["name"].text());
    }
    return arguments;
  }

  void add_measure(const Json& measure, std::string sql) {
    labels_.measure_names.emplace(sql, measure["name"].text());
    if (!has_text(cube_.measures, sql)) {
      cube_.measures.push_back({std::move(sql)});
    }
  }

  void add_extended(std::vector<std::string> columns) {
    ExtendedColumn extended{{columns.back()}};
    columns.pop_back();
    for (std::string& host : columns) {
      extended.hosts.push_back({std::move(host)});
    }
    if (!is_kept(extended.column.text)) {
      cube_.extended.push_back(std::move(extended));
    }
  }

  void read_measures() {
    std::vector<std::string> raw;
    for (const Json& measure : design_["measures"].items()) {
      const std::string function = measure["function"]["expression"].name();
      const std::string type = measure["function"]["returntype"].name();
      const std::vector<std::string> arguments = arguments_of(measure);
      const std::string list = join(arguments, ", ");
      if (measure["function"]["parameter"]["type"].name() == "EXPRESSION") {
        add_measure(measure, fmt::format("{}({})", function, list));
      } else if (function == "COUNT" || function == "SUM" || function == "MIN" || function == "MAX") {
        add_measure(measure, list == "1" ? "COUNT(*)" : fmt::format("{}({})", function, list));
      } else if (function == "COUNT_DISTINCT" && type.starts_with("HLLC")) {
        add_measure(measure, fmt::format("COUNT_DISTINCT_HLL({}, {})", list,
                                         std::clamp(size_of_type(type, 14), 10, 16)));
      } else if (function == "COUNT_DISTINCT") {
        add_measure(measure, fmt::format("COUNT(DISTINCT {})", list));
      } else if (function == "TOP_N") {
        add_measure(measure, fmt::format("TOP_N({}, {})", list, size_of_type(type, 100)));
      } else if (function == "PERCENTILE" || function == "PERCENTILE_APPROX") {
        add_measure(measure, fmt::format("PERCENTILE_APPROX({}, 0.5, {})", arguments.front(),
                                         size_of_type(type, 100)));
      } else if (function == "EXTENDED_COLUMN") {
        add_extended(arguments);
      } else if (function == "RAW") {
        raw.push_back(measure["name"].text());
      } else {
        notes_.add(kIgnored, "The measure {}: cubit has no function '{}'.", measure["name"].text(), function);
      }
    }
    if (!raw.empty()) {
      notes_.add(kIgnored, "RAW measures ({}): queries without aggregation read the source.",
                 join(raw, ", "));
    }
  }

  /// The first rowkey column is the highest bit.
  std::vector<Text> cuboid_of(std::uint64_t id) const {
    std::vector<Text> cuboid;
    for (std::size_t bit = std::min<std::size_t>(cube_.dimensions.size(), 64); bit-- > 0;) {
      if ((id >> bit & 1U) != 0) {
        cuboid.push_back(cube_.dimensions[cube_.dimensions.size() - 1 - bit]);
      }
    }
    return cuboid;
  }

  bool is_pinned(const std::vector<Text>& cuboid) const {
    return std::ranges::any_of(cube_.cuboids, [&](const std::vector<Text>& pinned) {
      return std::ranges::equal(pinned, cuboid, {}, &Text::text, &Text::text);
    });
  }

  void read_cuboids() {
    for (const Json& group : design_["aggregation_groups"].items()) {
      const Json rule = group["select_rule"];
      cube_.aggregation_groups.push_back({dimensions(group["includes"]), dimensions(rule["mandatory_dims"]),
                                          dimension_lists(rule["hierarchy_dims"]),
                                          dimension_lists(rule["joint_dims"]),
                                          small_number(rule["dim_cap"], 0)});
      if (cube_.aggregation_groups.back().includes.empty()) {
        throw fault("One of its aggregation groups includes nothing.");
      }
    }
    if (cube_.aggregation_groups.empty()) {
      cube_.cuboids.push_back(cube_.dimensions);
    }
    for (std::vector<Text>& cuboid : dimension_lists(design_["mandatory_dimension_set_list"])) {
      std::ranges::sort(cuboid, {}, [&](const Text& name) {
        return std::ranges::find(cube_.dimensions, name.text, &Text::text);
      });
      if (!is_pinned(cuboid)) {
        cube_.cuboids.push_back(std::move(cuboid));
      }
    }
    for (const Json& id : design_["cuboid_black_list"].items()) {
      if (std::vector<Text> cuboid = cuboid_of(static_cast<std::uint64_t>(id.number()));
          !cuboid.empty() && !is_pinned(cuboid)) {
        cube_.exclude_cuboids.push_back(std::move(cuboid));
      }
    }
    cube_.lattice.parent_forward = small_number(design_["parent_forward"], kUsualParentForward);
    for (const Json& owner : {files_.project, design_}) {
      for (const char* key : {kOldMandatoryOnly, kMandatoryOnly}) {
        if (const Json value = owner["override_kylin_properties"][key]; !value.empty()) {
          cube_.lattice.mandatory_only = value.name() == "TRUE";
        }
      }
    }
  }

  void read_upkeep() {
    for (const Json& range : design_["auto_merge_time_ranges"].items()) {
      if (range.number() > 0 && std::ranges::count(cube_.auto_merge, range.number()) == 0) {
        cube_.auto_merge.push_back(range.number());
      }
    }
    std::ranges::sort(cube_.auto_merge);
    if (const Duration retention = design_["retention_range"].number(); retention > 0) {
      cube_.retention = retention;
    }
    if (model_.nodes().front().is_stream) {
      return;  // Its segments go by offsets, so the rest means nothing to it.
    }
    cube_.volatile_range = std::max<Duration>(design_["volatile_range"].number(), 0);
    if (const Time start = design_["partition_date_start"].number();
        start != 0 && kCalendar.contains(start)) {
      cube_.start = start;
    }
  }

  void read_labels() {
    labels_.description = design_["description"].text();
    labels_.owner = files_.instance["owner"].text();
    labels_.cost = files_.instance["cost"].number(Labels::kUsualCost);
    for (const Json& address : design_["notify_list"].items()) {
      labels_.notify_list.push_back(address.text());
    }
  }

  void note_ignored() const {
    const std::vector<Json> key = design_["rowkey"]["rowkey_columns"].items();
    if (std::ranges::any_of(key, [](const Json& column) {
          return column["encoding"].name() != "DICT" || column["isShardBy"].name() == "TRUE";
        })) {
      notes_.add(kIgnored, "Rowkey encodings and shard-by: every value is kept whole, in a dictionary.");
    }
    std::vector<std::string> unused;
    for (const char* name : {"hbase_mapping", "engine_type", "storage_type", "dictionaries",
                             "snapshot_table_desc_list", "notify_list"}) {
      if (!design_[name].empty()) {
        unused.emplace_back(name);
      }
    }
    std::ranges::copy_if(
        design_["override_kylin_properties"].keys(), std::back_inserter(unused), [](const std::string& name) {
          return name != kMandatoryOnly && name != kOldMandatoryOnly && !is_job_property(name);
        });
    if (!unused.empty()) {
      notes_.add(kIgnored, "Settings that cubit has no use for: {}.", join(unused, ", "));
    }
    if (const std::size_t segments = files_.instance["segments"].items().size(); segments > 0) {
      notes_.add(kIgnored, "Its {}: a backup holds no cube data. Run 'cubit build {}'.",
                 counted(segments, "segment"), files_.name);
    }
    if (!files_.instance["cuboid_bytes"].empty()) {
      notes_.add(kIgnored,
                 "The cuboids that Kylin's planner chose: those of the aggregation groups are built.");
    }
  }

  void note_differences() const {
    const ModelDefinition& model = model_.definition();
    notes_.add(kDiffers,
               "Rows that are not built are read from the source. For Kylin's way, set 'freshness: built'.");
    if (!model.joins.empty()) {
      notes_.add(kDiffers,
                 "Answers follow the lookup tables as they are now. To keep old values, as Kylin does, set "
                 "'history: as_built' on the joins.");
    }
    if (model.filter || std::ranges::any_of(model.joins, &JoinDefinition::inner)) {
      notes_.add(
          kDiffers,
          "A query that leaves out the model's {} also counts the rows that Kylin dropped. To drop them, "
          "select from {}.",
          model.filter ? "filter or inner joins" : "inner joins", model.name.text);
    }
    if (!design_["null_string"].empty()) {
      notes_.add(kDiffers,
                 "Its null_string is not read as NULL. For Kylin's way, set 'null_string' on the tables.");
    }
    if (files_.instance["status"].name() == "DISABLED") {
      notes_.add(kDiffers, "It answers queries once built. To keep it disabled, run 'cubit cube disable {}'.",
                 files_.name);
    }
  }

  const CubeFiles& files_;
  const Json& design_;
  const Model& model_;
  const Notes& notes_;
  Labels& labels_;
  CubeDefinition cube_;
};

}  // namespace

CubeDefinition read_cube(const CubeFiles& files, const Model& model, const Notes& notes, Labels& labels) {
  return CubeReader(files, model, notes, labels).read();
}

}  // namespace cubit::kylin
