#include "sql/text/byte_stream.hpp"

#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <cerrno>
#include <cstring>

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "base/shared_library.hpp"

namespace cubit::sql {
namespace {

constexpr std::string_view kGzipStart = "\x1F\x8B";
constexpr std::string_view kZstdStart = "\x28\xB5\x2F\xFD";

/// The first of the frames that are to be skipped, with which pzstd starts a file.
constexpr std::string_view kZstdSkippableStart = "\x50\x2A\x4D\x18";

/// A stream, with some of its bytes read ahead.
class Input final : public ByteStream {
 public:
  explicit Input(std::unique_ptr<ByteStream> stream) : stream_(std::move(stream)) {}

  /// Adds to `pending`; false if the stream has no more.
  bool read_ahead(std::size_t count = 64 << 10) {
    const std::size_t kept = pending.size();
    if (kept > 0) {
      std::memmove(bytes_.data(), pending.data(), kept);
    }
    bytes_.resize(kept + count);
    pending = {bytes_.data(), kept + stream_->read({bytes_.data() + kept, count})};
    return pending.size() > kept;
  }

  bool is_compressed() const override { return stream_->is_compressed(); }

  std::string_view pending;

 private:
  std::size_t read_some(std::span<char> bytes) override {
    const std::size_t count = pending.copy(bytes.data(), bytes.size());
    pending.remove_prefix(count);
    return count > 0 ? count : stream_->read(bytes);
  }

  std::unique_ptr<ByteStream> stream_;
  Buffer<char> bytes_;
};

class Decompressor : public ByteStream {
 public:
  Decompressor(std::unique_ptr<Input> input, std::string path)
      : input_(std::move(input)), path_(std::move(path)) {}

  bool is_compressed() const final { return true; }

 protected:
  [[noreturn]] void refuse(
      std::string_view fault = "is cut short or damaged. Replace it with a whole copy.") const {
    throw UserError(ErrorCode::kBadSource, "{} {}", path_, fault);
  }

  /// Uses up some of `packed`, or else returns some bytes, or else has come to the end.
  virtual std::size_t step(std::string_view& packed, std::span<char> bytes) = 0;

  bool may_end_ = false;  ///< Whether all that was begun has been finished.

 private:
  std::size_t read_some(std::span<char> bytes) final {
    for (bool more = true; more;) {
      // ISA-L 2.30 misreads a header that comes in two pieces.
      constexpr std::size_t kLongestHeader = 8 << 10;
      if (input_->pending.size() < kLongestHeader && !drained_) {
        drained_ = !input_->read_ahead();
      }
      more = !input_->pending.empty();
      if (!more && may_end_) {
        return 0;
      }
      if (const std::size_t count = step(input_->pending, bytes); count > 0) {
        return count;
      }
    }
    if (!may_end_) {
      refuse();
    }
    return 0;
  }

  std::unique_ptr<Input> input_;
  std::string path_;
  bool drained_ = false;
};

/// It inflates about three times as fast as zlib.
struct Isal {
  SharedLibrary library{"libisal.so.2", "Reading gzip needs ISA-L: install libisal2."};
  CUBIT_IMPORT(isal_inflate_init);
  CUBIT_IMPORT(isal_inflate);
};

const Isal& isal() {
  static const Isal kIsal;
  return kIsal;
}

/// Members may follow one another, and zeros may pad them.
class Gzip final : public Decompressor {
 public:
  Gzip(std::unique_ptr<Input> input, std::string path) : Decompressor(std::move(input), std::move(path)) {
    may_end_ = true;
  }

 private:
  std::size_t step(std::string_view& packed, std::span<char> bytes) override {
    if (may_end_ && packed.starts_with('\0')) {
      packed.remove_prefix(1);
      return 0;
    }
    if (may_end_) {
      isal().isal_inflate_init(&state_);
      state_.crc_flag = ISAL_GZIP;
    }
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(packed.data()));
    state_.avail_in = static_cast<std::uint32_t>(packed.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(bytes.data());
    state_.avail_out = static_cast<std::uint32_t>(bytes.size());
    if (isal().isal_inflate(&state_) != ISAL_DECOMP_OK) {
      refuse();
    }
    packed.remove_prefix(packed.size() - state_.avail_in);
    may_end_ = state_.block_state == ISAL_BLOCK_FINISH;
    return bytes.size() - state_.avail_out;
  }

  inflate_state state_{};
};

class Zstd final : public Decompressor {
 public:
  using Decompressor::Decompressor;

 private:
  std::size_t step(std::string_view& packed, std::span<char> bytes) override {
    ZSTD_inBuffer from{packed.data(), packed.size(), 0};
    ZSTD_outBuffer to{bytes.data(), bytes.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      refuse("has a zstd window over the limit of 128 MB. Compress it again with --long=27 or less.");
    }
    if (ZSTD_isError(status) != 0) {
      refuse();
    }
    packed.remove_prefix(from.pos);
    may_end_ = status == 0;
    return to.pos;
  }

  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream_{ZSTD_createDStream(), ZSTD_freeDStream};
};

class Transcoder final : public ByteStream {
 public:
  Transcoder(std::unique_ptr<ByteStream> stream, const std::string& encoding)
      : input_(std::move(stream)), converter_(iconv_open("UTF-8", encoding.c_str())) {
    ensure(reinterpret_cast<std::intptr_t>(converter_) != -1, "iconv does not know an encoding");
  }
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() override { iconv_close(converter_); }

  bool is_compressed() const override { return input_.is_compressed(); }

 private:
  std::size_t read_some(std::span<char> bytes) override {
    while (unread_.empty() && !ended_) {
      convert();
    }
    const std::size_t count = unread_.copy(bytes.data(), bytes.size());
    unread_.remove_prefix(count);
    return count;
  }

  void convert() {
    constexpr std::size_t kLongestLetter = 4;
    const bool more = input_.read_ahead();
    char* from = const_cast<char*>(input_.pending.data());
    std::size_t left = input_.pending.size();
    text_.resize((left + 2) * kLongestLetter);
    char* to = text_.data();
    std::size_t room = text_.size();
    const bool bad =
        iconv(converter_, &from, &left, &to, &room) == std::size_t(-1) && (errno != EINVAL || !more);
    input_.pending = {from, left};
    ended_ = bad || !more;
    if (ended_) {
      iconv(converter_, nullptr, nullptr, &to, &room);  // Some encodings hold a letter back for its accent.
    }
    if (bad) {
      *to++ = '\xFF';
    }
    unread_ = {text_.data(), to};
  }

  Input input_;
  iconv_t converter_;
  Buffer<char> text_;
  std::string_view unread_;
  bool ended_ = false;
};

}  // namespace

std::size_t ByteStream::read(std::span<char> bytes) {
  std::size_t filled = 0;
  for (std::size_t count = 1; count > 0 && filled < bytes.size(); filled += count) {
    count = read_some(bytes.subspan(filled));
  }
  return filled;
}

std::unique_ptr<ByteStream> text_of(std::unique_ptr<ByteStream> file, const std::string& path,
                                    const std::string& encoding) {
  auto input = std::make_unique<Input>(std::move(file));
  input->read_ahead(kZstdStart.size());
  std::unique_ptr<ByteStream> plain;
  if (input->pending.starts_with(kGzipStart)) {
    plain = std::make_unique<Gzip>(std::move(input), path);
  } else if (input->pending.starts_with(kZstdStart) || input->pending.starts_with(kZstdSkippableStart)) {
    plain = std::make_unique<Zstd>(std::move(input), path);
  } else {
    plain = std::move(input);
  }
  return encoding == "utf-8" ? std::move(plain) : std::make_unique<Transcoder>(std::move(plain), encoding);
}

}  // namespace cubit::sql
