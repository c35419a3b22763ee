#include "build/distinct/global_dictionary.hpp"

#include <numeric>

#include "base/codec/integers.hpp"
#include "base/hash.hpp"
#include "base/isolate.hpp"
#include "base/parallel.hpp"
#include "storage/segment_writer.hpp"

namespace cubit::build {
namespace {

constexpr std::uint32_t kUnknown = UINT32_MAX;

// A chunk is a segment file without cuboids. Its two dimensions hold these, the first not in order.
constexpr std::size_t kValues = 0;
constexpr std::size_t kWindowStart = 1;

/// Bitmaps of values that lie far apart are large and slow, so those get ids from the chunks.
std::optional<std::int64_t> choose_window(const Column& sample) {
  constexpr std::int64_t kMaxGap = 4096;
  constexpr std::int64_t kMaxSpan = GlobalDictionary::kWindowIds / 2;
  const Column distinct = rank_values(sample, Equality::kSql).distinct;
  const auto values = distinct.values<std::int64_t>().first(distinct.size() -
                                                            (distinct.is_null(distinct.size() - 1) ? 1 : 0));
  const Int128 span = Int128{values.back()} - values.front();
  if (span >= std::min(kMaxSpan, std::ssize(values) * kMaxGap)) {
    return std::nullopt;
  }
  const Int128 start = Int128{values.front()} - kMaxSpan / 2;
  return values.front() >= 0 && start < 0 ? 0 : static_cast<std::int64_t>(std::max<Int128>(start, INT64_MIN));
}

/// Sets the ids of those codes whose values are in `chunk`, where ids start at `first_id`.
void find_in(const storage::Dictionary& chunk, std::uint32_t first_id, const SharedEncoder& values,
             std::span<std::uint32_t> ids, Control& control) {
  constexpr std::size_t kTaskPages = 64;
  const std::size_t pages = (chunk.size() + kBlockSize - 1) / kBlockSize;
  parallel_for((pages + kTaskPages - 1) / kTaskPages, [&](std::size_t task) {
    control.check();
    const std::size_t end = std::min(pages, (task + 1) * kTaskPages);
    Block<std::uint32_t> codes;
    for (std::size_t page = task * kTaskPages; page < end; ++page) {
      const Column stored = chunk.read_page(page);
      values.find(stored, codes.data());
      for (std::size_t i = 0; i < stored.size(); ++i) {
        if (codes[i] != SharedEncoder::kUnknown) {
          ids[codes[i]] = first_id + page * kBlockSize + i;
        }
      }
    }
    chunk.release();
  });
}

void write_chunk(WritableFile& file, const std::string& name, const Column& values,
                 std::optional<std::int64_t> window) {
  Column start({TypeId::kBigInt});
  if (window) {
    start.push_back(*window);
  }
  storage::SegmentWriter writer(file, 2, {});
  writer.write_dictionary(kValues, name, values);
  writer.write_dictionary(kWindowStart, "window", start);
  writer.finish({});
}

void encode_all(const storage::Dictionary& values, SharedEncoder& encoder, Control& control) {
  SharedEncoder::Client client(encoder);
  Block<std::uint32_t> codes;
  for (std::size_t page = 0; page * kBlockSize < values.size(); ++page) {
    control.check();
    const Column stored = values.read_page(page);
    client.encode(stored, Rows::range(0, stored.size()), codes.data());
  }
}

template <class Read>
void naming_damage(Read&& read) {
  try {
    read();
  } catch (const UserError& error) {
    if (error.code() != ErrorCode::kCorrupt) {
      throw;
    }
    throw UserError(ErrorCode::kCorrupt, "{} {}", error.what(), kDictionaryRemedy);
  }
}

}  // namespace

GlobalDictionary::GlobalDictionary(DictionaryStore& store, std::string_view meaning, Type type)
    : store_(store), name_(digest(meaning)), type_(type) {}

const storage::Dictionary& GlobalDictionary::values_of(const Segment& chunk) {
  return chunk.dimensions()[kValues];
}

void GlobalDictionary::unite(std::span<const storage::Dictionary* const> pieces, WritableFile& file,
                             Control& control) const {
  SharedEncoder values(type_);
  parallel_for(pieces.size(), [&](std::size_t i) { encode_all(*pieces[i], values, control); });
  Buffer<std::uint32_t> places(values.size());
  std::iota(places.begin(), places.end(), 0);
  write_chunk(file, name_, values.arrange(places, places.size()), std::nullopt);
}

void GlobalDictionary::adopt(const DictionaryStore::Chunks& chunks, std::uint64_t known, Control& control) {
  // Once another build has added a chunk, any of these values may be in it.
  bool all_new = true;
  for (const auto& chunk : chunks) {
    const storage::Dictionary& values = values_of(*chunk);
    if (values.size() == 0) {
      continue;
    }
    chunk->verify(control);
    const DictionaryStore::Chunks stored = store_.chunks(name_);
    all_new =
        all_new && count_values(stored) == known && kWindowIds + known + values.size() < kUnknown &&
        store_.add(name_, stored.size(), [&](WritableFile& file) { file.write_at(0, chunk->contents()); });
    known += values.size();
    if (!all_new) {
      SharedEncoder encoder(type_);
      encode_all(values, encoder, control);
      number(encoder, control);
    }
  }
}

std::optional<std::int64_t> GlobalDictionary::window(const Column& sample) {
  const std::scoped_lock lock(finding_window_);
  if (!window_) {
    naming_damage([&] {
      if (store_.chunks(name_).empty()) {
        isolate([&] {
          store_.add(name_, 0, [&](WritableFile& file) {
            write_chunk(file, name_, Column(type_), choose_window(sample));
          });
        });
      }
      const std::shared_ptr<const Segment> first = store_.chunks(name_).front();
      const storage::Dictionary& start = first->dimensions()[kWindowStart];
      window_.emplace(start.size() == 0 ? std::nullopt
                                        : std::optional(start.page(0).values<std::int64_t>()[0]));
    });
  }
  return *window_;
}

Buffer<std::uint32_t> GlobalDictionary::number(const SharedEncoder& values, Control& control) {
  Buffer<std::uint32_t> ids(values.size(), kUnknown);
  std::uint64_t next_id = kWindowIds;
  for (std::size_t read = 0; !ids.empty();) {
    naming_damage([&] {
      // It goes by ids, as the chunks that it has read may have been joined since.
      const DictionaryStore::Chunks chunks = store_.chunks(name_);
      std::uint64_t first_id = kWindowIds;
      for (const auto& file : chunks) {
        const storage::Dictionary& chunk = file->dimensions()[kValues];
        if (first_id + chunk.size() > next_id) {
          find_in(chunk, first_id, values, ids, control);
        }
        first_id += chunk.size();
      }
      next_id = first_id;
      read = chunks.size();
    });
    const std::size_t added = std::ranges::count(ids, kUnknown);
    if (next_id + added >= kUnknown) {
      throw UserError(ErrorCode::kLimitExceeded,
                      "An exact distinct count can have {} values, and this one has more. Declare it as "
                      "APPROX_COUNT_DISTINCT or COUNT_DISTINCT_HLL.",
                      kUnknown - kWindowIds);
    }
    Buffer<std::uint32_t> places(ids.size());
    std::ranges::transform(ids, places.begin(), [next = 0U](std::uint32_t id) mutable {
      return id == kUnknown ? next++ : SharedEncoder::kUnknown;
    });
    const auto write = [&](WritableFile& file) {
      write_chunk(file, name_, values.arrange(places, added), std::nullopt);
    };
    if (added == 0 || store_.add(name_, read, write)) {
      std::ranges::transform(ids, places, ids.begin(), [&](std::uint32_t id, std::uint32_t place) {
        return id == kUnknown ? next_id + place : id;
      });
      break;
    }
  }
  return ids;
}

std::uint64_t count_values(const DictionaryStore::Chunks& chunks) {
  std::uint64_t count = 0;
  for (const auto& chunk : chunks) {
    count += GlobalDictionary::values_of(*chunk).size();
  }
  return count;
}

std::size_t chunks_to_join(const DictionaryStore::Chunks& chunks) {
  constexpr std::size_t kFewest = 8;
  constexpr std::uint64_t kLeastBytes = 4 << 10;
  constexpr std::uint64_t kMostBytes = 32 << 20;  // Their values are held in memory.
  std::size_t due = 0;
  std::uint64_t total = 0;
  std::uint64_t largest = 0;
  for (std::size_t count = 1; count < chunks.size(); ++count) {
    const storage::Dictionary& chunk = chunks[chunks.size() - count]->dimensions()[kValues];
    const std::uint64_t bytes =
        std::max({chunk.bytes(), chunk.size() * sizeof(std::string_view), kLeastBytes});
    total += bytes;
    largest = std::max(largest, bytes);
    due = count >= kFewest && largest * 2 <= total && total <= kMostBytes ? count : due;
  }
  return due;
}

void join_chunks(std::span<const std::shared_ptr<const Segment>> chunks, WritableFile& file,
                 Control& control) {
  const storage::Dictionary& first = chunks.front()->dimensions()[kValues];
  Column values(first.type());
  naming_damage([&] {
    for (const auto& part : chunks) {
      const storage::Dictionary& chunk = part->dimensions()[kValues];
      for (std::size_t page = 0; page * kBlockSize < chunk.size(); ++page) {
        control.check();
        const Column stored = chunk.read_page(page);
        values.append(stored, Rows::range(0, stored.size()));
      }
    }
  });
  write_chunk(file, first.meaning(), values, std::nullopt);
}

}  // namespace cubit::build
