#include "advisor/estimator.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "base/parallel.hpp"

namespace cubit::advisor {
namespace {

/// A sketch takes about a nanosecond for each row.
constexpr double kMaxSketchedRows = 1e10;
constexpr std::size_t kMaxSketches = 1024;

/// A sample that misses a smaller share of the keys is as good as a sketch.
constexpr double kNegligibleShare = 0.02;

// Seconds of one thread.
constexpr double kAggregateRow = 30e-9;
constexpr double kSortCell = 150e-9;
constexpr double kRollUpCell = 25e-9;
constexpr double kWriteCell = 30e-9;
constexpr double kMergeSetByte = 16e-9;

}  // namespace

std::string_view name_of(Basis basis) {
  return basis == Basis::kExact ? "exact" : basis == Basis::kSketch ? "sketch" : "sample";
}

Estimator::Estimator(Survey survey, Control& control)
    : survey_(std::move(survey)), control_(control), samples_(survey_.populations.size()) {
  double cuboid_bytes = 0;
  for (const auto& [key, stored] : survey_.examples.cuboids) {
    if (find_built(key) != nullptr) {
      built_cells_.emplace_back(mask_of(key), stored.cells);
      counts_[mask_of(key)] = {static_cast<double>(stored.cells), Basis::kExact};
    }
  }
  for (std::size_t dimension = 0; dimension < survey_.dimensions; ++dimension) {
    values_.push_back(
        parent_cells(bit(dimension)) ? std::max(cells(bit(dimension)) / std::max(cells(0), 1.0), 1.0) : 1);
  }
  sizes_.emplace(survey_.examples, values_);
  for (const auto& [key, stored] : survey_.examples.cuboids) {
    cuboid_bytes +=
        static_cast<double>(stored.bytes()) +
        sizes_->index_bytes(key, static_cast<double>(stored.blocks), static_cast<double>(stored.segments));
  }
  survey_.other_bytes += survey_.built ? static_cast<double>(survey_.examples.bytes) - cuboid_bytes : 0;
}

const StoredSize* Estimator::find_built(const Cuboid& key) const {
  const auto found = survey_.examples.cuboids.find(key);
  const bool everywhere = survey_.built && found != survey_.examples.cuboids.end() &&
                          found->second.segments == survey_.examples.segments;
  return everywhere ? &found->second : nullptr;
}

std::optional<std::size_t> Estimator::population_of(Mask dimensions) const {
  std::optional<std::size_t> smallest;
  for (std::size_t index = 0; index < survey_.populations.size(); ++index) {
    const Population& population = *survey_.populations[index];
    if (covers(population.dimensions, dimensions) &&
        (!smallest || population.size < survey_.populations[*smallest]->size)) {
      smallest = index;
    }
  }
  return smallest;
}

std::optional<double> Estimator::parent_cells(Mask dimensions) const {
  const std::optional<std::size_t> index = population_of(dimensions);
  if (!index) {
    return std::nullopt;
  }
  return survey_.built ? survey_.populations[*index]->size * survey_.populations[*index]->scale
                       : survey_.rows;
}

double Estimator::bounded(Mask dimensions, double cells) const {
  double least = 0;
  double most = parent_cells(dimensions).value();
  for (const auto& [built, built_cells] : built_cells_) {
    least = covers(dimensions, built) ? std::max(least, built_cells) : least;
    most = covers(built, dimensions) ? std::min(most, built_cells) : most;
  }
  return std::min(std::max(cells, least), most);
}

Estimator::Count Estimator::first_count(Mask dimensions) const {
  const std::size_t index = population_of(dimensions).value();
  const Sample& sample = samples_[index].value();
  const double scale = survey_.populations[index]->scale;
  const auto [seen, cells] = extrapolate(sample, dimensions);
  const Basis basis = sample.fraction >= 1 && scale == 1       ? Basis::kExact
                      : cells <= seen * (1 + kNegligibleShare) ? Basis::kSketch
                                                               : Basis::kSample;
  return {bounded(dimensions, cells * scale), basis};
}

void Estimator::prepare(std::span<const Mask> cuboids) {
  std::vector<std::pair<Mask, Count*>> wanted;
  for (const Mask dimensions : cuboids) {
    if (is_prepared(dimensions)) {
      continue;
    }
    if (const std::size_t index = population_of(dimensions).value(); !samples_[index]) {
      samples_[index] = survey_.populations[index]->sample(control_);
    }
    wanted.emplace_back(dimensions, &counts_[dimensions]);
  }
  parallel_for(wanted.size(), [&](std::size_t index) {
    control_.check();
    *wanted[index].second = first_count(wanted[index].first);
  });
}

const Estimator::Count& Estimator::count_of(Mask dimensions) {
  if (!is_prepared(dimensions)) {
    prepare({&dimensions, 1});
  }
  return counts_.at(dimensions);
}

void Estimator::sketch(std::size_t population, std::span<const Mask> cuboids) {
  Population& rows = *survey_.populations[population];
  std::deque<KeySketch> sketches;
  Mask wanted = 0;
  for (const Mask dimensions : cuboids) {
    sketches.emplace_back(cells(dimensions) / rows.scale);
    wanted |= dimensions;
  }
  const auto add = [&](const HashedRows& batch) {
    Buffer<std::uint32_t> hashes;
    for (std::size_t index = 0; index < cuboids.size(); ++index) {
      batch.hash_keys(cuboids[index], hashes);
      sketches[index].add(hashes);
    }
  };
  rows.scan(wanted, add, control_);
  for (std::size_t index = 0; index < cuboids.size(); ++index) {
    counts_[cuboids[index]] = {bounded(cuboids[index], sketches[index].count() * rows.scale), Basis::kSketch};
  }
}

std::size_t Estimator::refine(std::span<const Mask> cuboids) {
  prepare(cuboids);
  std::set<std::pair<double, Mask>, std::greater<>> doubtful;
  for (const Mask dimensions : cuboids) {
    if (survey_.may_scan && basis(dimensions) == Basis::kSample) {
      doubtful.emplace(cells(dimensions), dimensions);
    }
  }
  std::map<std::size_t, std::vector<Mask>> by_population;
  std::size_t count = 0;
  double work = 0;
  for (auto next = doubtful.begin();
       next != doubtful.end() && work < kMaxSketchedRows && count < kMaxSketches; ++next, ++count) {
    const std::size_t population = population_of(next->second).value();
    by_population[population].push_back(next->second);
    work += survey_.populations[population]->size;
  }
  for (const auto& [population, masks] : by_population) {
    sketch(population, masks);
  }
  return count;
}

void Estimator::learn_from(const Tally& trial) {
  const SizeModel& model = sizes_.value();
  CuboidSize expected;
  CuboidSize found;
  auto other_bytes = static_cast<double>(trial.bytes);
  for (const auto& [key, stored] : trial.cuboids) {
    const CuboidSize guess = model.size(key, cells(mask_of(key)), survey_.rows, survey_.segments);
    const CuboidSize& size = weighed_[key] = model.size(key, stored, survey_.segments);
    expected = {0, expected.bytes + guess.bytes, expected.set_bytes + guess.set_bytes};
    found = {0, found.bytes + size.bytes, found.set_bytes + size.set_bytes};
    other_bytes -= model.size(key, stored, 1).bytes;
  }
  set_factor_ = std::max(set_factor_, found.set_bytes / std::max(expected.set_bytes, 1.0));
  plain_factor_ = std::max(
      plain_factor_, (found.bytes - found.set_bytes) / std::max(expected.bytes - expected.set_bytes, 1.0));
  // Several segments repeat their dictionaries, which one does not show.
  survey_.other_bytes = std::max(other_bytes, survey_.segments > 1 ? survey_.other_bytes : 0);
}

double Estimator::weigh(std::span<const Cuboid> cuboids) {
  if (!std::ranges::all_of(cuboids, [&](const Cuboid& key) { return weighed_.contains(key); })) {
    learn_from(survey_.build_trial(cuboids));
  }
  return total_bytes(cuboids);
}

CuboidSize Estimator::size_with(const Cuboid& key, double cells) const {
  const CuboidSize size = sizes_.value().size(key, cells, survey_.rows, survey_.segments);
  const double set_bytes = size.set_bytes * set_factor_;
  return {size.cells, (size.bytes - size.set_bytes) * plain_factor_ + set_bytes, set_bytes};
}

CuboidSize Estimator::size(const Cuboid& key) {
  if (const StoredSize* stored = find_built(key)) {
    return {static_cast<double>(stored->cells),
            static_cast<double>(stored->bytes()) +
                sizes_.value().index_bytes(key, static_cast<double>(stored->blocks), survey_.segments),
            static_cast<double>(stored->set_bytes)};
  }
  const auto weighed = weighed_.find(key);
  return weighed != weighed_.end() ? weighed->second : size_with(key, cells(mask_of(key)));
}

double Estimator::total_bytes(std::span<const Cuboid> cuboids) {
  prepare(masks_of(cuboids));
  double bytes = survey_.other_bytes;
  for (const Cuboid& key : cuboids) {
    bytes += size(key).bytes;
  }
  return bytes;
}

double Estimator::build_seconds(std::span<const Cuboid> cuboids) {
  prepare(masks_of(cuboids));
  std::vector<CuboidSize> sizes;
  std::vector<double> counts;
  for (const Cuboid& key : cuboids) {
    counts.push_back(sizes.emplace_back(size(key)).cells);
  }
  const std::vector<std::size_t> parents = parents_of(cuboids, counts);
  double seconds = 0;
  for (std::size_t index = 0; index < cuboids.size(); ++index) {
    const CuboidSize& parent = sizes[parents[index]];
    seconds += sizes[index].cells * kWriteCell;
    if (is_built(cuboids[index])) {
      continue;
    }
    seconds += parent.set_bytes * kMergeSetByte;
    seconds += parents[index] != index
                   ? parent.cells * kRollUpCell
                   : parent.cells * kSortCell + (survey_.built ? 0 : survey_.rows * kAggregateRow);
  }
  return survey_.read_seconds + seconds / static_cast<double>(thread_count());
}

std::size_t Estimator::sampled_rows() const {
  std::size_t most = 0;
  for (const std::optional<Sample>& sample : samples_) {
    most = std::max(most, sample ? sample->rows.size() : 0);
  }
  return most;
}

}  // namespace cubit::advisor
