#pragma once

#include <span>
#include <vector>

#include "advisor/cost_model.hpp"

namespace cubit::advisor {

/// A cuboid that may be worth counting.
struct Proposal {
  Cuboid key;
  double cells = 0;  ///< A guess, unless the estimator has counted them.

  /// What the cuboids that it might replace save, in weighted seconds.
  double replaced_benefit = 0;
};

/// Thinks up cuboids near the demands and near those already chosen, so that the lattice is never listed.
/// The arguments must outlive it.
class Proposer {
 public:
  Proposer(Estimator& estimator, std::span<const Demand> demands, std::span<const Mask> excluded);

  bool is_allowed(Mask dimensions) const;

  /// The cuboid that suits each demand best.
  std::vector<Proposal> for_demands() const;

  /// Each of `chosen` with a dimension more or less, in other orders, and united with another or with the
  /// demands that cost most. `benefits` is what each saves, and `costs` what each demand costs now.
  std::vector<Proposal> around(std::span<const Cuboid> chosen, std::span<const double> benefits,
                               std::span<const float> costs) const;

  /// `key` with each filtered dimension moved to its first or second place.
  std::vector<Cuboid> other_orders(const Cuboid& key) const;

 private:
  void find_decided();

  /// With the dimensions that its own decide, which add no cells, if that is allowed.
  Mask completed(Mask dimensions) const;

  /// Those with one value first, as they cost nothing, then `leading`; then those that demands filter most;
  /// then the rest, from the fewest values up, which packs best.
  Cuboid ordered(Mask dimensions, const Cuboid& leading) const;

  /// Its cells, without counting them.
  double guess(Mask dimensions) const;
  void add(std::vector<Proposal>& proposals, Mask dimensions, const Cuboid& leading,
           double replaced_benefit = 0) const;

  Estimator& estimator_;
  std::span<const Demand> demands_;
  std::span<const Mask> excluded_;
  std::vector<double> filter_votes_;
  std::vector<Mask> decided_;  ///< By each dimension.
  Mask constant_ = 0;
  Mask wanted_ = 0;
};

}  // namespace cubit::advisor
