#pragma once

#include <span>
#include <string>
#include <vector>

#include "source/source.hpp"

namespace cubit::spark {

/// Rows of some files that a task can read by itself.
struct FileRows {
  const source::Source* source = nullptr;
  std::vector<source::Part> parts;
  std::string values = "*";  ///< Gives the table's columns from the source's.
  std::string predicate;     ///< Over the table's columns; may be empty.

  /// `files` is a SELECT of the source.
  std::string select_from(const std::string& files) const;
};

/// Cuts `rows` into SELECTs of about equal size, as many as keep `slots` busy with at most `split_bytes`
/// each. Only Parquet files are cut within. There is none if there are no files.
std::vector<std::string> split_rows(std::span<const FileRows> rows, std::size_t slots,
                                    std::uint64_t split_bytes, Control& control);

}  // namespace cubit::spark
