#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "advisor/estimate/size_model.hpp"
#include "advisor/estimate/survey.hpp"

namespace cubit::advisor {

/// What a count of cells rests on, from the best to the worst.
enum class Basis : std::uint8_t {
  kExact,   ///< The cuboid is built, or the sample has every row.
  kSketch,  ///< Every row was read, or the sample has nearly every key.
  kSample,
};

/// "exact", "sketch" or "sample".
std::string_view name_of(Basis basis);

/// Tells the size of any cuboid that could be made from a Survey's populations.
///
/// A cuboid that is built has its true size. Any other gets a first count from a sample, in under a
/// millisecond, which `refine` replaces by that of a sketch of all the rows. Where only some segments are
/// read, the count is their roll-up ratio times the cells that all have. For one thread.
///
///     Estimator estimator(survey_source(database, cube, tables, resources), control);
///     estimator.refine(masks_of(cube.cuboids));
///     const double bytes = estimator.total_bytes(cube.cuboids);
class Estimator {
 public:
  /// `control` must outlive it.
  Estimator(Survey survey, Control& control);

  const Survey& survey() const { return survey_; }
  Control& control() const { return control_; }

  /// Of the smallest population that has `dimensions`; nothing if none has, and then ask no more about them.
  std::optional<double> parent_cells(Mask dimensions) const;

  /// Counts many at once, in parallel, to save later calls the time.
  void prepare(std::span<const Mask> cuboids);
  bool is_prepared(Mask dimensions) const { return counts_.contains(dimensions); }

  /// Reads the rows once for all that a sample leaves in doubt; past a bound on the work, for the largest.
  /// Gives how many those were.
  std::size_t refine(std::span<const Mask> cuboids);

  /// As `total_bytes`, but from a trial build of all the rows, for a survey of the source. From then on these
  /// cuboids have their true sizes, and others are taken to be underestimated as much as they were.
  double weigh(std::span<const Cuboid> cuboids);

  double cells(Mask dimensions) { return count_of(dimensions).cells; }
  Basis basis(Mask dimensions) { return count_of(dimensions).basis; }
  CuboidSize size(const Cuboid& key);

  /// The size that it would have with that many cells. This reads nothing.
  CuboidSize size_with(const Cuboid& key, double cells) const;

  /// The part of `size` that the keys take.
  double key_bytes(const Cuboid& key) {
    return sizes_.value().key_bytes(key, cells(mask_of(key)), survey_.rows, survey_.segments);
  }

  /// Whether every segment has it already.
  bool is_built(const Cuboid& key) const { return find_built(key) != nullptr; }

  /// Of one dimension in one segment, on average.
  double values(std::size_t dimension) const { return values_[dimension]; }

  /// Of the segments, if they had just these cuboids.
  double total_bytes(std::span<const Cuboid> cuboids);

  /// How long it takes this machine to make the segments have just these cuboids: from the source, or from
  /// the cuboids that are built.
  double build_seconds(std::span<const Cuboid> cuboids);

  /// The most rows that a first count looks at.
  std::size_t sampled_rows() const;

 private:
  struct Count {
    double cells = 0;
    Basis basis = Basis::kSample;
  };

  const Count& count_of(Mask dimensions);
  std::optional<std::size_t> population_of(Mask dimensions) const;
  Count first_count(Mask dimensions) const;

  /// No cuboid has fewer cells than one that it covers.
  double bounded(Mask dimensions, double cells) const;
  const StoredSize* find_built(const Cuboid& key) const;
  void learn_from(const Tally& trial);
  void sketch(std::size_t population, std::span<const Mask> cuboids);

  Survey survey_;
  Control& control_;
  std::vector<std::optional<Sample>> samples_;
  std::unordered_map<Mask, Count> counts_;
  std::vector<std::pair<Mask, double>> built_cells_;
  std::vector<double> values_;
  std::optional<SizeModel> sizes_;

  // What trial builds have shown.
  std::map<Cuboid, CuboidSize> weighed_;
  double set_factor_ = 1;
  double plain_factor_ = 1;
};

}  // namespace cubit::advisor
