#include "spark/splits.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace cubit::spark {
namespace {

/// A task takes longer to start than to read less than this.
constexpr std::uint64_t kLeastSplitBytes = 8 << 20;
constexpr std::uint64_t kMostSplits = 10'000;

/// A file that is at most this fraction of a split goes whole into one.
constexpr std::uint64_t kWholeFilesInSplit = 4;

std::uint64_t divided_up(std::uint64_t amount, std::uint64_t by) {
  return amount / by + (amount % by == 0 ? 0 : 1);
}

std::uint64_t size_of_splits(std::span<const FileRows> rows, std::size_t slots, std::uint64_t split_bytes) {
  std::uint64_t total = 1;
  for (const FileRows& some : rows) {
    for (const source::Part& part : some.parts) {
      total += part.bytes;
    }
  }
  const std::uint64_t rounds = divided_up(divided_up(total, split_bytes), slots);
  return std::max(divided_up(total, std::min(rounds * slots, kMostSplits)),
                  std::min(split_bytes, kLeastSplitBytes));
}

}  // namespace

std::string FileRows::select_from(const std::string& files) const {
  return fmt::format("SELECT * FROM (SELECT {} FROM ({})) WHERE {}", values, files,
                     predicate.empty() ? "true" : predicate);
}

std::vector<std::string> split_rows(std::span<const FileRows> rows, std::size_t slots,
                                    std::uint64_t split_bytes, Control& control) {
  const std::uint64_t size = size_of_splits(rows, slots, split_bytes);
  std::map<std::uint64_t, std::vector<std::string>> selects;
  std::uint64_t start = 0;  // Of a file, if all lay end to end.
  for (const FileRows& some : rows) {
    std::map<std::uint64_t, std::vector<source::Part>> whole;
    for (const source::Part& part : some.parts) {
      const std::uint64_t end = start + part.bytes;
      if (part.bytes <= size / kWholeFilesInSplit || !some.source->select_slice(part, 0, 0)) {
        whole[(start + part.bytes / 2) / size].push_back(part);
      } else {
        const UInt128 count = some.source->expected_rows({&part, 1}, control);
        const auto row_at = [&](std::uint64_t byte) {
          return static_cast<std::uint64_t>(count * (std::clamp(byte, start, end) - start) / part.bytes);
        };
        for (std::uint64_t split = start / size; split * size < end; ++split) {
          const auto slice =
              some.source->select_slice(part, row_at(split * size), row_at((split + 1) * size));
          selects[split].push_back(some.select_from(slice.value()));
        }
      }
      start = end;
    }
    for (const auto& [split, parts] : whole) {
      selects[split].push_back(some.select_from(some.source->select(parts, "", control)));
    }
  }
  std::vector<std::string> splits;
  splits.reserve(selects.size());
  for (const auto& [split, some] : selects) {
    splits.push_back('(' + join(some, ") UNION ALL (") + ')');
  }
  return splits;
}

}  // namespace cubit::spark
