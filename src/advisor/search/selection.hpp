#pragma once

#include <cstdint>
#include <span>
#include <vector>

/// The knapsack at the heart of the planner: options that each cost bytes, and lower the costs of some
/// demands.
namespace cubit::advisor {

struct Offer {
  std::uint32_t demand;
  float cost;  ///< Weighted.
};

struct Option {
  double bytes = 0;
  std::vector<Offer> offers;  ///< Only those that beat the baseline.
};

struct Market {
  std::vector<float> baseline;  ///< Each demand's cost with no option chosen.
  std::vector<Option> options;
  double budget = 0;
};

/// Some of a market's options, within its budget. The market must outlive it, and may only gain options.
class Selection {
 public:
  /// Of `chosen`, leaves out what is of no use, and then what must go to meet the budget.
  Selection(const Market& market, std::vector<std::size_t> chosen);

  std::span<const std::size_t> chosen() const { return chosen_; }
  std::span<const float> costs() const { return costs_; }

  /// Lower is better. It is the logarithm of the total cost, with a little for each option and each byte,
  /// as those take time to build.
  double score() const;

  /// For each chosen option, what the total cost would rise by without it.
  std::vector<double> losses() const;

  /// Adds the option with the most benefit per byte, for as long as one fits and is worth having.
  void fill() { fill_without(SIZE_MAX); }

  /// Tries forcing options in and out, and refilling, until none helps or it has looked at `effort` offers.
  void improve(std::uint64_t effort);

 private:
  double gain(std::size_t option) const;
  void add(std::size_t option);
  void recount();
  void shed(std::size_t protected_option);
  void fill_without(std::size_t banned);
  std::vector<std::size_t> outsiders() const;

  /// Takes `trial` if it is better.
  bool consider(Selection trial);

  const Market* market_;
  std::vector<std::size_t> chosen_;
  std::vector<float> costs_;
  double total_ = 0;
  double bytes_ = 0;
  mutable std::uint64_t work_ = 0;
};

}  // namespace cubit::advisor
