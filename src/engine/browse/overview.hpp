#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/definitions/labels.hpp"
#include "engine/definitions/project.hpp"
#include "engine/reports.hpp"
#include "model/kylin/descriptors.hpp"

namespace cubit::engine {

class Caller;
class Core;

/// The kind of the documents that hold, for a table, a line "COUNT COLUMN" for each column.
inline constexpr std::string_view kCardinalities = "cardinalities";

/// Something that SQL can select from.
struct Relation {
  std::string name;  ///< As the project spells it.

  /// As clients that expect a schema call it; statements may do the same.
  std::string schema;
  std::string local_name;

  std::string kind;  ///< kTableKind, kViewKind, or kModelKind for a model's flat view.
  std::vector<ColumnDefinition> columns;
  std::optional<SourceKind> origin;  ///< Of a table that is not made of files.
};

/// A ready segment, or a range that a job is yet to publish.
struct SegmentState {
  std::string name;
  TimeRange range;  ///< Of a streaming cube, in sums of offsets.
  SegmentStatus status = SegmentStatus::kReady;
  std::uint64_t rows = 0;  ///< 0 for a caller from whom rules hide some.
  std::uint64_t cells = 0;
  std::uint64_t bytes = 0;
  Time built = 0;
  catalog::JobId job = 0;  ///< The one that has claimed it.
};

/// What the metastore alone tells of a cube.
struct CubeState {
  /// Whether it answers queries from built data.
  bool is_ready() const { return enabled && ready_segments > 0; }

  /// The uncompressed size of that many joined rows, with the columns that the cube reads.
  std::uint64_t input_bytes(std::uint64_t of_rows) const {
    return static_cast<std::uint64_t>(static_cast<double>(of_rows) * row_bytes);
  }

  bool enabled = true;
  std::vector<SegmentState> segments;  ///< Oldest first.
  std::vector<TimeRange> gaps;         ///< Between the ready ones.

  // Of the ready segments.
  TimeRange covered;  ///< From the first's start to the last's end; all time if there are none.
  std::uint64_t ready_segments = 0;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  Time built = 0;
  double row_bytes = 0;
};

/// One state of a project's definitions, as far as a caller may see them; a null one sees all. A model or a
/// cube that names a hidden table or column is hidden too. What is hidden is kNotFound. For one thread.
class Overview {
 public:
  /// Throws kForbidden unless the caller may query the project.
  Overview(Core& core, const std::string& project, const Caller* caller);

  const std::string& name() const { return project_->name(); }
  Dialect dialect() const { return project_->dialect(); }
  Labels labels(std::string_view kind, std::string_view name) const { return labels_.of(kind, name); }

  std::vector<Relation> tables() const;

  /// The tables, then the models' flat views and the views.
  std::vector<Relation> relations() const;

  /// By its name, or by SCHEMA.NAME.
  Relation relation(std::string_view name) const;

  /// By column, as `record_cardinalities` last counted them. Empty for a caller with rules.
  std::map<std::string, std::uint64_t> cardinalities(const Relation& table) const;

  std::vector<const Model*> models() const;
  const Model& model(std::string_view name) const;
  kylin::ModelParts parts(const Model& model) const;

  std::vector<const Cube*> cubes() const;
  const Cube& cube(std::string_view name) const;
  CubeState state(const Cube& cube) const;

  /// Compares the segments with the source. For a caller with rules, the reasons are left vague.
  SegmentListing check(const Cube& cube) const;

  /// The SELECT of the model's rows in a range, over the project's tables.
  std::string flat_select(const Model& model, TimeRange range = {}) const;

 private:
  bool has_rules() const;
  std::vector<ColumnDefinition> columns_of(const Table& table) const;
  Relation relation_of(const std::string& name, const char* kind,
                       std::vector<ColumnDefinition> columns) const;

  Core& core_;
  const Caller* caller_;
  std::shared_ptr<const Project> project_;
  ProjectLabels labels_;
};

}  // namespace cubit::engine
