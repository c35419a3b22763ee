#include "base/remote/object_copy.hpp"

#include <algorithm>

namespace cubit {
namespace {

constexpr std::uint64_t kPieceBytes = 256 << 10;
constexpr std::size_t kMaxPiecesAtOnce = 64;

}  // namespace

ObjectCopy::ObjectCopy(s3::Object object, std::function<void()> on_growth)
    : object_(std::move(object)),
      on_growth_(std::move(on_growth)),
      has_piece_((object_.size + kPieceBytes - 1) / kPieceBytes) {
  if (const std::byte last{}; object_.size > 0) {
    file_.write_at(object_.size - 1, {&last, 1});
  }
  mapping_ = file_.map();
}

std::span<const std::byte> ObjectCopy::bytes() const {
  fetch(0, object_.size);
  return sparse_bytes();
}

void ObjectCopy::fetch(std::uint64_t offset, std::uint64_t size) const {
  for (std::size_t piece = offset / kPieceBytes; size > 0 && piece * kPieceBytes < offset + size; ++piece) {
    if (has_piece_[piece]) {
      continue;
    }
    std::unique_lock lock(mutex_);
    // The more was read just before this place, the more will be read after it.
    std::size_t wanted = (offset + size - 1) / kPieceBytes + 1 - piece;
    for (std::size_t before = 1; before <= std::min(piece, kMaxPiecesAtOnce) && has_piece_[piece - before];
         ++before) {
      wanted = std::max(wanted, before);
    }
    const std::size_t limit = std::min(has_piece_.size(), piece + std::min(wanted, kMaxPiecesAtOnce));
    std::size_t end = piece;
    while (end < limit && !has_piece_[end]) {
      ++end;
    }
    const std::uint64_t first = piece * kPieceBytes;
    const std::string got = s3::read(object_, first, std::min(end * kPieceBytes, object_.size) - first);
    file_.write_at(first, std::as_bytes(std::span(got)));
    std::for_each(&has_piece_[piece], has_piece_.data() + end, [](std::atomic<bool>& has) { has = true; });
    bytes_on_disk_ += got.size();
    lock.unlock();
    on_growth_();
  }
}

}  // namespace cubit
