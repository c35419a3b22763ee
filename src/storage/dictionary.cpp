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

Column Dictionary::read_page(std::size_t index) const {
  Column values(type(), std::min<std::size_t>(kBlockSize, entry_.values - index * kBlockSize));
  ByteReader in = file_.read(entry_.pages[index]);
  unpack_values(in, Order::kAscending, values);
  return values;
}

std::uint32_t Dictionary::bound(const Value& value, bool past_equal) const {
  return with_layout(type().layout(), [&]<class T>() {
    const T wanted = value_as<T>(value);
    return first_failing(value_count(), [&](std::uint32_t code) {
      const T held = page(code / kBlockSize).values<T>()[code % kBlockSize];
      return past_equal ? !sql_less(wanted, held) : sql_less(held, wanted);
    });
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
    codes.for_each([&](std::size_t i, std::size_t code) {
      if (code < entry_.values) {
        decoded[i] = page(code / kBlockSize).values<T>()[code % kBlockSize];
      } else {
        values.set_null(first + i);
      }
    });
  });
}

}  // namespace cubit::storage
