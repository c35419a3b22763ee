#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/job.hpp"
#include "engine/requests.hpp"
#include "source/kafka/offsets.hpp"
#include "source/kafka/topics.hpp"
#include "source/messages/dead_letter.hpp"
#include "sql/result.hpp"

namespace cubit::engine {

class Caller;
class Core;

/// How far a streaming cube has come.
struct StreamStatus {
  std::string cube;
  std::string table;
  std::string topic;
  std::optional<Duration> interval;
  std::optional<Time> built;  ///< When its newest segment had all the topic's messages.
  std::uint64_t segments = 0;
  std::uint64_t messages = 0;
  std::uint64_t bad_messages = 0;
  std::int64_t lost_offsets = 0;

  /// From where the cube ends to where the topic does, and their total: nothing if the topic cannot be
  /// reached.
  source::Spans unbuilt;
  std::optional<std::int64_t> lag;
  std::string problem;  ///< Why the topic cannot be read, or why the last build failed.
};

/// What a streaming table makes of its topic's newest messages.
struct TopicPreview {
  std::vector<ColumnDefinition> message_columns;  ///< Suggested, unless the table declares them.
  std::vector<std::string> messages;  ///< The starts of a few; in hexadecimal unless they are text.
  std::vector<source::DeadLetter> bad_messages;
  sql::Result rows;
};

/// A job as Kylin's build2 asks for it. Positions are sums of offsets.
struct OffsetRequest {
  catalog::JobKind kind = catalog::JobKind::kBuild;
  TimeRange range;
  std::optional<source::Offsets> start;  ///< A build needs these for each end of its range that is not open.
  std::optional<source::Offsets> end;
  bool force = false;
};

/// Kafka's topics and the cubes that are built from them, for a caller; a null one may do all. Any thread may
/// call any method. What shows messages is refused to callers whom rules restrict.
class Streams {
 public:
  Streams(Core& core, const Caller* caller) : core_(core), caller_(caller) {}

  // These three reach any topic of a cluster, so they are for system admins.

  std::vector<source::TopicInfo> topics(const std::string& project, const std::string& source,
                                        Control& control) const;

  /// Of the one table in `written`, whose source may be there or in the project. Nothing is stored.
  TopicPreview preview(const std::string& project, const ProjectDefinition& written, std::size_t max_rows,
                       Control& control) const;

  /// Creates or replaces a table, with a source for its brokers, from Kylin's JSON.
  void put_kylin_table(const std::string& project, std::string_view table_data, std::string_view kafka_config,
                       bool replaces, bool force) const;

  /// Of one cube or, if it names none, of each streaming cube of the project. It asks the brokers.
  std::vector<StreamStatus> status(const CubeName& name, Control& control) const;

  /// The newest first. It needs the operation role, as do the rest.
  std::vector<source::DeadLetter> dead_letters(const CubeName& name, std::uint64_t skip,
                                               std::uint64_t limit) const;

  /// Makes the cube go on from the end of its topic, and returns that. With segments, it needs `force`.
  source::Offsets skip_to_end(const CubeName& name, bool force, Control& control) const;

  /// Puts the job in the queue. Throws kInvalidArgument for a build when the topic has nothing new.
  catalog::Job submit(const CubeName& name, const OffsetRequest& request, Control& control) const;

 private:
  Core& core_;
  const Caller* caller_;
};

}  // namespace cubit::engine
