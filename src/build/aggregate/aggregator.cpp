#include "build/aggregate/aggregator.hpp"

#include "cells/regroup.hpp"

namespace cubit::build {
namespace {

constexpr std::size_t kMaxDenseSlots = 1 << 24;

}  // namespace

Aggregator::Aggregator(const Shape& shape, CuboidKey key, std::size_t max_dense_bytes)
    : shape_(shape),
      key_(std::move(key)),
      max_dense_slots_(
          std::min(max_dense_bytes / (shape.states.size() * sizeof(std::int64_t)), kMaxDenseSlots)),
      bounds_(key_.size()) {}

bool Aggregator::fits(std::span<const CodeCount> counts, std::span<const std::size_t> bounds) const {
  return std::ranges::equal(key_, bounds, [&](std::uint32_t dimension, std::size_t bound) {
    return counts[dimension].used <= bound;
  });
}

/// Leaves each field as many spare bits as fit without another word.
KeyLayout Aggregator::layout_with_headroom(std::span<const CodeCount> counts) const {
  const auto with_spare = [&](unsigned bits) {
    std::vector<std::size_t> sizes;
    for (std::size_t field = 0; field < key_.size(); ++field) {
      sizes.push_back(std::min(bounds_[field] << bits, counts[key_[field]].limit));
    }
    return KeyLayout(sizes);
  };
  const std::size_t words = with_spare(0).words();
  for (unsigned bits = 24;; --bits) {
    if (KeyLayout layout = with_spare(bits); layout.words() <= words) {
      return layout;
    }
  }
}

void Aggregator::start_generation(std::span<const CodeCount> counts) {
  std::size_t slots = 1;
  for (std::size_t field = 0; field < key_.size(); ++field) {
    // Most dimensions show all their values in the first rows. One that has grown since will grow again.
    if (const auto [used, limit] = counts[key_[field]]; used > bounds_[field]) {
      bounds_[field] = std::min(std::max(used, bounds_[field] * 2), limit);
    }
    slots = std::min(slots * bounds_[field], kMaxDenseSlots + 1);
  }
  if (slots <= max_dense_slots_) {
    generations_.push_back(make_dense_generation(shape_, key_, bounds_));
    return;
  }
  KeyLayout layout = layout_with_headroom(counts);
  std::ranges::transform(layout.fields(), bounds_.begin(),
                         [](const KeyField& field) { return field.mask() + 1; });
  generations_.push_back(make_hashed_generation(shape_, key_, std::move(layout)));
}

void Aggregator::add(const EncodedRows& rows, std::span<const CodeCount> counts, Lane& lane) {
  if (lane.lane_ == nullptr || !fits(counts, lane.bounds_)) {
    const std::scoped_lock lock(mutex_);
    if (generations_.empty() || !fits(counts, bounds_)) {
      start_generation(counts);
    }
    lane.bounds_ = bounds_;
    lane.lane_ = &generations_.back()->add_lane();
  }
  cell_bytes_ += lane.lane_->add(rows);
}

Cells Aggregator::finish(std::span<const Buffer<std::uint32_t>> final_codes,
                         std::span<const std::size_t> sizes, Control& control) && {
  std::vector<const std::uint32_t*> key_codes;
  std::vector<std::size_t> key_sizes;
  for (const std::uint32_t dimension : key_) {
    key_codes.push_back(final_codes[dimension].data());
    key_sizes.push_back(sizes[dimension]);
  }
  const KeyLayout layout(key_sizes);
  std::vector<CellChunk> chunks;
  for (const auto& generation : generations_) {
    generation->finish(key_codes, layout, chunks, control);
  }
  generations_.clear();
  return regroup(std::move(chunks), layout, control);
}

}  // namespace cubit::build
