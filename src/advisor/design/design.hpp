#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "advisor/advice.hpp"

/// Proposed definitions with the reasons for them. A reason may hold any text.
namespace cubit::advisor {

/// The `auto_merge` of every partitioned cube.
inline constexpr std::array kMergedDays = {7, 28, 364};

inline constexpr const char* kByDay = "It serves the parts of the date, and ranges of whole days.";

struct Reasoned {
  std::string text;
  std::string reason;
};

struct ReasonedList {
  std::vector<std::string> names;
  std::string reason;
};

struct JoinDesign {
  std::string table;
  std::string alias;
  std::string condition;
  bool inner = true;
  std::string reason;

  friend bool operator==(const JoinDesign&, const JoinDesign&) = default;
};

struct ModelDesign {
  ModelDefinition definition() const;

  std::string name;
  Reasoned fact;
  std::vector<JoinDesign> joins;  ///< Each after that of its parent.
  std::optional<Reasoned> partition;
  bool uses_partition = true;  ///< If not, it is only mentioned.
};

struct CubeDesign {
  /// With the dimensions, the derived columns and the measures; but with one cuboid, whatever is listed.
  CubeDefinition outline() const;

  Reasoned name;
  std::string model;
  std::vector<Reasoned> dimensions;
  std::vector<Reasoned> derived;
  std::vector<Reasoned> measures;
  std::vector<ReasonedList> cuboids;

  /// Of one aggregation group of all the dimensions, which is left out if it has none of these two.
  std::vector<ReasonedList> hierarchies;
  std::vector<ReasonedList> joints;
  int dimension_cap = 0;
};

struct Design {
  std::vector<std::string> preface;  ///< Lines of comment.
  std::vector<ModelDesign> models;
  std::vector<CubeDesign> cubes;
  std::vector<std::string> postscript;
};

/// Segments repeat cells, and one file is rebuilt whole anyway; so its partition is only mentioned.
void partition_only_if_growing(const TableRows& fact, ModelDesign& model);

std::string write_design(const Setting& setting, const Design& design);

/// `text` on one line of valid UTF-8 without control characters, cut short past `most` bytes.
std::string one_line(std::string_view text, std::size_t most);

/// "1,200" for 1,234: two digits are as many as an estimate has.
std::string roughly(double number);

/// "sales_cube" for the table "Sales" and the kind "cube", unless `taken` has that.
std::string name_after(const std::string& table, std::string_view kind, std::vector<std::string>& taken);

}  // namespace cubit::advisor
