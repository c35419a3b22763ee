#include "advisor/design/cuboids.hpp"

#include "sql/cube_binder.hpp"
#include "sql/definition_binder.hpp"

namespace cubit::advisor {

BoundCube bind_design(sql::Database& database, const ModelDesign& model, const CubeDesign& cube) {
  return sql::bind_cube(database, sql::bind_model(database, model.definition()), cube.outline());
}

std::unique_ptr<Estimator> make_estimator(Profiler& profiler, const BoundCube& cube) {
  const Setting& setting = profiler.setting;
  SourceTables tables;
  for (const ModelNode& node : cube.model.nodes) {
    tables.selects.push_back(profiler.source(node.table).select);
  }
  Survey survey = survey_source(setting.database, cube, tables, setting.resources);
  survey.may_scan = setting.budget > 0;
  return std::make_unique<Estimator>(std::move(survey), setting.resources.control);
}

ReasonedList describe_cuboid(const BoundCube& cube, const Cuboid& key, Estimator& estimator) {
  const CuboidSize size = estimator.size(key);
  ReasonedList cuboid{.reason = fmt::format("About {} rows, {}.", roughly(size.cells),
                                            format_size(static_cast<std::uint64_t>(size.bytes)))};
  for (const std::uint16_t dimension : key) {
    cuboid.names.push_back(cube.dimensions[dimension].name);
  }
  return cuboid;
}

}  // namespace cubit::advisor
