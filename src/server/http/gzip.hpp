#pragma once

#include <zlib.h>

#include <string>
#include <string_view>

namespace cubit::http {

/// Compresses one stream, for speed rather than size.
class Gzip {
 public:
  Gzip();
  ~Gzip();
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;

  /// The next part of the output, after which the receiver can decode all the input so far.
  std::string compress(std::string_view input, bool last);

 private:
  z_stream stream_{};
};

}  // namespace cubit::http
