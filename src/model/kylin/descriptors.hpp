#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "model/bound.hpp"
#include "model/definition.hpp"
#include "model/kylin/models.hpp"
#include "model/labels.hpp"

/// Any model or cube as one of Kylin's descriptors, and back; docs/rest-api.md has the forms that stand for
/// what Kylin lacks.
namespace cubit::kylin {

using Descriptor = nlohmann::ordered_json;

struct ModelParts {
  const ModelDefinition& definition;
  const BoundModel& bound;
  std::vector<std::vector<ColumnDefinition>> columns;  ///< Of each of the bound nodes.
};

struct CubeParts {
  const CubeDefinition& definition;
  const BoundCube& bound;
  Labels labels;
};

// These leave out what every entity has: `uuid`, `last_modified` and `version`.
Descriptor describe_model(const ModelParts& model, const Labels& labels);
Descriptor describe_cube(const CubeParts& cube);

/// The `datatype` for a SQL type: "decimal(19,4)". What Kylin's clients cannot read is called text.
std::string datatype_of(std::string_view sql_type);

/// "ALIAS.COLUMN".
std::string reference_to(const BoundModel& model, const BoundColumn& column);

/// The column that `sql` names, if that is all of `expr`, but for casts that the binder added.
const BoundColumn* plain_column(const BoundModel& model, const BoundExpr& expr, std::string_view sql);

template <class Definition>
struct Described {
  Definition definition;
  Labels labels;
};

// These throw a `fault`. Given what the descriptor is to replace, they change only the parts in which it
// differs from that object's own descriptor, so that nothing is lost for which descriptors have no words.
Described<ModelDefinition> read_model_descriptor(const Json& descriptor, const Model::FindTable& find_table,
                                                 const ModelParts* replaced);
Described<CubeDefinition> read_cube_descriptor(const Json& descriptor, const Model::FindTable& find_table,
                                               const ModelParts& model, const CubeParts* replaced);

}  // namespace cubit::kylin
