#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace cubit::engine {

struct WebhookOptions {
  std::string url;            ///< Empty for none. A secret, as many services make it one.
  std::string authorization;  ///< The value of that header, if any.
  std::chrono::milliseconds timeout = std::chrono::seconds(10);

  /// How long rows may go unbuilt before it is told; 0 for never.
  std::chrono::milliseconds stale_after = std::chrono::hours(26);
};

struct SchedulerOptions {
  /// How many jobs this process runs at once; at least 1.
  std::size_t concurrency = 2;

  /// For all of them together; 0 is the engine's budget. Each gets an equal share, unless its cube says
  /// otherwise.
  std::uint64_t memory_bytes = 0;

  /// For each, unless its cube says otherwise; 0 is one for each core.
  std::size_t threads = 0;

  /// How far their threads give way to those of queries, from 0 to 19.
  std::uint8_t niceness = 10;

  /// How long this process may stall, or be cut off from PostgreSQL, before others take over its jobs.
  std::chrono::milliseconds lease = std::chrono::seconds(30);

  /// Between two looks at the files of a cube that is built when they change.
  std::chrono::milliseconds source_poll = std::chrono::seconds(2);

  WebhookOptions webhook;

  /// These get lines for the server's log, from any thread.
  std::function<void(const std::string&)> on_news = [](const std::string&) {};
  std::function<void(const std::string&)> on_trouble = [](const std::string&) {};
};

}  // namespace cubit::engine
