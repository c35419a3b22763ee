#include "storage/dictionary.hpp"

#include "base/codec/values.hpp"
#include "base/parallel.hpp"
#include "base/search.hpp"

namespace cubit::storage {

std::uint64_t Dictionary::bytes() const {
  std::uint64_t total = 0;
  for (const Section page : entry_.pages) {
    total += page.size;
  }
  return total;
}

Column Dictionary::read_values(std::span<const Section> pages, std::size_t index, std::size_t total) const {
  Column values(type(), std::min(kBlockSize, total - index * kBlockSize));
  ByteReader in = file_.read(pages[index]);
  unpack_values(in, Order::kAscending, values);
  return values;
}

Column Dictionary::read_page(std::size_t index) const {
  return read_values(entry_.pages, index, entry_.values);
}

std::uint32_t Dictionary::bound(const Value& value, bool past_equal) const {
  const auto start_of = [&](std::size_t index) -> std::pair<const Column&, std::size_t> {
    if (guide_.empty()) {
      return {page(index), 0};
    }
    const std::size_t sheet = index / kBlockSize;
    return {guide_[sheet].get([&] { return read_values(entry_.guide, sheet, pages_.size()); }),
            index % kBlockSize};
  };
  return with_layout(type().layout(), [&]<class T>() -> std::uint32_t {
    const auto is_before = [past_equal, wanted = value_as<T>(value)](const T& held) {
      return past_equal ? !sql_less(wanted, held) : sql_less(held, wanted);
    };
    const std::size_t begun = first_failing(pages_.size(), [&](std::size_t index) {
      const auto [column, row] = start_of(index);
      return is_before(column.template values<T>()[row]);
    });
    if (begun == 0) {
      return 0;
    }
    const std::span<const T> last = page(begun - 1).template values<T>();
    return (begun - 1) * kBlockSize + (std::ranges::partition_point(last, is_before) - last.begin());
  });
}

void Dictionary::decode(Rows codes, Column& values) const {
  const std::size_t first = values.size();
  values.resize(first + codes.size());
  if (codes.size() >= 16 * kBlockSize && codes.size() * 8 >= entry_.values) {
    parallel_for(pages_.size(), [&](std::size_t index) { page(index); });
  }
  with_layout(type().layout(), [&]<class T>() {
    T* decoded = values.values<T>().data() + first;
    const T* only_page = pages_.size() == 1 ? page(0).values<T>().data() : nullptr;
    codes.for_each([&, count = entry_.values](std::size_t i, std::size_t code) {
      if (code >= count) {
        values.set_null(first + i);
      } else {
        decoded[i] =
            only_page != nullptr ? only_page[code] : page(code / kBlockSize).values<T>()[code % kBlockSize];
      }
    });
  });
}

}  // namespace cubit::storage
