#include "query/lookup_copy.hpp"

#include "base/parallel.hpp"
#include "build/branch.hpp"

namespace cubit::query {

LookupCopy::LookupCopy(std::shared_ptr<const Segment> segment, const ModelNode& node, std::string identity)
    : segment_(std::move(segment)),
      identity_(std::move(identity)),
      codes_(segment_->dimensions().size()),
      keys_(build::key_types(node)) {
  std::vector<Column> keys;
  for (const JoinKey& key : node.keys) {
    const std::size_t dimension = segment_->find_dimension(key.primary.meaning).value();
    segment_->dimensions()[dimension].decode(Rows::list(codes(dimension)),
                                             keys.emplace_back(key.primary.type));
  }
  keys_ = build::index_keys(node, keys);
}

const Buffer<std::uint32_t>& LookupCopy::codes(std::size_t dimension) const {
  return codes_[dimension].get([&] {
    const storage::StoredCuboid& rows = segment_->cuboids().front();
    storage::BlockReader reader;
    reader.open(rows);
    Buffer<std::uint32_t> all;
    for (std::size_t block = 0; block < rows.index().blocks(); ++block) {
      reader.seek(block);
      all.append({reader.codes(rows.field_of(dimension).value()), reader.size()});
    }
    return all;
  });
}

Column LookupCopy::find(std::span<const Column* const> keys, const BoundExpr& column) const {
  const std::size_t count = keys.front()->size();
  Buffer<std::uint32_t> found(count);
  constexpr std::size_t kTaskKeys = 4 * kBlockSize;
  parallel_for((count + kTaskKeys - 1) / kTaskKeys, [&](std::size_t task) {
    const Rows some = Rows::range(task * kTaskKeys, std::min(kTaskKeys, count - task * kTaskKeys));
    keys_.find(some.size(), &found[some[0]], [&](std::size_t part, std::uint32_t* ids) {
      keys_.parts()[part].find(*keys[part], some, ids);
    });
  });
  const std::size_t dimension = segment_->find_dimension(column.meaning).value();
  const storage::Dictionary& dictionary = segment_->dimensions()[dimension];
  const Buffer<std::uint32_t>& code_of_row = codes(dimension);
  for (std::uint32_t& row : found) {
    row = row < code_of_row.size() ? code_of_row[row] : dictionary.value_count();
  }
  Column values(column.type);
  dictionary.decode(Rows::list(found), values);
  values.keep_alive(segment_);
  return values;
}

}  // namespace cubit::query
