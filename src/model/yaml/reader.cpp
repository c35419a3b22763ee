#include <algorithm>
#include <filesystem>

#include "base/remote/s3.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/job_settings.hpp"
#include "model/mistake.hpp"
#include "model/schedule.hpp"
#include "model/sources.hpp"
#include "model/yaml.hpp"
#include "model/yaml/keys.hpp"
#include "model/yaml/sources.hpp"
#include "model/yaml/tree.hpp"

namespace cubit {
namespace {

using yaml::Node;
using Kind = Node::Kind;
using Names = std::vector<std::string>;

const Names kReaderOptions = {"format",
                              "delimiter",
                              "quote",
                              "escape",
                              "header",
                              "skip",
                              "encoding",
                              "null_string",
                              "date_format",
                              "timestamp_format",
                              "keep_empty_rows",
                              "keep_empty_texts",
                              "decimal_separator",
                              "binary_as_string"};

[[noreturn]] void wrong_kind(const Node& node, std::string_view expected) {
  const std::string subject = node.key.text.empty() ? "Expected" : fmt::format("'{}' takes", node.key.text);
  const std::string found = node.kind == Kind::kScalar ? fmt::format("'{}'", node.value.text)
                            : node.kind == Kind::kList ? "a list"
                            : node.kind == Kind::kMap
                                ? "a map (put quotes around text that has ': ' in it)"
                                : "nothing (put quotes around a symbol or the word null)";
  throw mistake(node.value, "{} {}, but here is {}.", subject, expected, found);
}

const Text& scalar(const Node& node) {
  if (node.kind != Kind::kScalar) {
    wrong_kind(node, "one value");
  }
  return node.value;
}

const Text& nonblank(const Node& node) {
  if (scalar(node).text.find_first_not_of(" \t\r\n") == std::string::npos) {
    wrong_kind(node, "a value that is not blank");
  }
  return node.value;
}

const std::vector<Node>& children(const Node& node, Kind kind) {
  if (node.kind != kind && node.kind != Kind::kNothing) {
    wrong_kind(node, kind == Kind::kList ? "a list, like [a, b]" : "a map, like {key: value}");
  }
  return node.children;
}

template <class Read>
auto read_each(const Node& node, Kind kind, Read read) {
  std::vector<std::decay_t<decltype(read(node))>> values;
  for (const Node& child : children(node, kind)) {
    values.push_back(read(child));
  }
  return values;
}

std::vector<Text> texts(const Node& node) { return read_each(node, Kind::kList, nonblank); }

std::vector<std::vector<Text>> text_lists(const Node& node) {
  return read_each(node, Kind::kList, [](const Node& item) {
    if (item.kind != Kind::kList) {
      wrong_kind(item, "a list of lists, like [[a, b], [c]]");
    }
    return texts(item);
  });
}

Duration duration(const Node& node) { return parse_at(scalar(node), parse_duration); }

Duration positive_duration(const Node& node) {
  const Duration length = duration(node);
  if (length == 0) {
    wrong_kind(node, "a duration above zero");
  }
  return length;
}

/// A map whose keys are fixed.
class Settings {
 public:
  /// `what` is "a cube", "a join", ...
  Settings(const Node& node, std::string_view what, const Names& keys) : node_(node), what_(what) {
    for (const Node& entry : children(node, Kind::kMap)) {
      check_key(entry.key.text, entry.key, keys, what);
    }
  }

  const Node* find(std::string_view key) const {
    const auto found =
        std::ranges::find_if(node_.children, [&](const Node& child) { return child.key.text == key; });
    return found == node_.children.end() ? nullptr : &*found;
  }

  const Node& required(std::string_view key) const {
    if (const Node* node = find(key)) {
      return *node;
    }
    throw mistake(node_.key.line != 0 ? node_.key : node_.value, "'{}' is missing: {} needs it.", key, what_);
  }

  /// An empty node if `key` is absent, which reads as an empty list or map.
  const Node& operator[](std::string_view key) const {
    static const Node absent;
    const Node* node = find(key);
    return node != nullptr ? *node : absent;
  }

  template <class Read>
  auto optional(std::string_view key, Read read) const {
    const Node* node = find(key);
    return node != nullptr ? std::optional(read(*node)) : std::nullopt;
  }

  /// Whether `key` is set to `other` rather than to `usual`, its default.
  bool chooses(const std::string& key, const std::string& usual, const std::string& other) const {
    const Node* node = find(key);
    return node != nullptr &&
           parse_choice(scalar(*node), fmt::format("{} of {}", key, what_), {usual, other}) == 1;
  }

 private:
  const Node& node_;
  std::string_view what_;
};

Text absolute_path(Text path) {
  if (s3::is_url(path.text)) {
    parse_at(path, s3::split);
    return path;
  }
  if (path.text.find("://") != std::string::npos) {
    throw UserError(ErrorCode::kUnsupported, "{}A table's path must be on this machine, or start with s3://.",
                    path.where());
  }
  // Not normalized: dropping "folder/.." would go elsewhere if that folder is a link.
  const std::filesystem::path joined =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path.file).parent_path()) / path.text;
  std::filesystem::path tidy;
  for (const std::filesystem::path& step : joined) {
    if (step == "..") {
      tidy = std::filesystem::weakly_canonical(tidy).parent_path();
    } else if (step != ".") {
      tidy /= step;
    }
  }
  path.text = tidy.string();
  return path;
}

/// The files of a dialect, of an SQLite database and of a warehouse are relative to the YAML.
Text with_absolute_path(const std::string& key, Text setting) {
  const std::size_t scheme = setting.text.starts_with("jdbc:") ? setting.text.find(':') + 1 : 0;
  const std::size_t start = key == "url" ? setting.text.find(':', scheme) + 1 : 0;
  const std::string path = setting.text.substr(start);
  const bool is_file = key == "url" ? setting.text.compare(scheme, start - scheme, "sqlite:") == 0
                       : key == "hive"
                           ? path.find("://") == std::string::npos
                           : key == "dialect" && (path.ends_with(".yaml") || path.ends_with(".yml"));
  if (is_file && !path.starts_with('/') && !path.starts_with("${")) {
    setting.text = setting.text.substr(0, start) + absolute_path({path, setting.file, setting.line}).text;
  }
  return setting;
}

/// It shows no value in a mistake, as that may be a secret.
SourceDefinition read_source(const Node& node) {
  SourceDefinition source{checked_name(node.key)};
  for (const Node& setting : node.children) {
    if (node.kind == Kind::kMap && setting.kind != Kind::kScalar) {
      throw mistake(setting.key, "'{}' takes one value. Put quotes around it.", setting.key.text);
    }
    source.options[setting.key.text] =
        with_absolute_references(with_absolute_path(setting.key.text, setting.value));
  }
  check_keys(source);
  return source;
}

std::vector<ColumnDefinition> read_columns(const Node& node) {
  return read_each(node, Kind::kMap, [](const Node& column) {
    return ColumnDefinition{checked_name(column.key).text, nonblank(column).text};
  });
}

/// The entries of a map become options named "key.entry", and a list becomes one with commas.
void add_option(const std::string& key, const Node& node, TableDefinition& table) {
  if (key == "paths" || key == "formats" || key == "schemas" || key == "start_offsets") {
    for (const Node& entry : children(node, Kind::kMap)) {
      add_option(key + '.' + entry.key.text, entry, table);
    }
  } else if (key == "fields" && node.kind == Kind::kList) {
    const auto names = read_each(node, Kind::kList, [](const Node& item) { return nonblank(item).text; });
    table.options[key] = {join(names, ", "), node.value.file, node.value.line};
  } else {
    const bool is_schema = key == "schema" || key.starts_with("schemas.");
    const bool is_path = key == "plugin" || (is_schema && scalar(node).text.find('{') == std::string::npos);
    table.options[key] = is_path ? absolute_path(nonblank(node)) : scalar(node);
  }
}

TableDefinition read_table_of_source(const Node& node) {
  TableDefinition table{checked_name(node.key)};
  for (const Node& setting : node.children) {
    if (setting.key.text == "source") {
      table.source = nonblank(setting);
    } else if (setting.key.text == "columns") {
      table.declared = read_columns(setting);
    } else {
      add_option(setting.key.text, setting, table);
    }
  }
  return table;
}

TableDefinition read_table(const Node& node) {
  if (std::ranges::any_of(node.children, [](const Node& setting) { return setting.key.text == "source"; })) {
    return read_table_of_source(node);
  }
  Names keys = {"path", "source", "columns"};
  keys.insert(keys.end(), kReaderOptions.begin(), kReaderOptions.end());
  const Settings settings(node, "a table", keys);
  TableDefinition table{checked_name(node.key), absolute_path(nonblank(settings.required("path")))};
  for (const std::string& option : kReaderOptions) {
    if (const Node* value = settings.find(option)) {
      table.options[option] = scalar(*value);
    }
  }
  table.declared = read_columns(settings["columns"]);
  return table;
}

JoinDefinition read_join(const Node& node) {
  const Settings settings(node, "a join", {"table", "alias", "type", "condition", "history", "kind"});
  const Text& table = nonblank(settings.required("table"));
  return {.table = table,
          .alias = checked_name(settings.optional("alias", nonblank).value_or(table)).text,
          .inner = !settings.chooses("type", "inner", "left"),
          .condition = nonblank(settings.required("condition")),
          .as_built = settings.chooses("history", "current", "as_built"),
          .one_to_many = settings.chooses("kind", "lookup", "fact")};
}

PartitionDefinition read_partition(const Node& node) {
  const Settings settings(node, "a partition", {"column", "format", "time_column", "time_format"});
  return {nonblank(settings.required("column")), settings.optional("format", nonblank),
          settings.optional("time_column", nonblank), settings.optional("time_format", nonblank)};
}

ModelDefinition read_model(const Node& node) {
  const Settings settings(node, "a model", {"fact", "joins", "partition", "filter"});
  return {checked_name(node.key), nonblank(settings.required("fact")),
          read_each(settings["joins"], Kind::kList, read_join), settings.optional("filter", nonblank),
          settings.optional("partition", read_partition)};
}

int count(const Node& node) { return parse_count(scalar(node)); }

AggregationGroup read_group(const Node& node) {
  const Settings settings(node, "an aggregation group",
                          {"includes", "mandatory", "hierarchies", "joints", "dim_cap"});
  AggregationGroup group{texts(settings.required("includes")), texts(settings["mandatory"]),
                         text_lists(settings["hierarchies"]), text_lists(settings["joints"]),
                         settings.optional("dim_cap", count).value_or(0)};
  if (group.includes.empty()) {
    throw mistake(settings["includes"].key, "An aggregation group must include at least one dimension.");
  }
  return group;
}

ExtendedColumn read_extended(const Node& node) {
  return {node.key, node.kind == Kind::kList ? texts(node) : std::vector{nonblank(node)}};
}

/// `{budget: 2GB}`, or just the size.
std::uint64_t read_autopilot(const Node& node) {
  const Node& budget =
      node.kind == Kind::kMap ? Settings(node, "autopilot", {"budget"}).required("budget") : node;
  const std::uint64_t bytes = parse_at(scalar(budget), parse_size);
  if (bytes == 0) {
    wrong_kind(budget, "a size above zero");
  }
  return bytes;
}

void read_upkeep(const Settings& settings, CubeDefinition& cube) {
  cube.auto_merge = read_each(settings["auto_merge"], Kind::kList, positive_duration);
  std::ranges::sort(cube.auto_merge);
  cube.auto_merge.erase(std::ranges::unique(cube.auto_merge).begin(), cube.auto_merge.end());
  cube.volatile_range = settings.optional("volatile", duration).value_or(0);
  cube.retention = settings.optional("retention", positive_duration);
  cube.start =
      settings.optional("start", [](const Node& node) { return parse_at(scalar(node), parse_time); });
  cube.interval = settings.optional("interval", positive_duration);
  cube.autopilot = settings.optional("autopilot", read_autopilot);
  cube.freeze_after = settings.optional("freeze_after", duration);
  cube.freshness = settings.chooses("freshness", "source", "built") ? Freshness::kBuilt : Freshness::kSource;
}

void read_jobs(const Settings& settings, CubeDefinition& cube) {
  cube.schedule = settings.optional("schedule", [](const Node& node) {
    parse_at(nonblank(node), parse_schedule);
    return node.value;
  });
  for (const Node& entry : children(settings["settings"], Kind::kMap)) {
    cube.settings[entry.key.text] = nonblank(entry);
  }
  job_settings_of(cube);
}

CubeDefinition read_cube(const Node& node) {
  const Settings settings(
      node, "a cube",
      {"model",     "dimensions",      "derived",        "extended",       "measures",   "aggregation_groups",
       "cuboids",   "exclude_cuboids", "mandatory_only", "parent_forward", "auto_merge", "volatile",
       "retention", "start",           "freeze_after",   "freshness",      "interval",   "schedule",
       "settings",  "autopilot"});
  CubeDefinition cube{
      .name = checked_name(node.key),
      .model = nonblank(settings.required("model")),
      .dimensions = texts(settings.required("dimensions")),
      .derived = texts(settings["derived"]),
      .extended = read_each(settings["extended"], Kind::kMap, read_extended),
      .measures = texts(settings["measures"]),
      .aggregation_groups = read_each(settings["aggregation_groups"], Kind::kList, read_group),
      .cuboids = text_lists(settings["cuboids"]),
      .exclude_cuboids = text_lists(settings["exclude_cuboids"])};
  const auto flag = [](const Node& value) { return parse_flag(scalar(value)); };
  cube.lattice = {settings.optional("mandatory_only", flag).value_or(false),
                  settings.optional("parent_forward", count)};
  read_upkeep(settings, cube);
  read_jobs(settings, cube);
  return cube;
}

ViewDefinition read_view(const Node& node) { return {checked_name(node.key), nonblank(node)}; }

Dialect read_dialect(const Node& node) {
  return parse_choice(scalar(node), "dialect", {"duckdb", "kylin"}) == 0 ? Dialect::kDuckDb : Dialect::kKylin;
}

}  // namespace

ProjectDefinition parse_yaml(std::string_view yaml, const std::string& path) {
  const Node root = yaml::parse(yaml, path);
  if (root.kind == Kind::kNothing) {
    throw mistake({"", path, 1}, "The file defines nothing. Give it 'tables', 'models' and 'cubes'.");
  }
  const Settings settings(root, "a project",
                          {"project", "dialect", "tables", "models", "cubes", "views", "sources"});
  return {settings.optional("project", [](const Node& node) { return checked_name(nonblank(node)); }),
          read_each(settings["tables"], Kind::kMap, read_table),
          read_each(settings["models"], Kind::kMap, read_model),
          read_each(settings["cubes"], Kind::kMap, read_cube),
          settings.optional("dialect", read_dialect),
          read_each(settings["views"], Kind::kMap, read_view),
          read_each(settings["sources"], Kind::kMap, read_source)};
}

ProjectDefinition read_yaml_file(const std::string& path) { return parse_yaml(yaml::read_file(path), path); }

}  // namespace cubit
