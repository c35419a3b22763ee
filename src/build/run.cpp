#include "build/run.hpp"

#include <functional>

#include "base/parallel.hpp"
#include "base/short_text.hpp"
#include "build/cuboid_tree.hpp"

namespace cubit::build {
namespace {

/// For two dictionaries, where only the last value can be NULL. Those of numbers cost little to write twice.
bool are_same_texts(const Column& left, const Column& right) {
  return left.type() == right.type() && left.type().layout() == Layout::kString &&
         left.size() == right.size() && left.size() > 0 &&
         left.is_null(left.size() - 1) == right.is_null(left.size() - 1) &&
         std::ranges::equal(left.values<std::string_view>(), right.values<std::string_view>(), same_text);
}

/// The dimensions of a run's segment: those of its Shape, then what only the seen lookup rows have.
class Dictionaries {
 public:
  explicit Dictionaries(const Shape& shape) : meanings_(shape.dimensions), rankers_(meanings_.size()) {}

  std::size_t size() const { return meanings_.size(); }

  /// Says how to get a dimension's values and final codes, and gives its index.
  std::uint32_t define(const std::string& meaning, std::function<Ranking<Column>()> rank) {
    const std::size_t index = std::ranges::find(meanings_, meaning) - meanings_.begin();
    if (index == size()) {
      meanings_.push_back(meaning);
      rankers_.emplace_back();
    }
    rankers_[index] = std::move(rank);
    return index;
  }

  /// A join key that is also a dimension has the same values twice.
  void write(storage::SegmentWriter& writer) {
    std::vector<Ranking<Column>> rankings(size());
    parallel_for(size(), [&](std::size_t dimension) { rankings[dimension] = rankers_[dimension](); });
    std::vector<std::size_t> first_alike(size());
    parallel_for(size(), [&](std::size_t dimension) {
      const Column& values = rankings[dimension].distinct;
      while (first_alike[dimension] < dimension &&
             !are_same_texts(rankings[first_alike[dimension]].distinct, values)) {
        ++first_alike[dimension];
      }
      if (first_alike[dimension] == dimension) {
        writer.write_dictionary(dimension, meanings_[dimension], values);
      }
    });
    for (std::size_t dimension = 0; dimension < size(); ++dimension) {
      if (first_alike[dimension] != dimension) {
        writer.share_dictionary(dimension, meanings_[dimension], first_alike[dimension]);
      }
      sizes.push_back(rankings[dimension].distinct.size());
      final_codes.push_back(std::move(rankings[dimension].ranks));
    }
  }

  std::vector<Buffer<std::uint32_t>> final_codes;
  std::vector<std::size_t> sizes;

 private:
  std::vector<std::string> meanings_;
  std::vector<std::function<Ranking<Column>()>> rankers_;
};

Cells seen_cells(const SeenRows& seen, const CuboidKey& key, const Dictionaries& dictionaries,
                 Control& control) {
  std::vector<const Buffer<std::uint32_t>*> ranks;
  std::vector<std::size_t> sizes;
  for (const std::uint32_t dimension : key) {
    ranks.push_back(&dictionaries.final_codes[dimension]);
    sizes.push_back(dictionaries.sizes[dimension]);
  }
  return seen.cells(ranks, sizes, control);
}

}  // namespace

std::optional<LookupOrigin> find_in_lookups(const Lookups::Impl& lookups, std::string_view meaning) {
  for (std::size_t branch = 0; branch < lookups.branches.size(); ++branch) {
    if (const LookupColumn* column = lookups.branches[branch].find(meaning)) {
      return LookupOrigin{branch, column};
    }
  }
  return std::nullopt;
}

Run::Run(const Lookups::Impl& lookups, GlobalDictionaries& dictionaries, std::size_t max_bytes)
    : lookups_(lookups),
      inputs_(lookups.shape, dictionaries),
      finest_(finest_cuboids(lookups.shape.cuboids)) {
  for (const std::string& meaning : lookups.shape.dimensions) {
    const std::size_t dimension = origins_.size();
    encoders_.push_back(
        origins_.emplace_back(find_in_lookups(lookups, meaning))
            ? nullptr
            : std::make_unique<SharedEncoder>(dimension < lookups.cube.dimensions.size()
                                                  ? lookups.cube.dimensions[dimension].expr.type
                                                  : Type{TypeId::kBoolean}));
  }
  for (const std::size_t cuboid : finest_) {
    aggregators_.emplace_back(lookups.shape, lookups.shape.cuboids[cuboid], max_bytes / finest_.size());
  }
}

Run::Thread& Run::add_thread() {
  const std::scoped_lock lock(adding_thread_);
  Thread& thread = threads_.emplace_back(Inputs::Thread(inputs_));
  thread.staged.codes.resize(encoders_.size());
  for (const Type type : lookups_.shape.input_types) {
    thread.staged.inputs.emplace_back(type);
  }
  thread.encoders.resize(encoders_.size());
  for (std::size_t dimension = 0; dimension < encoders_.size(); ++dimension) {
    if (encoders_[dimension]) {
      thread.encoders[dimension].emplace(*encoders_[dimension]);
    }
  }
  thread.lanes.resize(aggregators_.size());
  thread.bounds.resize(lookups_.shape.states.size());
  return thread;
}

void Run::flush(Thread& thread) {
  EncodedRows& staged = thread.staged;
  if (staged.size == 0) {
    return;
  }
  thread.inputs.make(staged.inputs);
  for (std::size_t state = 0; state < thread.bounds.size(); ++state) {
    if (storage::has_bounds(lookups_.shape.states[state])) {
      thread.bounds[state].add(bounds_of(staged.inputs[lookups_.shape.state_inputs[state].value()]));
    }
  }
  std::vector<CodeCount> counts;
  for (std::size_t dimension = 0; dimension < encoders_.size(); ++dimension) {
    const std::optional<LookupOrigin>& origin = origins_[dimension];
    const std::uint32_t highest = simd::kernels().extent_u32(staged.codes[dimension].data(), staged.size).max;
    counts.push_back({highest + std::size_t{1}, origin ? origin->column->values.size() : UINT32_MAX});
  }
  for (std::size_t i = 0; i < aggregators_.size(); ++i) {
    aggregators_[i].add(staged, counts, thread.lanes[i]);
  }
  thread.rows += std::exchange(staged.size, 0);
  std::ranges::for_each(staged.codes, &Buffer<std::uint32_t>::clear);
  std::ranges::for_each(staged.inputs, &Column::clear);
}

std::size_t Run::bytes() const {
  std::size_t total = inputs_.bytes();
  for (const Aggregator& aggregator : aggregators_) {
    total += aggregator.cell_bytes();
  }
  for (const auto& encoder : encoders_) {
    total += encoder ? encoder->bytes() : 0;
  }
  return total;
}

storage::SourceFacts Run::source_facts(const Seen& seen) const {
  storage::SourceFacts source{.dropped_rows = seen.dropped_rows, .repeating_joins = lookups_.repeating_joins};
  for (const Thread& thread : threads_) {
    source.rows += thread.rows;
  }
  for (std::size_t state = 0; state < lookups_.shape.states.size(); ++state) {
    if (const StateSpec& spec = lookups_.shape.states[state]; storage::has_bounds(spec)) {
      Bounds& bounds = source.bounds.emplace_back(spec.input).bounds;
      std::ranges::for_each(threads_, [&](const Thread& thread) { bounds.add(thread.bounds[state]); });
    }
  }
  return source;
}

Summary Run::write(WritableFile& file, const Seen& seen, bool last, std::uint64_t memory_bytes,
                   Control& control) && {
  parallel_for(threads_.size(), [&](std::size_t i) { flush(threads_[i]); });
  const storage::SourceFacts source = source_facts(seen);

  Dictionaries dictionaries(lookups_.shape);
  for (std::size_t dimension = 0; dimension < encoders_.size(); ++dimension) {
    if (const SharedEncoder* encoder = encoders_[dimension].get()) {
      dictionaries.define(lookups_.shape.dimensions[dimension], [=] { return encoder->finish(); });
    }
  }
  std::deque<SeenRows> seen_rows;
  std::vector<CuboidKey> seen_keys;
  for (const Branch& branch : lookups_.branches) {
    const SeenRows& rows = seen_rows.emplace_back(branch, seen.keys_of(seen_rows.size()));
    CuboidKey& key = seen_keys.emplace_back();
    for (std::size_t field = 0; field < rows.fields(); ++field) {
      key.push_back(dictionaries.define(rows.meaning(field), [&rows, &branch, field, last] {
        const std::span<const ValueIndex> parts = branch.keys.parts();
        return last || field >= parts.size() ? rows.rank(field)
                                             : Ranking<Column>{Column(parts[field].values().type())};
      }));
    }
  }

  storage::SegmentWriter writer(file, dictionaries.size(), lookups_.shape.states);
  dictionaries.write(writer);
  parallel_for(seen_rows.size(), [&](std::size_t branch) {
    writer.write_cuboid(
        lookups_.branches[branch].node->meaning, seen_keys[branch],
        last ? seen_cells(seen_rows[branch], seen_keys[branch], dictionaries, control) : Cells());
  });
  seen_rows.clear();
  threads_.clear();
  encoders_.clear();
  inputs_.commit_ids(control);

  const CuboidTree tree(lookups_.shape.cuboids, dictionaries.sizes, writer, memory_bytes, control);
  for (std::size_t i = 0; i < finest_.size(); ++i) {
    tree.write(finest_[i],
               inputs_.renumber(
                   std::move(aggregators_[i]).finish(dictionaries.final_codes, dictionaries.sizes, control)));
  }
  return writer.finish(source);
}

}  // namespace cubit::build
