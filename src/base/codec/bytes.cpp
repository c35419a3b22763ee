#include "base/codec/bytes.hpp"

#include "base/error.hpp"

namespace cubit {

void ByteReader::fail() {
  throw UserError(ErrorCode::kCorrupt,
                  "A segment file breaks the format. Run `cubit verify` to find it, then `cubit refresh`.");
}

}  // namespace cubit
