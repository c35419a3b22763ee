#pragma once

#include <algorithm>
#include <vector>

#include "source/messages/format.hpp"
#include "sql/feed.hpp"

/// What the feeds of parsed messages share.
namespace cubit::source {

inline std::vector<ColumnDefinition> parsed_columns(const MessageFormat& format) {
  std::vector<ColumnDefinition> columns = format.columns;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    columns[index].type = format.types[index].name();
  }
  return columns;
}

/// Messages are parsed whole whatever a SELECT asks for, so that the same ones are always bad.
inline void hand_over(std::vector<Column> parsed, const sql::FeedRequest& request,
                      std::vector<Column>& columns) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    columns[index] = std::move(parsed[request.columns[index]]);
  }
}

}  // namespace cubit::source
