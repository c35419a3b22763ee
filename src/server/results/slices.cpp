#include "server/results/slices.hpp"

#include <vector>

#include "base/parallel.hpp"

namespace cubit::results {
namespace {

constexpr std::size_t kSliceRows = 2048;
constexpr std::size_t kSlicesPerThread = 4;

/// Wide or long rows are not held many slices at a time.
constexpr std::size_t kMaxHeldBytes = 32 << 20;

}  // namespace

void write_in_slices(std::span<const Column> batch, Rows rows, std::size_t threads, std::string& out,
                     const SliceWriter& write, const std::function<void()>& written) {
  const auto write_slice = [&](std::size_t position, std::string& text) {
    const Rows some = rows.slice(position, std::min(kSliceRows, rows.size() - position));
    if (some.is_range() && some.size() == batch.front().size()) {
      return write(batch, position, text);
    }
    std::vector<Column> slice;
    slice.reserve(batch.size());
    for (const Column& column : batch) {
      slice.emplace_back(column.type()).append_views(column, some);
    }
    write(slice, position, text);
  };
  std::vector<std::string> texts;
  for (std::size_t position = 0, slice_bytes = kMaxHeldBytes; position < rows.size();) {
    const std::size_t slices = std::min({(rows.size() - position + kSliceRows - 1) / kSliceRows,
                                         threads * kSlicesPerThread, kMaxHeldBytes / (slice_bytes + 1)});
    if (threads == 1 || slices < 2) {
      const std::size_t before = out.size();
      write_slice(position, out);
      slice_bytes = out.size() - before;
      position += kSliceRows;
      written();
      continue;
    }
    texts.resize(slices);
    parallel_for(slices, [&](std::size_t slice) {
      // On its own stack, a string's length does not share a cache line with its neighbours'.
      std::string text = std::move(texts[slice]);
      text.clear();
      write_slice(position + slice * kSliceRows, text);
      texts[slice] = std::move(text);
    });
    for (const std::string& text : texts) {
      out += text;
      slice_bytes = text.size();
      written();
    }
    position += slices * kSliceRows;
  }
}

}  // namespace cubit::results
