#include "server/http/gzip.hpp"

#include <algorithm>
#include <new>

namespace cubit::http {
namespace {

constexpr int kWindowWithGzipHeader = MAX_WBITS + 16;
constexpr int kMemoryLevel = 8;
constexpr std::size_t kStepBytes = std::size_t{64} << 10;

}  // namespace

Gzip::Gzip() {
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kWindowWithGzipHeader, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

Gzip::~Gzip() { deflateEnd(&stream_); }

std::string Gzip::compress(std::string_view input, bool last) {
  std::string output;
  const int at_end = last ? Z_FINISH : Z_SYNC_FLUSH;
  do {
    const std::size_t taken = std::min(input.size(), kStepBytes);
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream_.avail_in = static_cast<uInt>(taken);
    input.remove_prefix(taken);
    do {
      output.resize(output.size() + kStepBytes);
      stream_.next_out = reinterpret_cast<Bytef*>(output.data() + output.size() - kStepBytes);
      stream_.avail_out = kStepBytes;
      deflate(&stream_, input.empty() ? at_end : Z_NO_FLUSH);
      output.erase(output.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
  } while (!input.empty());
  return output;
}

}  // namespace cubit::http
