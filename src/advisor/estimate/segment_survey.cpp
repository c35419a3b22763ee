#include <algorithm>
#include <cmath>
#include <mutex>

#include "advisor/estimate/survey.hpp"
#include "base/parallel.hpp"

namespace cubit::advisor {
namespace {

using Segments = std::vector<std::shared_ptr<const Segment>>;

/// Segments beyond these limits are taken to be like those within.
constexpr double kMaxRowsRead = 8'000'000;
constexpr std::size_t kMaxSegmentsRead = 32;

class CuboidPopulation final : public Population {
 public:
  CuboidPopulation(const BoundCube& cube, Segments segments, Mask root) : segments_(std::move(segments)) {
    dimensions = root;
    for (const auto& segment : segments_) {
      size += static_cast<double>(hashers_.emplace_back(cube, *segment, root).cuboid().cells());
    }
  }

  /// The cells are distinct, so their own hashes can draw them, the same ones every time.
  Sample sample(Control& control) override {
    Sample drawn{.fraction = std::min(sample_size(size) / size, 1.0)};
    const auto limit = static_cast<std::uint64_t>(drawn.fraction * 0x1p32);
    std::mutex adding;
    const auto draw = [&](const HashedRows& rows) {
      Buffer<std::uint32_t> hashes;
      rows.hash_keys(dimensions, hashes);
      std::vector<std::uint32_t> positions;
      for (std::size_t row = 0; row < hashes.size(); ++row) {
        if (scramble(hashes[row]) < limit) {
          positions.push_back(row);
        }
      }
      const std::scoped_lock lock(adding);
      drawn.rows.append(rows, positions);
    };
    scan(dimensions, draw, control);
    return drawn;
  }

  void scan(Mask wanted, const HashedRowSink& sink, Control& control) override {
    constexpr std::size_t kTaskBlocks = 32;
    parallel_for(hashers_.size(), [&](std::size_t segment) {
      const CuboidHasher& hasher = hashers_[segment];
      const std::size_t blocks = hasher.cuboid().index().blocks();
      parallel_for((blocks + kTaskBlocks - 1) / kTaskBlocks, [&](std::size_t task) {
        control.check();
        storage::BlockReader reader;
        reader.open(hasher.cuboid());
        HashedRows rows;
        for (std::size_t block = task * kTaskBlocks; block < std::min(blocks, (task + 1) * kTaskBlocks);
             ++block) {
          reader.seek(block);
          rows.set_segment(segment, reader.size());
          hasher.hash(reader, wanted, rows);
          sink(rows);
        }
      });
    });
  }

 private:
  Segments segments_;
  std::vector<CuboidHasher> hashers_;
};

struct Usable {
  std::size_t index;
  double rows;
};

/// Spreads the picks evenly over the rows, so that large segments are the likelier.
std::vector<std::size_t> pick_segments(std::span<const Usable> usable, double rows) {
  const bool all = usable.size() <= kMaxSegmentsRead && rows <= kMaxRowsRead;
  const double largest = std::ranges::max(usable, {}, &Usable::rows).rows;
  const double step = rows / std::clamp<double>(std::floor(kMaxRowsRead / largest), 1, kMaxSegmentsRead);
  std::vector<std::size_t> picked;
  double passed = step / 2;
  for (const Usable& segment : usable) {
    const double before = std::floor(passed / step);
    passed += segment.rows;
    if (all || std::floor(passed / step) > before) {
      picked.push_back(segment.index);
    }
  }
  return picked;
}

/// The dimensions whose values in `first` all come before those in `last`.
Mask ascending_dimensions(const BoundCube& cube, const Segment& first, const Segment& last, Mask stored) {
  Mask ascending = 0;
  for (const std::uint16_t dimension : dimensions_of(stored)) {
    const std::string& meaning = cube.dimensions[dimension].expr.meaning;
    const storage::Dictionary& earlier = first.dimensions()[first.find_dimension(meaning).value()];
    const storage::Dictionary& later = last.dimensions()[last.find_dimension(meaning).value()];
    if (earlier.value_count() > 0 && later.value_count() > 0 &&
        earlier.lower_bound(later.page(0).value(0)) == earlier.value_count()) {
      ascending |= bit(dimension);
    }
  }
  return ascending;
}

}  // namespace

Survey survey_segments(const BoundCube& cube, std::size_t count, const SegmentOpener& open,
                       Control& control) {
  Survey survey{.dimensions = cube.dimensions.size(), .built = true};
  std::vector<Usable> usable;
  for (std::size_t index = 0; index < count; ++index) {
    control.check();
    const std::shared_ptr<const Segment> segment = open(index);
    if (segment->source_rows() == 0 || build::coverage(cube, *segment) == build::Coverage::kLacksData) {
      survey.other_bytes += static_cast<double>(segment->bytes());
    } else {
      survey.examples.add(cube, *segment);
      usable.push_back({index, static_cast<double>(segment->source_rows())});
    }
  }
  if (usable.empty()) {
    return survey;
  }
  survey.rows = static_cast<double>(survey.examples.rows);
  survey.segments = static_cast<double>(usable.size());

  Segments picked;
  double rows_read = 0;
  for (const std::size_t index : pick_segments(usable, survey.rows)) {
    rows_read += static_cast<double>(picked.emplace_back(open(index))->source_rows());
  }
  Mask stored = 0;
  for (const Cuboid& root : roots_of(cube.cuboids)) {
    Population& population =
        *survey.populations.emplace_back(std::make_unique<CuboidPopulation>(cube, picked, mask_of(root)));
    const auto whole = survey.examples.cuboids.find(root);
    population.scale = whole != survey.examples.cuboids.end() && whole->second.segments == usable.size()
                           ? static_cast<double>(whole->second.cells) / population.size
                           : survey.rows / rows_read;
    stored |= population.dimensions;
  }
  survey.timed = ascending_dimensions(cube, *open(usable.front().index), *open(usable.back().index), stored);
  return survey;
}

}  // namespace cubit::advisor
