#include "build/encode/shared_encoder.hpp"

#include "base/codec/integers.hpp"
#include "build/locking.hpp"

namespace cubit::build {
namespace {

constexpr unsigned kShardBits = 4;
constexpr std::size_t kShards = 1 << kShardBits;
constexpr std::size_t kMaxKnownValues = 1 << 15;

Buffer<std::uint32_t> order_by_shard(std::span<const std::uint64_t> hashes,
                                     std::vector<std::uint32_t>& bounds) {
  Block<std::uint32_t> shard_of;
  std::ranges::transform(hashes, shard_of.begin(),
                         [](std::uint64_t hash) { return hash >> (64 - kShardBits); });
  return order_by_bucket({shard_of.data(), hashes.size()}, kShards, bounds);
}

}  // namespace

SharedEncoder::SharedEncoder(Type type) : type_(type) {
  for (std::size_t shard = 0; shard < kShards; ++shard) {
    shards_.emplace_back(type);
  }
}

void SharedEncoder::encode_in(Shard& shard, const Column& values, Rows rows, const std::uint64_t* hashes,
                              std::uint32_t* codes) {
  const std::size_t old_bytes = shard.index.bytes();
  shard.index.insert(values, rows, hashes, codes);
  if (const std::size_t added = shard.index.size() - shard.codes.size(); added > 0) {
    std::uint32_t code = size_.fetch_add(added);
    std::generate_n(shard.codes.extend(added), added, [&] { return code++; });
    bytes_ += shard.index.bytes() - old_bytes + added * sizeof(code);
  }
  simd::kernels().look_up(shard.codes.data(), codes, rows.size(), codes);
}

void SharedEncoder::encode(const Column& values, std::span<const std::uint32_t> rows, std::uint32_t* codes) {
  Block<std::uint64_t> hashes;
  hash_values(values, Rows::list(rows), hashes.data());
  std::vector<std::uint32_t> bounds;
  const Buffer<std::uint32_t> order = order_by_shard({hashes.data(), rows.size()}, bounds);
  Block<std::uint32_t> sorted_rows;
  Block<std::uint64_t> sorted_hashes;
  Block<std::uint32_t> sorted_codes;
  gather(rows.data(), Rows::list(order), sorted_rows.data());
  gather(hashes.data(), Rows::list(order), sorted_hashes.data());

  visit_unlocked_first(
      kShards,
      [&](std::size_t shard) { return bounds[shard] == bounds[shard + 1] ? nullptr : &shards_[shard].mutex; },
      [&](std::size_t shard) {
        const std::size_t first = bounds[shard];
        encode_in(shards_[shard], values, Rows::list({sorted_rows.data() + first, bounds[shard + 1] - first}),
                  sorted_hashes.data() + first, sorted_codes.data() + first);
      });
  for (std::size_t i = 0; i < order.size(); ++i) {
    codes[order[i]] = sorted_codes[i];
  }
}

void SharedEncoder::encode_keys(const Column& keys, const SubsetRanker& ranker, Rows rows,
                                std::uint32_t* codes) {
  const std::scoped_lock lock(keys_mutex_);
  keys_ = &keys;
  key_ranker_ = &ranker;
  code_of_key_.resize(keys.size(), kUnknown);
  gather(code_of_key_.data(), rows, codes);
  rows.for_each([&](std::size_t i, std::size_t row) {
    if (codes[i] == kUnknown) {
      if (code_of_key_[row] == kUnknown) {
        code_of_key_[row] = size_++;
        keys_met_.push_back(row);
      }
      codes[i] = code_of_key_[row];
    }
  });
}

void SharedEncoder::find(const Column& values, std::uint32_t* codes) const {
  Block<std::uint64_t> hashes;
  hash_values(values, Rows::range(0, values.size()), hashes.data());
  std::vector<std::uint32_t> bounds;
  const Buffer<std::uint32_t> order = order_by_shard({hashes.data(), values.size()}, bounds);
  Block<std::uint32_t> ids;
  for (std::size_t i = 0; i < kShards; ++i) {
    const Shard& shard = shards_[i];
    const Rows rows = Rows::list(order).slice(bounds[i], bounds[i + 1] - bounds[i]);
    shard.index.find(values, rows, ids.data());
    rows.for_each([&](std::size_t position, std::size_t row) {
      codes[row] = ids[position] < shard.codes.size() ? shard.codes[ids[position]] : kUnknown;
    });
  }
}

Column SharedEncoder::arrange(std::span<const std::uint32_t> places, std::size_t size) const {
  Column arranged(type_, size);
  with_layout(type_.layout(), [&]<class T>() {
    for (const Shard& shard : shards_) {
      for (std::size_t id = 0; id < shard.codes.size(); ++id) {
        if (const std::uint32_t place = places[shard.codes[id]]; place != kUnknown) {
          arranged.values<T>()[place] = shard.index.values().values<T>()[id];
        }
      }
    }
  });
  return arranged;
}

Ranking<Column> SharedEncoder::finish() const {
  Ranking<Column> ranking;
  if (keys_ != nullptr && keys_met_.size() == size_) {
    ranking = key_ranker_->rank(*keys_, keys_met_);
  } else {
    Column values(type_);
    if (keys_ != nullptr) {
      values.append_views(*keys_, Rows::list(keys_met_));
    }
    for (const Shard& shard : shards_) {
      values.append_views(shard.index.values(), Rows::range(0, shard.index.size()));
    }
    ranking = rank_values(values, Equality::kBits);
  }
  Buffer<std::uint32_t> final_codes(size_);
  const std::uint32_t* rank = ranking.ranks.data();
  for (const std::uint32_t row : keys_met_) {
    final_codes[code_of_key_[row]] = *rank++;
  }
  for (const Shard& shard : shards_) {
    for (const std::uint32_t code : shard.codes) {
      final_codes[code] = *rank++;
    }
  }
  return {std::move(ranking.distinct), std::move(final_codes)};
}

void SharedEncoder::Client::encode(const Column& values, Rows rows, std::uint32_t* codes) {
  known_.find(values, rows, codes);
  simd::kernels().look_up(known_codes_.data(), codes, rows.size(), codes);
  if (simd::kernels().extent_u32(codes, rows.size()).max != kUnknown) {
    return;
  }
  Block<std::uint32_t> positions;
  Block<std::uint32_t> new_rows;
  Block<std::uint32_t> new_codes;
  std::size_t count = 0;
  rows.for_each([&](std::size_t i, std::size_t row) {
    positions[count] = i;
    new_rows[count] = row;
    count += codes[i] == kUnknown ? 1 : 0;
  });
  shared_.encode(values, {new_rows.data(), count}, new_codes.data());
  for (std::size_t i = 0; i < count; ++i) {
    codes[positions[i]] = new_codes[i];
  }
  if (known_.size() < kMaxKnownValues) {
    known_.insert(values, Rows::list({new_rows.data(), count}), positions.data());
    known_.index_directly();
    known_codes_.resize(known_.size() + std::size_t{1}, kUnknown);
    for (std::size_t i = 0; i < count; ++i) {
      known_codes_[positions[i]] = new_codes[i];
    }
  }
}

}  // namespace cubit::build
