#pragma once

#include <chrono>
#include <list>
#include <mutex>

#include "base/meter.hpp"
#include "engine/answer/gate.hpp"
#include "engine/serving/query_service.hpp"
#include "engine/serving/turns.hpp"

namespace cubit::engine {

class ActiveQuery;

/// What the queries of a server share: the list of them, their turns and their memory.
class Arena {
 public:
  Arena(const ServingOptions& options, std::uint64_t memory_budget);

  std::vector<RunningQuery> running();
  bool stop(std::uint64_t id);
  void count(ServingCounters& counters);

 private:
  friend class ActiveQuery;

  std::chrono::milliseconds timeout_;
  Turns turns_;
  Meter memory_;
  std::uint64_t query_memory_bytes_;
  std::mutex mutex_;
  std::list<ActiveQuery*> queries_;
  std::uint64_t last_id_ = 0;
};

/// One query while it runs, and the Control that holds it to its limits. The references must outlive it.
class ActiveQuery final : public Control, public Gate {
 public:
  /// Without an arena, only the options' own timeout limits it.
  ActiveQuery(Arena* arena, const Text& sql, const QueryOptions& options, Time began, Control& caller);
  ~ActiveQuery() override;

  bool cancelled() const noexcept override;
  void check() override;

  void before_heavy_work() override;
  void before_reading_facts(const std::string& table, std::span<const Obstacle> obstacles) override;

  void obey(MissPolicy policy);
  Meter& meter() { return meter_; }

  /// The rest goes at its client's pace, for which others should not wait, and cannot be started again.
  void begin_sending();
  bool has_sent() const { return has_sent_; }

  /// Throws the error of the limit that it has passed, if any: work that is stopped says only "cancelled".
  void throw_if_past_a_limit() const;

  std::uint64_t microseconds() const;

 private:
  friend class Arena;
  using Clock = std::chrono::steady_clock;

  void give_back_turn();
  bool is_late() const { return timeout_.count() > 0 && Clock::now() - started_ > timeout_; }

  Arena* arena_;
  const Text& sql_;
  const QueryOptions& options_;
  Control& caller_;
  Time began_;
  Clock::time_point started_ = Clock::now();
  std::chrono::milliseconds timeout_;
  std::uint64_t id_ = 0;
  std::list<ActiveQuery*>::iterator place_;
  Meter meter_;
  MissPolicy policy_;
  bool has_turn_ = false;
  bool has_sent_ = false;
};

}  // namespace cubit::engine
