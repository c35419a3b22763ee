#pragma once

#include <optional>
#include <string>
#include <vector>

#include "answers/differential/random_star.hpp"

namespace cubit::test {

/// A random cube named `totals` over a star, which must outlive it.
class RandomCube {
 public:
  RandomCube(Random& random, const RandomStar& star);

  /// Adds or drops a dimension or a measure, or chooses other cuboids.
  void change(Random& random);

  /// Lines of YAML to add to the cube's keys.
  void set_options(std::string yaml) { options_ = std::move(yaml); }

  std::string yaml() const;

  /// The dimensions of one of its cuboids, with any columns derived from them.
  std::vector<Term> random_cuboid(Random& random) const;

  /// Whole aggregate calls, such as SUM(x).
  const std::vector<Term>& measures() const { return measures_; }

  /// The arguments of its TOP_N measure, if it has one.
  struct Ranking {
    Term summed;
    Term ranked;
  };
  const std::optional<Ranking>& ranking() const { return ranking_; }

 private:
  void add_dimension(Random& random);
  void add_measure(Random& random);
  void choose_cuboids(Random& random);
  void derive_columns(Random& random);

  const RandomStar* star_;
  std::vector<Term> dimensions_;
  std::vector<Term> measures_;
  std::optional<Ranking> ranking_;
  std::vector<std::vector<Term>> known_cuboids_;
  std::string cuboids_yaml_;
  std::string options_;
};

/// An exact aggregate of `argument` that its type allows.
Term random_aggregate(Random& random, const Term& argument);

}  // namespace cubit::test
