#include "measure/collections/id_sets.hpp"

#include <roaring.h>

#include <cstddef>
#include <cstring>
#include <new>

#include "base/text.hpp"
#include "measure/collections/integer_sets.hpp"

namespace cubit {
namespace {

/// Below this, a list takes less room than a bitmap's containers, and less time to unite.
constexpr std::size_t kMaxListedIds = 1024;

struct FreeBitmap {
  void operator()(roaring_bitmap_t* bitmap) const { roaring_bitmap_free(bitmap); }
};
using Bitmap = std::unique_ptr<roaring_bitmap_t, FreeBitmap>;

Bitmap own(roaring_bitmap_t* bitmap) {
  if (bitmap == nullptr) {
    throw std::bad_alloc();
  }
  return Bitmap(bitmap);
}

/// Reads the bytes in place. Its containers must not be changed, but the list of them is its own.
Bitmap view_of(const Packed& packed) {
  Bitmap view = own(roaring_bitmap_portable_deserialize_frozen(as_text(packed.bytes).data()));
  // CRoaring gives a view's runs the capacity of all their members, and each copy would allocate that, up
  // to 256 KB. A view's containers are not aligned, so the field is set as bytes.
  const roaring_array_t& containers = view->high_low_container;
  for (std::int32_t i = 0; i < containers.size; ++i) {
    if (containers.typecodes[i] == RUN_CONTAINER_TYPE) {
      using Runs = roaring::internal::run_container_t;
      auto* runs = reinterpret_cast<std::byte*>(containers.containers[i]);
      std::memcpy(runs + offsetof(Runs, capacity), runs + offsetof(Runs, n_runs), sizeof(Runs::capacity));
    }
  }
  return view;
}

Bitmap bitmap_of(std::span<const std::uint32_t> ids) {
  return own(roaring_bitmap_of_ptr(ids.size(), ids.data()));
}

Packed pack(roaring_bitmap_t& bitmap) {
  roaring_bitmap_run_optimize(&bitmap);
  auto bytes = std::make_shared<Buffer<std::byte>>(roaring_bitmap_portable_size_in_bytes(&bitmap));
  roaring_bitmap_portable_serialize(&bitmap, reinterpret_cast<char*>(bytes->data()));
  return {bytes, *bytes, roaring_bitmap_get_cardinality(&bitmap)};
}

/// Neighbours in a sorted list often fall in one word, and each would wait for the last. Taking several
/// stretches of the list in turn is twice as fast.
void set_bits(const std::byte* numbers, std::size_t count, std::uint64_t* words) {
  constexpr std::size_t kStretches = 8;
  const auto set = [=](std::size_t position) {
    std::uint16_t number = 0;
    std::memcpy(&number, numbers + position * sizeof(number), sizeof(number));
    words[number / 64] |= std::uint64_t{1} << (number % 64);
  };
  const std::size_t length = count / kStretches;
  for (std::size_t i = 0; i < length; ++i) {
#pragma GCC unroll 8
    for (std::size_t stretch = 0; stretch < kStretches; ++stretch) {
      set(stretch * length + i);
    }
  }
  for (std::size_t position = length * kStretches; position < count; ++position) {
    set(position);
  }
}

/// Moves out of `view` each list for whose numbers `total`, in the middle of a lazy union, already has bits.
void move_lists(roaring_array_t& view, roaring_array_t& total) {
  using List = roaring::internal::array_container_t;
  using Bits = roaring::internal::bitset_container_t;
  std::int32_t kept = 0;
  for (std::int32_t from = 0, to = 0; from < view.size; ++from) {
    while (to < total.size && total.keys[to] < view.keys[from]) {
      ++to;
    }
    if (to < total.size && total.keys[to] == view.keys[from] &&
        view.typecodes[from] == ARRAY_CONTAINER_TYPE && total.typecodes[to] == BITSET_CONTAINER_TYPE) {
      std::int32_t count = 0;
      const std::byte* numbers = nullptr;
      const auto* list = reinterpret_cast<const std::byte*>(view.containers[from]);
      std::memcpy(&count, list + offsetof(List, cardinality), sizeof(count));
      std::memcpy(static_cast<void*>(&numbers), list + offsetof(List, array), sizeof(numbers));
      auto* bits = static_cast<Bits*>(total.containers[to]);
      set_bits(numbers, count, bits->words);
      bits->cardinality = roaring::internal::BITSET_UNKNOWN_CARDINALITY;
    } else {
      view.keys[kept] = view.keys[from];
      view.typecodes[kept] = view.typecodes[from];
      view.containers[kept++] = view.containers[from];
    }
  }
  view.size = kept;
}

void add_parts(std::span<const Packed> parts, roaring_bitmap_t& total) {
  // Setting bits beats merging sorted arrays once a container takes more than a few of them.
  constexpr std::size_t kMinPartsForBits = 4;
  for (const Packed& part : parts) {
    const Bitmap view = view_of(part);
    move_lists(view->high_low_container, total.high_low_container);
    roaring_bitmap_lazy_or_inplace(&total, view.get(), parts.size() >= kMinPartsForBits);
  }
  roaring_bitmap_repair_after_lazy(&total);
}

class IdSets final : public IntegerSets {
 public:
  IdSets() : IntegerSets(kMaxListedIds) {}

  static const IdSets& settled(const States& states) {
    const auto& sets = static_cast<const IdSets&>(states);
    sets.settle();
    return sets;
  }

  std::unique_ptr<States> make_empty() const override { return make_id_sets(); }

  void add(const Column* input, Rows rows, const std::uint32_t* groups) override {
    rows.for_each([&, ids = input->values<std::int64_t>()](std::size_t i, std::size_t row) {
      if (!input->is_null(row)) {
        note(groups[i], ids[row]);
      }
    });
    settle_if_due();
  }

  Column finish(Type type) const override {
    settle();
    Column counts(type, size());
    for (std::size_t group = 0; group < size(); ++group) {
      counts.values<std::int64_t>()[group] = static_cast<std::int64_t>(members(group));
    }
    return counts;
  }

  std::size_t members(std::size_t group) const {
    return packed(group) != nullptr ? packed(group)->members : items(group).size();
  }

  /// It must not be changed.
  Bitmap bitmap(std::size_t group) const {
    return packed(group) != nullptr ? view_of(*packed(group)) : bitmap_of(items(group));
  }

  std::unique_ptr<States> renumbered(std::uint32_t first, std::span<const std::uint32_t> new_ids) const {
    const auto renumber = [&](std::span<std::uint32_t> ids) {
      for (std::uint32_t& id : ids) {
        id = id < first ? id : new_ids[id - first];
      }
      sort_distinct(ids);
    };
    auto result = std::make_unique<IdSets>();
    result->append(*this, Rows::range(0, size()));
    std::vector<std::size_t> large;
    for (std::size_t group = 0; group < size(); ++group) {
      packed(group) == nullptr ? renumber(result->mutable_items(group)) : large.push_back(group);
    }
    parallel_for(large.size(), [&](std::size_t i) {
      const Bitmap old = bitmap(large[i]);
      Buffer<std::uint32_t> ids(roaring_bitmap_get_cardinality(old.get()));
      roaring_bitmap_to_uint32_array(old.get(), ids.data());
      renumber(ids);
      result->mutable_packed(large[i]) = pack(*bitmap_of(ids));
    });
    return result;
  }

 private:
  Packed unite(std::span<std::uint32_t> ids, std::span<const Packed> parts) const override {
    constexpr std::size_t kMinBytesPerThread = 1 << 21;
    std::size_t bytes = 0;
    std::ranges::for_each(parts, [&](const Packed& part) { bytes += part.bytes.size(); });
    std::vector<Bitmap> shares(
        std::clamp<std::size_t>(std::min(bytes / kMinBytesPerThread, parts.size() / 4), 1, thread_count()));
    parallel_for(shares.size(), [&](std::size_t share) {
      const std::size_t first = parts.size() * share / shares.size();
      shares[share] = bitmap_of(sort_distinct(ids.first(share == 0 ? ids.size() : 0)));
      add_parts(parts.subspan(first, parts.size() * (share + 1) / shares.size() - first), *shares[share]);
    });
    for (const Bitmap& share : std::span(shares).subspan(1)) {
      roaring_bitmap_or_inplace(shares.front().get(), share.get());
    }
    return pack(*shares.front());
  }

  bool is_whole(std::span<const std::byte> packed) const override {
    return !packed.empty() &&
           roaring_bitmap_portable_deserialize_size(as_text(packed).data(), packed.size()) == packed.size();
  }
};

std::size_t count_common(std::span<const States* const> sets, std::size_t group) {
  Bitmap common;
  for (const States* each : sets) {
    const Bitmap next = IdSets::settled(*each).bitmap(group);
    common = own(common ? roaring_bitmap_and(common.get(), next.get()) : roaring_bitmap_copy(next.get()));
  }
  return roaring_bitmap_get_cardinality(common.get());
}

}  // namespace

std::unique_ptr<States> make_id_sets() { return std::make_unique<IdSets>(); }

void verify_id_sets(const States& sets) {
  const IdSets& all = IdSets::settled(sets);
  for (std::size_t group = 0; group < all.size(); ++group) {
    if (const Packed* packed = all.packed(group)) {
      const Bitmap copy(
          roaring_bitmap_portable_deserialize_safe(as_text(packed->bytes).data(), packed->bytes.size()));
      const char* reason = nullptr;
      ByteReader::expect(copy && roaring_bitmap_internal_validate(copy.get(), &reason) &&
                         roaring_bitmap_get_cardinality(copy.get()) == packed->members);
    }
  }
}

std::unique_ptr<States> renumber_ids(const States& sets, std::uint32_t first,
                                     std::span<const std::uint32_t> new_ids) {
  return IdSets::settled(sets).renumbered(first, new_ids);
}

Column count_common_ids(std::span<const States* const> sets) {
  std::ranges::for_each(sets, [](const States* each) { IdSets::settled(*each); });
  Column counts({TypeId::kBigInt}, IdSets::settled(*sets.front()).size());
  parallel_for(counts.size(), [&](std::size_t group) {
    counts.values<std::int64_t>()[group] = static_cast<std::int64_t>(count_common(sets, group));
  });
  return counts;
}

}  // namespace cubit
