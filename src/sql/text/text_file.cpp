#include "sql/text/text_file.hpp"

#include <simdjson.h>

#include "base/error.hpp"
#include "model/text/encoding.hpp"

namespace cubit::sql {

std::optional<std::size_t> TextFile::start_next(TextBlock& block, Splitter& splitter) {
  const std::optional<std::size_t> number = read_next(block, splitter);
  if (!number) {
    return std::nullopt;
  }
  const std::string_view text(block.text.data(), block.text.size());
  if (!simdjson::validate_utf8(text)) {
    const std::size_t line = text.find_last_of("\r\n", to_utf8(text, "UTF-8").size()) + 1;
    throw UserError(
        ErrorCode::kBadSource,
        "{}: this is not text in the table's 'encoding', which is utf-8 unless set. Save the file "
        "as UTF-8, or set that option (windows-1252, latin-1, utf-16, ...).",
        describe_place(block.offset + line));
  }
  splitter.start(block);
  return number;
}

std::size_t TextFile::split(const TextBlock& block, Splitter& splitter) const try {
  return splitter.split();
} catch (const BadRow& bad) {
  throw UserError(ErrorCode::kBadSource, "{}: {}", describe_place(block.offset + bad.start), bad.cause);
}

std::optional<std::size_t> TextFile::read_next(TextBlock& block, const Splitter& splitter) {
  const std::lock_guard lock(mutex_);
  // If this throws, no other thread may go on.
  if (std::exchange(ended_, true)) {
    return std::nullopt;
  }
  Buffer<char>& text = block.text;
  std::unique_ptr<ByteStream> stream = stream_ ? std::move(stream_) : open_();
  if (blocks_ == 0) {
    text.resize(reading_.start);
    offset_ = stream->read(text);
  }
  text.clear();
  text.append(begun_);
  block.offset = offset_;
  for (std::size_t size = std::bit_ceil(std::max(kBlockBytes, begun_.size() + 1)); size <= kLongestRow;
       size *= 2) {
    const std::size_t known = text.size();
    text.resize(size);
    text.resize(known + stream->read(std::span(text).subspan(known)));
    block.is_last = text.size() < size;
    if (block.is_last) {
      return blocks_++;
    }
    // The last byte is left over, so that the last block has at least that.
    if (const std::size_t end = splitter.cut({text.data(), size - 1}); end != 0) {
      begun_.assign(text.begin() + end, text.end());
      text.resize(end);
      offset_ += end;
      stream_ = std::move(stream);
      ended_ = false;
      return blocks_++;
    }
  }
  throw UserError(ErrorCode::kBadSource,
                  "{}: the row is over the limit of {} MB. Look for a quote that is not closed.",
                  describe_place(offset_), kLongestRow >> 20);
}

std::string TextFile::describe_place(std::uint64_t offset) const {
  constexpr std::size_t kShownBytes = 100;
  const std::unique_ptr<ByteStream> stream = open_();
  std::string text;
  std::uint64_t line = 1;
  char previous = '\0';
  for (std::uint64_t left = offset; left > 0; left -= text.size()) {
    text.resize(std::min<std::uint64_t>(left, kBlockBytes));
    stream->read(text);
    for (const char letter : text) {
      line += letter == '\r' || (letter == '\n' && previous != '\r') ? 1 : 0;
      previous = letter;
    }
  }
  text.resize(kShownBytes);
  text.resize(stream->read(text));
  return fmt::format("{}, line {} ({})", path_, line, excerpt(text.substr(0, text.find_first_of("\r\n"))));
}

}  // namespace cubit::sql
