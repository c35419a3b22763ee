#pragma once

#include <memory>
#include <string>
#include <vector>

#include "advisor/estimator.hpp"
#include "sql/definition_binder.hpp"

namespace cubit::test {

/// SQL for a number below `values` that is drawn anew for each `of`. The higher `skew`, the commoner the low
/// ones.
inline std::string drawn(const std::string& of, int salt, int values, int skew = 1) {
  return fmt::format("floor({} * pow(hash(({}) * 101 + {}) / 1.85e19, {}))::INT", values, of, salt, skew);
}

/// A cube of SUM(amount) with a dimension for each of `columns`, which are SQL over the row's number `i`.
class MadeUpRows {
 public:
  MadeUpRows(const std::vector<std::string>& columns, int rows) {
    std::string selected = "(hash(i) % 1000)::INT AS amount";
    for (std::size_t index = 0; index < columns.size(); ++index) {
      selected += fmt::format(", {} AS d{}", columns[index], index);
    }
    select_ = fmt::format("SELECT {} FROM range({}) t(i)", selected, rows);
    database_.define_table("facts", database_.describe(select_));
    cube.model = sql::bind_model(database_, {.name = {"model"}, .fact = {"facts"}});
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const std::string name = fmt::format("d{}", index);
      cube.dimensions.push_back({name, sql::bind_expression(database_, cube.model, {name})});
    }
    cube.measures.push_back(sql::bind_measure(database_, cube.model, {"SUM(amount)"}));
    cube.cuboids = advisor::probe_cuboids(columns.size());
  }

  const Cuboid& base() const { return cube.cuboids.front(); }

  std::shared_ptr<const Segment> build(std::vector<Cuboid> cuboids) {
    BoundCube shaped = cube;
    shaped.cuboids = std::move(cuboids);
    const std::string path = std::to_string(++built_);
    build::build_segment(database_, build::Lookups(database_, shaped, std::vector<std::string>(1), control_),
                         {select_}, *files_->create(path), resources());
    return Segment::open(*files_, path);
  }

  advisor::Estimator from_source() {
    return {advisor::survey_source(database_, cube, {.selects = {select_}}, resources()), control_};
  }

  advisor::Estimator from_segment() {
    const std::shared_ptr<const Segment> segment = build(cube.cuboids);
    return {advisor::survey_segments(cube, 1, [&](std::size_t) { return segment; }, control_), control_};
  }

  BoundCube cube;

 private:
  build::Resources resources() { return {std::uint64_t{1} << 32, *files_, "spill", control_}; }

  sql::Database database_{sql::DatabaseOptions{}};
  std::string select_;
  std::unique_ptr<FileSystem> files_ = make_memory_file_system();
  Control control_;
  int built_ = 0;
};

}  // namespace cubit::test
