#include "base/codec/values.hpp"

#include <zstd.h>

#include <memory>

#include "base/error.hpp"

namespace cubit {
namespace {

/// Text shorter than this is stored as it is, so that small dictionaries load without a decompressor.
constexpr std::size_t kCompressFrom = 4096;
constexpr int kCompressionLevel = 1;
/// A block of zstd takes at least 4 bytes.
constexpr std::size_t kBestCompression = ZSTD_BLOCKSIZE_MAX / 4;

/// Making one asks the processor for its features, which in a virtual machine takes as long as a page does.
template <auto kCreate, auto kFree>
auto* context_of_thread() {
  thread_local const std::unique_ptr<std::remove_pointer_t<decltype(kCreate())>, decltype(kFree)> context(
      kCreate(), kFree);
  return context ? context.get() : throw std::bad_alloc();
}

void unpack_strings(ByteReader& in, Column& column) {
  Block<std::uint32_t> lengths;
  unpack_integers(in, column.size(), lengths.data());
  std::size_t total = 0;
  for (std::size_t i = 0; i < column.size(); ++i) {
    total += lengths[i];
  }
  const std::span<const std::byte> stored = in.sized();
  if (total < kCompressFrom) {
    ByteReader::expect(stored.size() == total);
  } else {
    ByteReader::expect(total / kBestCompression <= stored.size() &&
                       ZSTD_getFrameContentSize(stored.data(), stored.size()) == total);
  }
  auto text = std::make_shared<Buffer<char>>(total);
  if (total < kCompressFrom) {
    std::copy_n(reinterpret_cast<const char*>(stored.data()), total, text->data());
  } else {
    ByteReader::expect(ZSTD_decompressDCtx(context_of_thread<ZSTD_createDCtx, ZSTD_freeDCtx>(), text->data(),
                                           total, stored.data(), stored.size()) == total);
  }
  const char* next = text->data();
  for (std::size_t i = 0; i < column.size(); next += lengths[i++]) {
    column.values<std::string_view>()[i] = {next, lengths[i]};
  }
  column.keep_alive(std::move(text));
}

}  // namespace

void pack_values(std::span<const std::int64_t> values, Order order, ByteWriter& out) {
  order == Order::kAscending ? pack_differences(values, out) : pack_integers(values, out);
}

void unpack_values(ByteReader& in, Order order, std::span<std::int64_t> values) {
  order == Order::kAscending ? unpack_differences(in, values.size(), values.data())
                             : unpack_integers(in, values.size(), values.data());
}

// The low half counts as signed, so that the high half of every value that fits 64 bits is zero.
void pack_values(std::span<const Int128> values, Order order, ByteWriter& out) {
  Block<std::int64_t> low;
  Block<std::int64_t> high;
  for (std::size_t i = 0; i < values.size(); ++i) {
    low[i] = static_cast<std::int64_t>(values[i]);
    high[i] = static_cast<std::int64_t>((static_cast<UInt128>(values[i]) - Int128{low[i]}) >> 64);
  }
  pack_values(std::span<const std::int64_t>(low.data(), values.size()), order, out);
  pack_values(std::span<const std::int64_t>(high.data(), values.size()), order, out);
}

void unpack_values(ByteReader& in, Order order, std::span<Int128> values) {
  Block<std::int64_t> low;
  Block<std::int64_t> high;
  unpack_values(in, order, std::span(low.data(), values.size()));
  unpack_values(in, order, std::span(high.data(), values.size()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<Int128>((static_cast<UInt128>(high[i]) << 64) + Int128{low[i]});
  }
}

void pack_values(std::span<const double> values, Order order, ByteWriter& out) {
  Block<std::int64_t> bits;
  std::ranges::transform(values, bits.begin(),
                         [](double value) { return std::bit_cast<std::int64_t>(value); });
  pack_values(std::span<const std::int64_t>(bits.data(), values.size()), order, out);
}

void unpack_values(ByteReader& in, Order order, std::span<double> values) {
  Block<std::int64_t> bits;
  unpack_values(in, order, std::span(bits.data(), values.size()));
  std::transform(bits.begin(), bits.begin() + values.size(), values.begin(),
                 [](std::int64_t value) { return std::bit_cast<double>(value); });
}

void pack_values(std::span<const std::string_view> values, Order /*order*/, ByteWriter& out) {
  Block<std::uint32_t> lengths;
  ByteWriter text;
  for (std::size_t i = 0; i < values.size(); ++i) {
    lengths[i] = values[i].size();
    text.append(std::as_bytes(std::span(values[i])));
  }
  pack_integers(std::span<const std::uint32_t>(lengths.data(), values.size()), out);
  if (text.size() < kCompressFrom) {
    out.sized(text.bytes());
    return;
  }
  Buffer<std::byte> compressed(ZSTD_compressBound(text.size()));
  const std::size_t size =
      ZSTD_compressCCtx(context_of_thread<ZSTD_createCCtx, ZSTD_freeCCtx>(), compressed.data(),
                        compressed.size(), text.bytes().data(), text.size(), kCompressionLevel);
  ensure(ZSTD_isError(size) == 0, "zstd could not compress");
  out.sized({compressed.data(), size});
}

void unpack_values(ByteReader& in, Order order, Column& column) {
  with_layout(column.type().layout(), [&]<class T>() {
    if constexpr (std::is_same_v<T, std::string_view>) {
      unpack_strings(in, column);
    } else {
      unpack_values(in, order, column.values<T>());
    }
  });
}

}  // namespace cubit
