#include "engine/definitions/meaning.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace cubit::engine {
namespace {

/// Unambiguous text for a set of texts.
std::string set_of(std::vector<std::string> members) {
  std::ranges::sort(members);
  std::ranges::transform(members, members.begin(), quote_text);
  return '{' + join(members, ",") + '}';
}

std::string reading_of(const Table& table) {
  return source::meaning(table.definition, table.schema, table.origin);
}

std::string columns_meaning(const BoundCube& cube) {
  std::string text;
  for (const ModelNode& node : cube.model.nodes) {
    text += quote_text(node.meaning) + ',';
  }
  for (const Dimension& dimension : cube.dimensions) {
    text += quote_text(dimension.expr.meaning) + ';';
  }
  std::vector<std::string> measures;
  std::ranges::transform(cube.measures, std::back_inserter(measures), measure_meaning);
  return text + set_of(std::move(measures));
}

}  // namespace

std::string rows_meaning(const Cube& cube) {
  const Model& model = *cube.model;
  std::vector<std::string> filter;
  std::ranges::transform(model.bound.filter, std::back_inserter(filter), &BoundExpr::meaning);
  return digest(fmt::format("{}\n{}\n{}\n{}", model.bound.nodes.front().meaning, reading_of(cube.fact()),
                            set_of(std::move(filter)),
                            model.partitioning ? model.partitioning->meaning() : ""));
}

std::string contents_meaning(const Cube& cube) {
  return digest(fmt::format("{}{}", columns_meaning(cube.bound()), cube.bound().cuboids));
}

std::string lookups_meaning(const Cube& cube) {
  std::string text = columns_meaning(cube.bound());
  for (std::size_t node = 1; node < cube.model->tables.size(); ++node) {
    text += fmt::format("\n{} {} {}", cube.model->bound.nodes[node].as_built,
                        cube.model->bound.nodes[node].one_to_many, reading_of(*cube.model->tables[node]));
  }
  return digest(text);
}

std::string version_of(const Cube& cube) {
  return digest(rows_meaning(cube) + contents_meaning(cube) + lookups_meaning(cube));
}

std::string measure_meaning(const Measure& measure) {
  std::string text = measure.function + (measure.distinct ? " distinct" : "");
  for (const BoundExpr& argument : measure.arguments) {
    text += ' ' + quote_text(argument.meaning);
  }
  for (const double parameter : measure.parameters) {
    text += fmt::format(" {}", parameter);
  }
  return text;
}

}  // namespace cubit::engine
