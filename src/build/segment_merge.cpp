#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/parallel.hpp"
#include "build/builder.hpp"
#include "build/cuboid_merge.hpp"
#include "build/cuboid_tree.hpp"
#include "build/shape.hpp"
#include "build/shares.hpp"
#include "build/spill.hpp"
#include "storage/dictionary_union.hpp"

namespace cubit::build {
namespace {

using Segments = std::span<const std::shared_ptr<const Segment>>;

/// The cuboid with these dimensions in this order, else the smallest that has them all; null if none does.
const storage::StoredCuboid* best_cover(const Segment& segment, const CuboidKey& dimensions) {
  const storage::DimensionSet wanted(dimensions);
  const storage::StoredCuboid* smallest = nullptr;
  for (const storage::StoredCuboid& cuboid : segment.cuboids()) {
    if (smallest != nullptr && cuboid.cells() > smallest->cells()) {
      break;
    }
    if (cuboid.covers(wanted)) {
      if (std::ranges::equal(cuboid.dimensions(), dimensions)) {
        return &cuboid;
      }
      smallest = smallest == nullptr ? &cuboid : smallest;
    }
  }
  return smallest;
}

/// Whether cells in the order of `cuboid` are also in that of `dimensions`.
bool same_order(const Segment& segment, const storage::StoredCuboid& cuboid, const CuboidKey& dimensions) {
  const auto varies = [&](std::uint32_t dimension) { return segment.dimensions()[dimension].size() > 1; };
  auto wanted = dimensions | std::views::filter(varies);
  auto stored = cuboid.dimensions() | std::views::filter(varies);
  return std::ranges::mismatch(wanted, stored).in1 == wanted.end();
}

constexpr std::size_t kMinFanIn = 8;

std::uint64_t recode_bytes(const Segment& segment) {
  std::uint64_t codes = 0;
  for (const storage::Dictionary& dictionary : segment.dimensions()) {
    codes += dictionary.size();
  }
  return codes * sizeof(std::uint32_t);
}

class SegmentMerge {
 public:
  SegmentMerge(const BoundCube& cube, Segments segments, Share share = {})
      : segments_(segments), share_(share) {
    const Shape shape(cube);
    std::ranges::copy_if(shape.states, std::back_inserter(states_), [&](const StateSpec& state) {
      return std::ranges::all_of(segments,
                                 [&](const auto& segment) { return segment->find_state(state).has_value(); });
    });
    std::vector<std::optional<std::uint32_t>> kept;
    for (const std::string& meaning : shape.dimensions) {
      const auto in_a_cuboid = [&](const auto& segment) {
        const std::optional<std::size_t> index = segment->find_dimension(meaning);
        return index && std::ranges::count(segment->cuboid_dimensions(), *index) > 0;
      };
      kept.push_back(std::ranges::all_of(segments, in_a_cuboid) ? keep_dimension(meaning) : std::nullopt);
    }
    plan_cuboids(shape, kept, cube.dimensions.size());
    for (const ModelNode& node : cube.model.nodes) {
      plan_seen_rows(node.meaning);
    }
  }

  Summary write(WritableFile& file, const Resources& resources) {
    storage::SegmentWriter writer(file, dimensions_.size(), states_);
    std::uint64_t input_bytes = 0;
    for (const auto& segment : segments_) {
      input_bytes += segment->bytes();
    }
    releases_ = input_bytes > resources.memory_bytes / 8;
    parallel_for(dimensions_.size(), [&](std::size_t i) { unite(i, writer); });
    resources.control.begin_step("merge cuboids", targets_.size(), "cuboids");
    if (segments_.size() == 1) {
      roll_up_in_memory(writer, resources);
    }
    divide();
    parallel_for(targets_.size(), [&](std::size_t i) {
      write(targets_[i], writer, resources);
      resources.control.advance(1);
    });
    return writer.finish(source_facts());
  }

 private:
  storage::SourceFacts source_facts() const {
    storage::SourceFacts source;
    for (const auto& segment : segments_) {
      source.rows += segment->source().rows;
      source.dropped_rows |= segment->source().dropped_rows;
      std::ranges::copy_if(
          segment->source().repeating_joins, std::back_inserter(source.repeating_joins),
          [&](const auto& join) { return std::ranges::count(source.repeating_joins, join) == 0; });
    }
    for (const StateSpec& state : states_) {
      if (storage::has_bounds(state)) {
        Bounds& bounds = source.bounds.emplace_back(state.input).bounds;
        std::ranges::for_each(segments_,
                              [&](const auto& one) { bounds.add(one->source().bounds_of(state)); });
      }
    }
    return source;
  }

  struct MergedDimension {
    std::string meaning;
    std::vector<std::uint32_t> in_segment;
    std::optional<storage::DictionaryUnion> united;
  };

  struct Target {
    std::string lookup;
    CuboidKey key;
    std::vector<const storage::StoredCuboid*> sources;  ///< One in each segment.
    KeyFraction fraction;
  };

  /// Lays the targets end to end, each as long as its sources, and keeps the share's stretch of that line.
  void divide() {
    std::vector<double> starts{0};
    for (const Target& target : targets_) {
      std::uint64_t cells = 1;
      for (const storage::StoredCuboid* source : target.sources) {
        cells += source->cells();
      }
      starts.push_back(starts.back() + static_cast<double>(cells));
    }
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      const auto start_of = [&](std::size_t share) {
        const double place = starts.back() * static_cast<double>(share) / static_cast<double>(share_.count);
        return share == share_.count
                   ? 1
                   : std::clamp((place - starts[i]) / (starts[i + 1] - starts[i]), 0.0, 1.0);
      };
      targets_[i].fraction = {start_of(share_.index), start_of(share_.index + 1)};
    }
  }

  /// Gives its index in the result, unless a segment lacks it.
  std::optional<std::uint32_t> keep_dimension(const std::string& meaning) {
    const auto known = std::ranges::find(dimensions_, meaning, &MergedDimension::meaning);
    if (known != dimensions_.end()) {
      return known - dimensions_.begin();
    }
    MergedDimension merged{meaning};
    for (const auto& segment : segments_) {
      const std::optional<std::size_t> index = segment->find_dimension(meaning);
      if (!index) {
        return std::nullopt;
      }
      merged.in_segment.push_back(*index);
    }
    dimensions_.push_back(std::move(merged));
    return dimensions_.size() - 1;
  }

  CuboidKey key_in(std::size_t segment, const CuboidKey& key) const {
    CuboidKey own;
    for (const std::uint32_t dimension : key) {
      own.push_back(dimensions_[dimension].in_segment[segment]);
    }
    return own;
  }

  void plan_cuboid(CuboidKey key) {
    Target target{.key = std::move(key)};
    for (std::size_t segment = 0; segment < segments_.size(); ++segment) {
      if (target.sources.emplace_back(best_cover(*segments_[segment], key_in(segment, target.key))) ==
          nullptr) {
        return;
      }
    }
    targets_.push_back(std::move(target));
  }

  /// A cuboid with a dimension that a segment lacks is kept without it.
  void plan_cuboids(const Shape& shape, std::span<const std::optional<std::uint32_t>> kept,
                    std::size_t first_flag) {
    std::set<CuboidKey> planned;
    const auto plan = [&](const CuboidKey& wanted) {
      CuboidKey key;
      for (const std::uint32_t dimension : wanted) {
        if (kept[dimension]) {
          key.push_back(*kept[dimension]);
        }
      }
      if (planned.insert(key).second) {
        plan_cuboid(std::move(key));
      }
    };
    std::ranges::for_each(shape.cuboids, plan);
    if (targets_.empty()) {
      const CuboidKey& any = shape.cuboids.front();
      plan({any.end() - static_cast<std::ptrdiff_t>(kept.size() - first_flag), any.end()});
    }
  }

  void plan_seen_rows(const std::string& join) {
    if (std::ranges::count(targets_, join, &Target::lookup) > 0) {
      return;
    }
    Target target{.lookup = join};
    for (const auto& segment : segments_) {
      if (target.sources.emplace_back(segment->find_lookup(join)) == nullptr) {
        return;
      }
    }
    for (const std::uint32_t stored : target.sources.front()->dimensions()) {
      if (const auto dimension = keep_dimension(segments_.front()->dimensions()[stored].meaning())) {
        target.key.push_back(*dimension);
      }
    }
    targets_.push_back(std::move(target));
  }

  void unite(std::size_t index, storage::SegmentWriter& writer) {
    MergedDimension& dimension = dimensions_[index];
    std::vector<const storage::Dictionary*> dictionaries;
    for (std::size_t segment = 0; segment < segments_.size(); ++segment) {
      dictionaries.push_back(&segments_[segment]->dimensions()[dimension.in_segment[segment]]);
    }
    if (share_.index != 0) {
      dimension.united.emplace(dictionaries, [](const Column& /*batch*/) {});
      return;
    }
    storage::SegmentWriter::DictionaryWriter values(writer, index, dimension.meaning,
                                                    dictionaries.front()->type());
    dimension.united.emplace(dictionaries, [&](const Column& batch) { values.add(batch); });
    values.finish();
  }

  MergeInput input_from(std::size_t index, const Target& target) const {
    const Segment& segment = *segments_[index];
    const storage::StoredCuboid& cuboid = *target.sources[index];
    const CuboidKey own = key_in(index, target.key);
    MergeInput input{.cuboid = &cuboid, .in_order = same_order(segment, cuboid, own), .release = releases_};
    for (std::size_t field = 0; field < own.size(); ++field) {
      const MergedDimension& merged = dimensions_[target.key[field]];
      const storage::Dictionary& dictionary = segment.dimensions()[own[field]];
      input.fields.push_back({cuboid.field_of(own[field]).value(), merged.united->recode(dictionary)});
    }
    for (std::size_t state = 0; target.lookup.empty() && state < states_.size(); ++state) {
      input.states.push_back(segment.find_state(states_[state]).value());
    }
    return input;
  }

  KeyLayout layout_of(const CuboidKey& key) const {
    std::vector<std::size_t> sizes;
    for (const std::uint32_t dimension : key) {
      sizes.push_back(dimensions_[dimension].united.value().size());
    }
    return KeyLayout(sizes);
  }

  /// The key of `source`, a cuboid of the only segment, without the dimensions that none of `keys` has.
  CuboidKey key_covering(const storage::StoredCuboid& source, std::span<const CuboidKey> keys) const {
    std::map<std::size_t, std::uint32_t> by_field;
    for (const std::uint32_t dimension : keys | std::views::join) {
      by_field[source.field_of(dimensions_[dimension].in_segment.front()).value()] = dimension;
    }
    const auto in_order = by_field | std::views::values;
    return {in_order.begin(), in_order.end()};
  }

  /// Writes the new cuboids of the only segment as a build would, and takes them off the targets. Their
  /// source is then read once, not once for each, and the smaller are made from the larger.
  void roll_up_in_memory(storage::SegmentWriter& writer, const Resources& resources) {
    const auto is_new = [&](const Target& target) {
      return target.lookup.empty() &&
             !std::ranges::equal(target.sources.front()->dimensions(), key_in(0, target.key));
    };
    std::map<const storage::StoredCuboid*, std::vector<CuboidKey>> families;
    for (const Target& target : targets_ | std::views::filter(is_new)) {
      families[target.sources.front()].push_back(target.key);
    }
    std::vector<std::size_t> sizes;
    for (const MergedDimension& dimension : dimensions_) {
      sizes.push_back(dimension.united.value().size());
    }
    for (auto& [source, keys] : families) {
      const Target parent{.key = key_covering(*source, keys), .sources = {source}};
      const MergeInput input = input_from(0, parent);
      const KeyLayout layout = layout_of(parent.key);
      if (source->cells() > 0 && fits_in_memory(input, layout, resources.memory_bytes)) {
        keys.insert(keys.begin(), parent.key);
        CuboidTree(keys, sizes, writer, resources.memory_bytes, resources.control)
            .write_only_below(0, load_cuboid(input, layout, states_, resources));
        std::erase_if(targets_, [&](const Target& target) {
          return target.sources == parent.sources && is_new(target);
        });
      }
    }
  }

  void write(const Target& target, storage::SegmentWriter& writer, const Resources& resources) const {
    if (target.fraction.start == target.fraction.end) {
      writer.add_cuboid(target.lookup, target.key, {});
      return;
    }
    std::vector<MergeInput> inputs;
    for (std::size_t segment = 0; segment < segments_.size(); ++segment) {
      inputs.push_back(input_from(segment, target));
    }
    const auto states = std::span(states_).first(target.lookup.empty() ? states_.size() : 0);
    writer.add_cuboid(
        target.lookup, target.key,
        merge_cuboid(std::move(inputs), layout_of(target.key), states, writer, resources, target.fraction));
  }

  Segments segments_;
  Share share_;
  std::vector<MergedDimension> dimensions_;
  std::vector<StateSpec> states_;
  std::vector<Target> targets_;
  bool releases_ = false;
};

}  // namespace

Coverage coverage(const BoundCube& cube, const Segment& segment) {
  const Shape shape(cube);
  if (!std::ranges::all_of(shape.states,
                           [&](const StateSpec& state) { return segment.find_state(state).has_value(); })) {
    return Coverage::kLacksData;
  }
  std::vector<std::optional<std::size_t>> stored;
  for (const std::string& meaning : shape.dimensions) {
    stored.push_back(segment.find_dimension(meaning));
  }
  Coverage result = Coverage::kComplete;
  for (const CuboidKey& key : shape.cuboids) {
    CuboidKey own;
    for (const std::uint32_t dimension : key) {
      if (!stored[dimension]) {
        return Coverage::kLacksData;
      }
      own.push_back(*stored[dimension]);
    }
    const storage::StoredCuboid* cover = best_cover(segment, own);
    if (cover == nullptr) {
      return Coverage::kLacksData;
    }
    result = std::ranges::equal(cover->dimensions(), own) ? result : Coverage::kLacksCuboids;
  }
  return result;
}

void merge_share(const BoundCube& cube, Segments segments, Share share, WritableFile& file,
                 const Resources& resources) {
  SegmentMerge(cube, segments, share).write(file, resources);
}

Summary merge_segments(const BoundCube& cube, Segments segments, WritableFile& file,
                       const Resources& resources) {
  // A merge holds the new code of every value of every input. If those would take much of the budget, groups
  // of inputs are merged first, which leaves each value once a group.
  const std::uint64_t allowed = resources.memory_bytes / 2;
  std::vector<Segments> groups{segments.first(0)};
  for (std::uint64_t in_group = 0; const auto& segment : segments) {
    if (in_group += recode_bytes(*segment); in_group > allowed && groups.back().size() >= kMinFanIn) {
      groups.emplace_back(&segment, 0);
      in_group = recode_bytes(*segment);
    }
    groups.back() = {groups.back().data(), groups.back().size() + 1};
  }
  if (groups.size() == 1) {
    return SegmentMerge(cube, segments).write(file, resources);
  }
  std::vector<std::shared_ptr<const Segment>> merged;
  for (const Segments group : groups) {
    merged.push_back(spill(
        resources, [&](WritableFile& temporary) { SegmentMerge(cube, group).write(temporary, resources); }));
  }
  return merge_segments(cube, merged, file, resources);
}

}  // namespace cubit::build
