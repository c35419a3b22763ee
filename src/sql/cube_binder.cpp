#include "sql/cube_binder.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "model/lattice.hpp"
#include "model/mistake.hpp"
#include "sql/definition_binder.hpp"

namespace cubit::sql {
namespace {

bool same_aggregate(const Measure& left, const Measure& right) {
  return left.function == right.function && left.distinct == right.distinct &&
         left.parameters == right.parameters &&
         std::ranges::equal(left.arguments, right.arguments, {}, &BoundExpr::meaning, &BoundExpr::meaning);
}

constexpr std::size_t kMaxMeasures = 10'000;

void check_count(const CubeDefinition& cube, std::size_t count, std::size_t limit = kMaxDimensions,
                 std::string_view what = "dimensions") {
  if (count > limit) {
    throw UserError(ErrorCode::kLimitExceeded,
                    "{}Cube '{}' has {} {}; the limit is {}. Split it into several cubes of one model.",
                    cube.name.where(), cube.name.text, with_commas(count), what, with_commas(limit));
  }
}

class CubeBinder {
 public:
  CubeBinder(Database& database, const BoundModel& model) : database_(database), bound_{.model = model} {
    for (const ModelNode& node : model.nodes) {
      for (const ColumnDefinition& column : database.describe("SELECT * FROM " + quote_name(node.table))) {
        const std::string quoted = quote_name(column.name);
        column_sql_[lower_case(column.name)] = quoted;
        column_sql_[lower_case(node.alias + '.' + column.name)] = quote_name(node.alias) + '.' + quoted;
      }
    }
  }

  BoundCube bind(const CubeDefinition& cube) && {
    bound_.name = cube.name.text;
    for (const Text& dimension : cube.dimensions) {
      add_dimension(dimension);
    }
    for (const Text& aggregate : cube.measures) {
      Measure measure = bind_measure(database_, bound_.model, aggregate);
      if (std::ranges::none_of(bound_.measures,
                               [&](const Measure& kept) { return same_aggregate(kept, measure); })) {
        bound_.measures.push_back(std::move(measure));
      }
    }
    CubeDefinition with_hosts = cube;
    for (const Text& column : cube.derived) {
      add_derived(column);
    }
    for (const Dimension& host : std::span(bound_.dimensions).subspan(cube.dimensions.size())) {
      with_hosts.dimensions.push_back({host.name, cube.name.file, cube.name.line});
    }
    check_count(cube, bound_.dimensions.size());
    bound_.cuboids = choose_cuboids(with_hosts, [this](const Text& name) { return find_dimension(name); });
    for (const ExtendedColumn& extended : cube.extended) {
      add_extended(extended);
    }
    check_count(cube, bound_.dimensions.size());
    return std::move(bound_);
  }

 private:
  /// YAML takes the quotes off "Order Date", so the whole name of a column needs none.
  BoundExpr bind_dimension(Text text) const {
    if (const auto column = column_sql_.find(lower_case(text.text)); column != column_sql_.end()) {
      text.text = column->second;
    }
    return bind_expression(database_, bound_.model, text);
  }

  std::optional<std::uint16_t> dimension_meaning(const std::string& meaning) const {
    for (std::size_t index = 0; index < bound_.dimensions.size(); ++index) {
      if (bound_.dimensions[index].expr.meaning == meaning) {
        return static_cast<std::uint16_t>(index);
      }
    }
    return std::nullopt;
  }

  void add_dimension(const Text& text) {
    BoundExpr expr = bind_dimension(text);
    if (const auto twin = dimension_meaning(expr.meaning)) {
      throw mistake(text, "The dimension '{}' repeats '{}'. Remove one.", text.text,
                    bound_.dimensions[*twin].name);
    }
    found_[text.text] = static_cast<std::uint16_t>(bound_.dimensions.size());
    bound_.dimensions.push_back({text.text, std::move(expr)});
  }

  /// The dimension that holds one part of a join's key, added if the cube lacks it.
  std::uint16_t host_of(const JoinKey& key) {
    Dimension host{key.foreign.sql, key.foreign};
    if (key.foreign.columns.size() == 1) {
      // Under a cast that only widens an integer, the column itself serves, and serves other queries too.
      const BoundColumn& read = key.foreign.columns.front();
      const std::string name = bound_.model.nodes[read.node].alias + '.' + read.name;
      const BoundExpr column = bind_dimension({name});
      const std::string cast = fmt::format("CAST({} AS {})", column.sql, key.foreign.type.name());
      if (column.meaning == key.foreign.meaning ||
          (column.type.is_integer() && key.foreign.type.is_integer() &&
           column.type.layout() == key.foreign.type.layout() &&
           bind_dimension({cast}).meaning == key.foreign.meaning)) {
        host = {name, column};
      }
    }
    if (const auto known = dimension_meaning(host.expr.meaning)) {
      return *known;
    }
    bound_.dimensions.push_back(host);
    return found_[host.name] = static_cast<std::uint16_t>(bound_.dimensions.size() - 1);
  }

  void add_derived(const Text& text) {
    BoundExpr expr = bind_dimension(text);
    const int node = expr.columns.empty() ? 0 : expr.columns.front().node;
    const ModelNode& lookup = bound_.model.nodes[node];
    if (node == 0 ||
        bind_dimension({lookup.alias + '.' + expr.columns.front().name}).meaning != expr.meaning) {
      throw mistake(text, "'{}' cannot be derived, as it is not a column of a lookup. Make it a dimension.",
                    text.text);
    }
    const auto is_float = [](const JoinKey& key) { return key.primary.type.layout() == Layout::kDouble; };
    if (lookup.as_built || lookup.one_to_many || std::ranges::any_of(lookup.keys, is_float)) {
      throw mistake(text,
                    "'{}' cannot be derived through a join that keeps history, is one-to-many or has a "
                    "floating-point key. Make it a dimension.",
                    text.text);
    }
    if (std::ranges::find(bound_.derived, node, &DerivedTable::node) == bound_.derived.end()) {
      DerivedTable table{node};
      for (const JoinKey& key : lookup.keys) {
        table.hosts.push_back(host_of(key));
      }
      bound_.derived.push_back(std::move(table));
    }
    std::ranges::find(bound_.derived, node, &DerivedTable::node)
        ->columns.push_back({text.text, std::move(expr)});
  }

  /// It is stored as a dimension, so answers stay right even where the hosts turn out not to decide it.
  void add_extended(const ExtendedColumn& extended) {
    Cuboid hosts;
    for (const Text& host : extended.hosts) {
      hosts.push_back(find_dimension(host));
    }
    add_dimension(extended.column);
    for (Cuboid& cuboid : bound_.cuboids) {
      if (std::ranges::all_of(hosts,
                              [&](std::uint16_t host) { return std::ranges::count(cuboid, host) > 0; })) {
        cuboid.push_back(static_cast<std::uint16_t>(bound_.dimensions.size() - 1));
      }
    }
  }

  std::uint16_t find_dimension(const Text& name) {
    const auto known = found_.find(name.text);
    return known != found_.end() ? known->second : found_[name.text] = search(name);
  }

  /// The dimensions that are a column called `name`, of whichever table.
  std::vector<std::string> columns_called(const std::string& name) const {
    std::vector<std::string> names;
    for (const auto& [dimension, expr] : bound_.dimensions) {
      if (expr.columns.size() == 1 && same_name(expr.columns.front().name, name)) {
        const std::string column = bound_.model.nodes[expr.columns.front().node].alias + '.' + name;
        if (bind_dimension({column}).meaning == expr.meaning) {
          names.push_back(dimension);
        }
      }
    }
    return names;
  }

  std::uint16_t search(const Text& name) const {
    const std::vector<std::string> columns = columns_called(name.text);
    if (columns.size() > 1) {
      throw mistake(name, "'{}' could be {}. Name its table.", name.text, join(columns, " or "));
    }
    if (columns.size() == 1) {
      return found_.at(columns.front());
    }
    try {
      if (const auto index = dimension_meaning(bind_dimension(name).meaning)) {
        return *index;
      }
    } catch (const UserError&) {
      throw no_such_dimension(name);
    }
    throw no_such_dimension(name);
  }

  UserError no_such_dimension(const Text& name) const {
    std::vector<std::string> names;
    for (const auto& [dimension, expr] : bound_.dimensions) {
      const bool bare = name.text.find('.') == std::string::npos && expr.columns.size() == 1 &&
                        dimension.ends_with('.' + expr.columns.front().name);
      names.push_back(bare ? expr.columns.front().name : dimension);
    }
    return mistake(name, "'{}' is not among the dimensions of cube '{}'.{}", name.text, bound_.name,
                   suggestion(name.text, names));
  }

  Database& database_;
  BoundCube bound_;
  std::map<std::string, std::string> column_sql_;  ///< By "column" and "alias.column", in lower case.
  std::map<std::string, std::uint16_t> found_;     ///< Dimensions, by the texts known to name them.
};

}  // namespace

BoundCube bind_cube(Database& database, const BoundModel& model, const CubeDefinition& cube) {
  check_count(cube, cube.dimensions.size());
  check_count(cube, cube.measures.size(), kMaxMeasures, "measures");
  return CubeBinder(database, model).bind(cube);
}

}  // namespace cubit::sql
