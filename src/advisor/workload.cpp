#include "advisor/workload.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <utility>

namespace cubit::advisor {
namespace {

constexpr std::size_t kMaxShapes = 1000;
constexpr std::size_t kVariations = 500;

/// The share of new queries that are nothing like those seen.
constexpr double kSurprises = 0.15;

std::vector<Demand> merged(std::span<const Demand> demands) {
  std::map<std::array<Mask, 3>, double> weights;
  for (const Demand& demand : demands) {
    weights[{demand.grouped, demand.equal, demand.ranged & ~demand.equal}] += demand.weight;
  }
  std::vector<Demand> shapes;
  for (const auto& [masks, weight] : weights) {
    if (weight > 0) {
      shapes.push_back({masks[0], masks[1], masks[2], weight});
    }
  }
  std::ranges::stable_sort(shapes, std::greater(), &Demand::weight);
  return shapes;
}

double total_weight(std::span<const Demand> demands) {
  double total = 0;
  for (const Demand& demand : demands) {
    total += demand.weight;
  }
  return total;
}

/// Adds `more` to `all`, with weights that add up to `share`.
void add_share(std::vector<Demand>& all, std::span<const Demand> more, double share) {
  const double total = total_weight(more);
  for (Demand demand : more) {
    demand.weight *= share / total;
    all.push_back(demand);
  }
}

class Guesser {
 public:
  Guesser(Mask dimensions, Mask time) : dimensions_(dimensions_of(dimensions)), time_(time & dimensions) {}

  /// Queries of up to four dimensions, half of them with a filter on one.
  std::vector<Demand> any_queries() {
    struct Width {
      double share;
      std::size_t most;
    };
    constexpr std::array<Width, 5> kWidths = {{{0.05, 2}, {0.3, 128}, {0.35, 300}, {0.25, 200}, {0.05, 50}}};
    std::vector<Demand> all;
    for (std::size_t width = 0; width < std::min(kWidths.size(), dimensions_.size() + 1); ++width) {
      std::vector<Demand> guesses;
      while (guesses.size() < kWidths[width].most) {
        guesses.push_back(any_query(width, guesses.size()));
      }
      add_share(all, guesses, kWidths[width].share);
    }
    return all;
  }

  /// Shapes of `seen` in which one dimension gives way to, or is joined by, one from a shape that has
  /// others in common with it: the next step of someone who explores.
  std::vector<Demand> variations(std::span<const Demand> seen) {
    std::vector<Demand> guesses;
    for (std::size_t index = 0; index < kVariations; ++index) {
      Demand guess = seen[index % seen.size()];
      const Demand& other = relative_of(guess, seen);
      const Mask added = any_of(other.needed() & ~guess.needed());
      const Mask kept = random_() % 3 == 0 ? ~Mask{0} : ~any_of(guess.needed() & ~other.needed());
      guesses.push_back({(guess.grouped & kept) | (other.grouped & added),
                         (guess.equal & kept) | (other.equal & added),
                         (guess.ranged & kept) | (other.ranged & added)});
    }
    return guesses;
  }

 private:
  Mask any_of(Mask set) {
    const Cuboid members = dimensions_of(set);
    return members.empty() ? 0 : bit(members[random_() % members.size()]);
  }

  /// Each dimension takes its turn to be the first, so that none is left out by chance.
  Demand any_query(std::size_t width, std::size_t turn) {
    Mask chosen = width == 0 ? 0 : bit(dimensions_[turn % dimensions_.size()]);
    while (std::cmp_less(std::popcount(chosen), width)) {
      chosen |= bit(dimensions_[random_() % dimensions_.size()]);
    }
    const Mask equal = random_() % 2 == 0 ? any_of(chosen) : 0;
    return {chosen & ~equal, equal, random_() % 2 == 0 ? time_ : 0};
  }

  /// Of a few shapes drawn, the one that shares most with `demand` and has something more.
  const Demand& relative_of(const Demand& demand, std::span<const Demand> seen) {
    constexpr int kDraws = 8;
    const auto kinship = [&](const Demand* other) {
      return covers(demand.needed(), other->needed()) ? -1 : std::popcount(demand.needed() & other->needed());
    };
    const Demand* closest = &demand;
    for (int draw = 0; draw < kDraws; ++draw) {
      closest = std::ranges::max(closest, &seen[random_() % seen.size()], {}, kinship);
    }
    return *closest;
  }

  Cuboid dimensions_;
  Mask time_;
  std::mt19937_64 random_;
};

}  // namespace

std::vector<Demand> normalized(std::span<const Demand> demands) {
  const std::vector<Demand> shapes = merged(demands);
  std::vector<Demand> kept;
  add_share(kept, std::span(shapes).first(std::min(shapes.size(), kMaxShapes)), 1);
  return kept;
}

std::vector<Demand> expected_workload(std::span<const Demand> seen, Mask dimensions, Mask time) {
  const std::vector<Demand> shapes = merged(seen);
  const auto once = std::ranges::count_if(shapes, [](const Demand& shape) { return shape.weight <= 1; });
  // Good and Turing's chance that the next query has a new shape, but what was seen keeps half the weight.
  const double novelty = std::min((static_cast<double>(once) + 1) / (total_weight(shapes) + 1), 0.5);
  Guesser guesser(dimensions, time);
  std::vector<Demand> all;
  add_share(all, guesser.any_queries(), shapes.empty() ? 1 : novelty * kSurprises);
  if (!shapes.empty()) {
    add_share(all, normalized(shapes), 1 - novelty);
    add_share(all, guesser.variations(shapes), novelty * (1 - kSurprises));
  }
  return merged(all);
}

}  // namespace cubit::advisor
