#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace cubit::sql {

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Fills `bytes`, or as much of it as the stream has left, and returns how much that is.
  std::size_t read(std::span<char> bytes);

  /// Whether its bytes come out of gzip or zstd.
  virtual bool is_compressed() const { return false; }

 private:
  /// Returns 0 only at the end.
  virtual std::size_t read_some(std::span<char> bytes) = 0;
};

/// What `file` holds, uncompressed and turned from `encoding` into UTF-8. Bytes that are not of the encoding
/// come out as ones that are not UTF-8. Reading throws UserError(kBadSource), naming `path`, if the file is
/// cut short or damaged.
std::unique_ptr<ByteStream> text_of(std::unique_ptr<ByteStream> file, const std::string& path,
                                    const std::string& encoding);

}  // namespace cubit::sql
