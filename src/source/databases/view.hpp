#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "source/databases/endpoint.hpp"

namespace cubit::source::databases {

/// A database as it was at one moment, for as long as this lives: one transaction, and the connections that
/// share its snapshot. Any thread may call any method.
class View : public std::enable_shared_from_this<View> {
 public:
  View(const SourceDefinition& source, Control& control);

  const Endpoint& endpoint() const { return endpoint_; }
  const DatabaseDialect& dialect() const { return endpoint_.dialect(); }
  UserError failure(std::string_view message) const { return endpoint_.login().failure(message); }

  /// How many streams can be read side by side.
  std::size_t connections() const { return dialect().export_snapshot.empty() ? 1 : endpoint_.connections(); }

  /// All the rows. Throws UserError(kLimitExceeded) if they would take over 256 MB. After any failure the
  /// view may be of no further use.
  std::vector<Column> ask(const Select& select, Control& control);

  /// The same for one of the dialect's queries, whose columns have these names and types.
  std::vector<Column> ask(const std::string& query, const Blanks& texts,
                          const std::vector<std::pair<std::string, TypeId>>& columns, Control& control);

  /// The rows, a batch at a time. The view must be owned by a std::shared_ptr, and `control` must outlive
  /// the reader.
  std::unique_ptr<sql::FeedReader> stream(const Select& select, Control& control);

 private:
  class SharingReader;
  class FollowingReader;

  std::unique_ptr<Connection> take_follower(Control& control);

  Endpoint endpoint_;
  std::mutex leader_mutex_;
  std::unique_ptr<Connection> leader_;
  std::mutex followers_mutex_;  ///< Guards the next two.
  std::string snapshot_;
  std::vector<std::unique_ptr<Connection>> idle_followers_;
};

using ViewPtr = std::shared_ptr<View>;

/// Empty columns for the rows of `outputs`.
std::vector<Column> columns_for(const std::vector<Output>& outputs);

/// NULL is the empty string.
std::string text_at(const Column& column, std::size_t row);

}  // namespace cubit::source::databases
