#include "build/distinct/numbering.hpp"

#include <ranges>

#include "base/codec/integers.hpp"
#include "measure/collections/id_sets.hpp"
#include "measure/tuples.hpp"

namespace cubit::build {

void Numbering::Client::encode(const Column& values, Rows rows, std::int64_t* ids) {
  Block<std::uint32_t> codes;
  encoder_.encode(values, rows, codes.data());
  rows.for_each([&](std::size_t i, std::size_t row) {
    ids[row] = std::int64_t{GlobalDictionary::kWindowIds} + codes[i];
  });
}

void Numbering::Client::number(const Column& values, Column& ids) {
  const std::size_t count = values.size();
  ids.resize(count);
  const std::span<std::int64_t> numbers = ids.values<std::int64_t>();
  std::ranges::fill(numbers, 0);
  if (values.nulls() != nullptr) {
    std::copy_n(values.nulls(), count, ids.mutable_nulls().begin());
    if (std::ranges::count(ids.mutable_nulls(), 0) == 0) {
      return;
    }
  }
  Column canonical_values(values.type());
  if (values.type().layout() == Layout::kDouble) {
    canonical_values.resize(count);
    std::ranges::transform(values.values<double>(), canonical_values.values<double>().begin(), canonical);
  }
  const std::optional<std::int64_t> window =
      values.type().layout() == Layout::kInt64 ? shared_.dictionary_.window(values) : std::nullopt;
  for (std::size_t first = 0; first < count; first += kBlockSize) {
    Block<std::uint32_t> outside;
    std::size_t found = 0;
    for (std::size_t row = first; row < std::min(first + kBlockSize, count); ++row) {
      if (values.is_null(row)) {
        continue;
      }
      const std::uint64_t offset =
          window ? static_cast<std::uint64_t>(values.values<std::int64_t>()[row]) - *window : UINT64_MAX;
      numbers[row] = static_cast<std::int64_t>(offset);
      outside[found] = row;
      found += offset < GlobalDictionary::kWindowIds ? 0 : 1;
    }
    if (found > 0) {
      encode(canonical_values.size() > 0 ? canonical_values : values, Rows::list({outside.data(), found}),
             numbers.data());
    }
  }
}

void Numbering::commit(Control& control) {
  final_ids_ = dictionary_.number(*encoder_, control);
  encoder_.reset();
  constexpr std::size_t kFirst = GlobalDictionary::kWindowIds;
  if (std::ranges::equal(final_ids_, std::views::iota(kFirst, kFirst + final_ids_.size()))) {
    final_ids_ = {};
  }
}

void Numbering::renumber(std::unique_ptr<States>& sets) const {
  if (!final_ids_.empty()) {
    sets = renumber_ids(*sets, GlobalDictionary::kWindowIds, final_ids_);
  }
}

}  // namespace cubit::build
