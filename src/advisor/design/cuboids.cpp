#include "advisor/design/cuboids.hpp"

#include "base/units.hpp"
#include "sql/cube_binder.hpp"
#include "sql/definition_binder.hpp"

namespace cubit::advisor {

BoundCube bind_design(sql::Database& database, const ModelDesign& model, const CubeDesign& cube) {
  return sql::bind_cube(database, sql::bind_model(database, model.definition()), cube.outline());
}

std::unique_ptr<Estimator> make_estimator(const Setting& setting, const ModelDesign& model,
                                          const CubeDesign& cube) {
  ModelDefinition joined = model.definition();
  CubeDefinition outline = cube.outline();
  joined.name = outline.model = outline.name = {"cubit's proposal"};
  if (model.partition && model.uses_partition) {
    joined.partition = PartitionDefinition{Text{model.partition->text}};
    std::ranges::transform(kMergedDays, std::back_inserter(outline.auto_merge),
                           [](int days) { return days * kDay; });
  }
  Survey survey = setting.survey(joined, outline);
  survey.may_scan = setting.budget > 0;
  return std::make_unique<Estimator>(std::move(survey), setting.control);
}

void keep_within(double budget, const std::function<double(double room)>& plan) {
  constexpr double kMargin = 0.95;
  // The first miss needs no less room, as it corrects the estimates.
  if (plan(budget) <= budget) {
    return;
  }
  double room = budget;
  for (double bytes = plan(room); bytes > budget; bytes = plan(room)) {
    room *= kMargin * budget / bytes;
  }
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
