#include "engine/serving/active_query.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "engine/access/caller.hpp"

namespace cubit::engine {

// Operators spill at the budget, and so pass it only by what cannot spill.
Arena::Arena(const ServingOptions& options, std::uint64_t memory_budget)
    : timeout_(options.timeout),
      turns_(options.max_heavy_queries != 0 ? options.max_heavy_queries : thread_count(),
             options.max_waiting_queries),
      memory_(std::max(memory_budget + memory_budget / 4, options.query_memory_bytes)),
      query_memory_bytes_(options.query_memory_bytes != 0 ? options.query_memory_bytes
                                                          : memory_.memory_limit()) {}

std::vector<RunningQuery> Arena::running() {
  const std::scoped_lock lock(mutex_);
  std::vector<RunningQuery> running;
  for (const ActiveQuery* query : queries_) {
    const QueryOptions& options = query->options_;
    running.push_back({query->id_, options.project, options.caller ? options.caller->name() : "",
                       query->sql_.text, query->began_});
  }
  return running;
}

bool Arena::stop(std::uint64_t id) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(queries_, id, &ActiveQuery::id_);
  if (found != queries_.end()) {
    (*found)->cancel();
  }
  return found != queries_.end();
}

void Arena::count(ServingCounters& counters) {
  counters.waiting = turns_.waiting();
  const std::scoped_lock lock(mutex_);
  counters.running = queries_.size() - std::min(counters.waiting, queries_.size());
}

ActiveQuery::ActiveQuery(Arena* arena, const Text& sql, const QueryOptions& options, Time began,
                         Control& caller)
    : arena_(arena),
      sql_(sql),
      options_(options),
      caller_(caller),
      began_(began),
      timeout_(options.timeout),
      meter_(arena != nullptr ? Meter(arena->query_memory_bytes_, &arena->memory_) : Meter(INT64_MAX / 2)) {
  if (arena == nullptr) {
    return;
  }
  if (timeout_.count() == 0 || (arena->timeout_.count() > 0 && arena->timeout_ < timeout_)) {
    timeout_ = arena->timeout_;
  }
  const std::scoped_lock lock(arena->mutex_);
  id_ = ++arena->last_id_;
  place_ = arena->queries_.insert(arena->queries_.end(), this);
}

ActiveQuery::~ActiveQuery() {
  if (arena_ != nullptr) {
    give_back_turn();
    const std::scoped_lock lock(arena_->mutex_);
    arena_->queries_.erase(place_);
  }
}

bool ActiveQuery::cancelled() const noexcept {
  return Control::cancelled() || caller_.cancelled() || is_late() || meter_.read_too_much() ||
         meter_.ran_out_of_memory();
}

void ActiveQuery::check() {
  caller_.check();
  Control::check();
}

void ActiveQuery::obey(MissPolicy policy) {
  policy_ = policy;
  meter_.limit_reading(policy.max_bytes);
}

void ActiveQuery::throw_if_past_a_limit() const {
  if (meter_.read_too_much()) {
    throw UserError(ErrorCode::kLimitExceeded,
                    "The query reads more than {} bytes from the source, which is all that this project "
                    "allows. Narrow it, or see with `explain` how a cube could answer it.",
                    with_commas(policy_.max_bytes));
  }
  if (meter_.ran_out_of_memory()) {
    throw UserError(ErrorCode::kLimitExceeded,
                    "The query needs more memory than the server has for it, which is at most {} MB. Ask for "
                    "fewer groups or rows, or have the server's limit raised.",
                    with_commas(meter_.memory_limit() >> 20));
  }
  if (is_late()) {
    throw UserError(ErrorCode::kTimeout,
                    "The query was stopped after {} s. Narrow it, or see with `explain` how a cube could "
                    "answer it.",
                    static_cast<double>(timeout_.count()) / 1000);
  }
}

void ActiveQuery::before_heavy_work() {
  if (arena_ != nullptr && !has_turn_ && !has_sent_) {
    arena_->turns_.take(*this);
    has_turn_ = true;
  }
}

void ActiveQuery::before_reading_facts(const std::string& table, std::span<const Obstacle> obstacles) {
  if (!policy_.allowed) {
    throw UserError(ErrorCode::kNoCube, "The query needs raw rows of {}, which this project forbids.{}",
                    table, options_.caller->has_rules(options_.project) ? "" : describe_as_list(obstacles));
  }
  before_heavy_work();
}

void ActiveQuery::begin_sending() {
  has_sent_ = true;
  give_back_turn();
}

void ActiveQuery::give_back_turn() {
  if (std::exchange(has_turn_, false)) {
    arena_->turns_.give_back();
  }
}

std::uint64_t ActiveQuery::microseconds() const {
  return std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - started_).count();
}

}  // namespace cubit::engine
