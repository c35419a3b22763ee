#include "build/lookups.hpp"

#include "base/parallel.hpp"
#include "build/branch.hpp"
#include "build/duplicate_keys.hpp"

namespace cubit::build {
namespace {

/// The id that `index` has for each code of `dictionary`.
Buffer<std::uint32_t> translate(const storage::Dictionary& dictionary, const ValueIndex& index) {
  Buffer<std::uint32_t> ids(dictionary.size(), index.size());
  if (dictionary.type() == index.values().type()) {
    Column values(dictionary.type());
    dictionary.decode(Rows::range(0, dictionary.size()), values);
    index.find(values, Rows::range(0, values.size()), ids.data());
  }
  return ids;
}

/// Compares the rows that a segment saw through a branch with those that it has now.
class Comparison {
 public:
  Comparison(const Branch& branch, const Segment& segment, const storage::StoredCuboid& seen)
      : branch_(branch), segment_(segment), seen_(seen) {
    for (std::size_t field = 0; field < seen.dimensions().size(); ++field) {
      if (field < branch.keys.parts().size()) {
        key_ids_.push_back(translate(dictionary(field), branch.keys.parts()[field]));
      } else if (const LookupColumn* now = branch.find(dictionary(field).meaning());
                 now && !now->keeps_history) {
        compared_.push_back({field, now, translate(dictionary(field), now->values)});
      }
    }
    reader_.open(seen);
  }

  std::optional<std::string> first_change() {
    Block<std::uint32_t> rows;
    for (std::size_t block = 0; block < seen_.index().blocks(); ++block) {
      reader_.seek(block);
      branch_.keys.find(reader_.size(), rows.data(), [&](std::size_t part, std::uint32_t* ids) {
        simd::kernels().look_up(key_ids_[part].data(), reader_.codes(part), reader_.size(), ids);
      });
      for (const auto& [field, now, ids] : compared_) {
        const std::uint32_t* codes = reader_.codes(field);
        for (std::size_t cell = 0; cell < reader_.size(); ++cell) {
          if (ids[codes[cell]] != now->ids[rows[cell]]) {
            const bool gone = rows[cell] == branch_.no_match();
            return describe(cell, gone ? "lost" : now == &branch_.columns.front() ? "gained" : "changed");
          }
        }
      }
    }
    return std::nullopt;
  }

 private:
  struct Compared {
    std::size_t field;
    const LookupColumn* now;
    Buffer<std::uint32_t> ids;
  };

  const storage::Dictionary& dictionary(std::size_t field) const {
    return segment_.dimensions()[seen_.dimensions()[field]];
  }

  std::string describe(std::size_t cell, std::string_view change) {
    std::vector<Column> key;
    for (std::size_t part = 0; part < key_ids_.size(); ++part) {
      dictionary(part).decode(Rows::range(reader_.codes(part)[cell], 1),
                              key.emplace_back(dictionary(part).type()));
    }
    return fmt::format("lookup '{}' {} the row with {}", branch_.node->table, change,
                       describe_key(*branch_.node, key, 0));
  }

  const Branch& branch_;
  const Segment& segment_;
  const storage::StoredCuboid& seen_;
  std::vector<Buffer<std::uint32_t>> key_ids_;
  std::vector<Compared> compared_;
  storage::BlockReader reader_;
};

}  // namespace

Lookups::Lookups(sql::Database& database, const BoundCube& cube, std::span<const std::string> rows,
                 Control& control)
    : impl_(new Impl{cube, Shape(cube), ModelSql(cube.model, rows)}) {
  std::vector<int> nodes;
  for (int node = 1; node < static_cast<int>(cube.model.nodes.size()); ++node) {
    if (cube.model.nodes[node].parent == 0) {
      nodes.push_back(node);
    }
  }
  std::vector<std::optional<Branch>> branches(nodes.size());
  std::vector<std::vector<storage::RepeatingJoin>> repeating(nodes.size());
  parallel_for(nodes.size(), [&](std::size_t i) {
    repeating[i] = find_repeating_joins(database, cube.model, impl_->sql, nodes[i], control);
    if (repeating[i].empty()) {
      branches[i] = read_branch(database, *impl_, nodes[i], control);
    }
  });
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (std::optional<Branch>& branch = branches[i]) {
      impl_->branches.push_back(std::move(*branch));
    }
    std::ranges::move(repeating[i], std::back_inserter(impl_->repeating_joins));
  }
}

Lookups::~Lookups() = default;

std::size_t Lookups::bytes() const {
  std::size_t total = 0;
  for (const Branch& branch : impl_->branches) {
    for (const ValueIndex& part : branch.keys.parts()) {
      total += part.bytes();
    }
    for (const LookupColumn& column : branch.columns) {
      total += column.values.bytes() + column.ids.bytes();
    }
  }
  return total;
}

std::optional<std::string> Lookups::change_since(const Segment& segment) const {
  const auto differs = [](const auto& joins, const storage::RepeatingJoin& join) {
    return std::ranges::find(joins, join) == joins.end();
  };
  const auto& then = segment.source().repeating_joins;
  const auto& now = impl_->repeating_joins;
  if (std::ranges::any_of(then, [&](const auto& join) { return differs(now, join); }) ||
      std::ranges::any_of(now, [&](const auto& join) { return differs(then, join); })) {
    return "a table that is joined one-to-many changed";
  }
  for (const Branch& branch : impl_->branches) {
    const storage::StoredCuboid* seen = segment.find_lookup(branch.node->meaning);
    if (seen != nullptr && !branch.node->as_built) {
      if (std::optional<std::string> change = Comparison(branch, segment, *seen).first_change()) {
        return change;
      }
    }
  }
  return std::nullopt;
}

}  // namespace cubit::build
