#pragma once

#include <map>
#include <string>

#include "catalog/records.hpp"

/// What the metastore keeps beside the segments of a cube that is built from a topic. A segment's row goes
/// when the segment does.
namespace cubit::catalog {

class Reader;
class Writer;

struct StreamRow {
  std::string offsets;           ///< It means nothing to the metastore.
  std::string dead_letter_file;  ///< In the folder of segments; or empty.
};

/// By the segment's file, or by kStreamOrigin.
using StreamRows = std::map<std::string, StreamRow>;

/// Of the row that says where the cube's first segment starts.
inline constexpr const char* kStreamOrigin = "";

StreamRows read_stream_rows(Reader& reader, const CubeKey& key);
void put_stream_row(Writer& writer, const CubeKey& key, const std::string& file, const StreamRow& row);

}  // namespace cubit::catalog
