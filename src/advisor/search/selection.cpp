#include "advisor/search/selection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <utility>

namespace cubit::advisor {
namespace {

/// An option is worth having if it saves this share of the cost, and this one for each whole budget.
constexpr double kPriceOfOption = 0.001;
constexpr double kPriceOfBudget = 0.01;

double price(double bytes, const Market& market) {
  return kPriceOfOption + kPriceOfBudget * bytes / std::max(market.budget, 1.0);
}

}  // namespace

Selection::Selection(const Market& market, std::vector<std::size_t> chosen)
    : market_(&market), chosen_(std::move(chosen)) {
  recount();
  shed(SIZE_MAX);
}

double Selection::score() const {
  double score = std::log(total_);
  for (const std::size_t option : chosen_) {
    score += price(market_->options[option].bytes, *market_);
  }
  return score;
}

double Selection::gain(std::size_t option) const {
  const std::vector<Offer>& offers = market_->options[option].offers;
  work_ += offers.size();
  float saved = 0;
  for (const auto [demand, cost] : offers) {
    saved += std::max(costs_[demand] - cost, 0.0F);
  }
  return saved;
}

void Selection::add(std::size_t option) {
  total_ -= gain(option);
  bytes_ += market_->options[option].bytes;
  chosen_.push_back(option);
  for (const auto [demand, cost] : market_->options[option].offers) {
    costs_[demand] = std::min(costs_[demand], cost);
  }
}

void Selection::recount() {
  costs_ = market_->baseline;
  bytes_ = 0;
  for (const std::size_t option : std::exchange(chosen_, {})) {
    add(option);
  }
  total_ = std::accumulate(costs_.begin(), costs_.end(), 0.0);
  work_ += costs_.size();
}

std::vector<double> Selection::losses() const {
  constexpr std::uint32_t kNobody = UINT32_MAX;
  std::vector<std::uint32_t> server(costs_.size(), kNobody);
  std::vector<float> next_best = market_->baseline;
  for (std::size_t place = 0; place < chosen_.size(); ++place) {
    work_ += market_->options[chosen_[place]].offers.size();
    for (const auto [demand, cost] : market_->options[chosen_[place]].offers) {
      if (cost == costs_[demand] && server[demand] == kNobody) {
        server[demand] = place;
      } else {
        next_best[demand] = std::min(next_best[demand], cost);
      }
    }
  }
  std::vector<double> lost(chosen_.size());
  for (std::size_t demand = 0; demand < costs_.size(); ++demand) {
    if (server[demand] != kNobody) {
      lost[server[demand]] += next_best[demand] - costs_[demand];
    }
  }
  work_ += costs_.size();
  return lost;
}

void Selection::shed(std::size_t protected_option) {
  while (true) {
    const std::vector<double> lost = losses();
    std::size_t worst = SIZE_MAX;
    double least = HUGE_VAL;
    for (std::size_t place = 0; place < chosen_.size(); ++place) {
      const double bytes = market_->options[chosen_[place]].bytes;
      const double worth = lost[place] - total_ * price(bytes, *market_);
      if (chosen_[place] != protected_option && (worth < 0 || bytes_ > market_->budget) &&
          (worth < 0 ? worth : worth / bytes) < least) {
        worst = place;
        least = worth < 0 ? worth : worth / bytes;
      }
    }
    if (worst == SIZE_MAX) {
      return;
    }
    chosen_.erase(chosen_.begin() + static_cast<std::ptrdiff_t>(worst));
    recount();
  }
}

// A gain only shrinks as others are chosen, so an old one is an upper bound and most need no second look.
void Selection::fill_without(std::size_t banned) {
  const auto benefit = [&](std::size_t option) {
    const double bytes = market_->options[option].bytes;
    return option == banned || bytes_ + bytes > market_->budget
               ? 0
               : (gain(option) - total_ * price(bytes, *market_)) / bytes;
  };
  // Choices lower the price of others, and make some earlier ones useless, so a few passes gain more.
  constexpr int kMaxPasses = 8;
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    std::priority_queue<std::pair<double, std::size_t>> queue;
    for (std::size_t option = 0; option < market_->options.size(); ++option) {
      if (const double now = benefit(option); now > 0) {
        queue.emplace(now, option);
      }
    }
    work_ += market_->options.size();
    if (queue.empty()) {
      return;
    }
    while (!queue.empty()) {
      const std::size_t option = queue.top().second;
      queue.pop();
      if (const double now = benefit(option); now > 0) {
        queue.empty() || now >= queue.top().first ? add(option)
                                                  : static_cast<void>(queue.emplace(now, option));
      }
    }
    shed(SIZE_MAX);
  }
}

/// Those that might be worth pushing others out for, the likeliest first.
std::vector<std::size_t> Selection::outsiders() const {
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t option = 0; option < market_->options.size(); ++option) {
    const double bytes = market_->options[option].bytes;
    if (bytes <= market_->budget && !market_->options[option].offers.empty() &&
        std::ranges::find(chosen_, option) == chosen_.end()) {
      ranked.emplace_back(gain(option) / std::sqrt(bytes), option);
    }
  }
  std::ranges::sort(ranked, std::greater());
  std::vector<std::size_t> options(ranked.size());
  std::ranges::transform(ranked, options.begin(), &std::pair<double, std::size_t>::second);
  return options;
}

bool Selection::consider(Selection trial) {
  constexpr double kRoundingError = 1e-5;
  work_ = trial.work_;
  if (trial.score() >= score() - kRoundingError) {
    return false;
  }
  *this = std::move(trial);
  return true;
}

void Selection::improve(std::uint64_t effort) {
  work_ = 0;
  for (bool improved = true; improved && work_ < effort;) {
    improved = false;
    for (std::size_t place = 0; place < chosen_.size() && work_ < effort / 2; ++place) {
      Selection trial = *this;
      trial.chosen_.erase(trial.chosen_.begin() + static_cast<std::ptrdiff_t>(place));
      trial.recount();
      trial.fill_without(chosen_[place]);
      improved |= consider(std::move(trial));
    }
    for (const std::size_t option : outsiders()) {
      if (work_ < effort && std::ranges::find(chosen_, option) == chosen_.end()) {
        Selection trial = *this;
        trial.add(option);
        trial.shed(option);
        trial.fill();
        trial.shed(SIZE_MAX);
        improved |= consider(std::move(trial));
      }
    }
  }
}

}  // namespace cubit::advisor
