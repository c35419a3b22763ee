#include "sql/duck/stream.hpp"

#include <deque>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>

#include "base/meter.hpp"
#include "sql/duck/receiver.hpp"
#include "sql/duck/vectors.hpp"

/// DuckDB's own streaming result is slower: it copies the rows before the caller alone converts them. Here
/// each thread converts its own, straight from the last operator.
namespace cubit::sql {
namespace {

using Batch = std::vector<Column>;

std::size_t bytes_of(const Batch& batch) {
  return std::transform_reduce(batch.begin(), batch.end(), std::size_t{0}, std::plus(),
                               std::mem_fn(&Column::bytes));
}

/// Carries batches from the threads that make them to the one that takes them, and puts them in order.
class BatchQueue {
 public:
  void push(Batch batch, Place place) {
    const std::size_t bytes = bytes_of(batch);
    const std::lock_guard lock(mutex_);
    Part& part = parts_[place.part];
    part.bytes += bytes;
    bytes_ += bytes;
    part.batches.push_back(std::move(batch));
  }

  void open_thread() {
    const std::lock_guard lock(mutex_);
    ++threads_;
  }

  void close_thread(Place place) {
    const std::lock_guard lock(mutex_);
    --threads_;
    first_unfinished_ = std::max(first_unfinished_, place.first_unfinished);
  }

  void close() {
    const std::lock_guard lock(mutex_);
    first_unfinished_ = UINT64_MAX;
  }

  /// If there is no room, `take_next` resumes the task once there is.
  bool must_wait(Place place, const duckdb::InterruptState& task) {
    const std::lock_guard lock(mutex_);
    first_unfinished_ = std::max(first_unfinished_, place.first_unfinished);
    if (has_room_for(place.part)) {
      return false;
    }
    waiting_.emplace(place.part, task);
    return true;
  }

  /// Nothing if the next batch has not come.
  std::optional<Batch> take_next() {
    std::unique_lock lock(mutex_);
    if (!waiting_.empty() && waiting_.size() == threads_) {
      first_unfinished_ = std::max(first_unfinished_, waiting_.begin()->first);
    }
    std::optional<Batch> next;
    if (!parts_.empty() && parts_.begin()->first <= first_unfinished_) {
      Part& part = parts_.begin()->second;
      const std::size_t bytes = bytes_of(next.emplace(std::move(part.batches.front())));
      part.batches.pop_front();
      part.bytes -= bytes;
      bytes_ -= bytes;
      if (part.batches.empty()) {
        parts_.erase(parts_.begin());
      }
    }
    std::vector<duckdb::InterruptState> resumed;
    for (; !waiting_.empty() && has_room_for(waiting_.begin()->first); waiting_.erase(waiting_.begin())) {
      resumed.push_back(waiting_.begin()->second);
    }
    lock.unlock();
    std::ranges::for_each(resumed, &duckdb::InterruptState::Callback);
    return next;
  }

 private:
  struct Part {
    std::deque<Batch> batches;
    std::size_t bytes = 0;
  };

  /// A part whose turn it is waits only for its own rows to be taken.
  bool has_room_for(std::uint64_t part) const {
    constexpr std::size_t kMaxReadyBytes = 16 << 20;
    constexpr std::size_t kMaxBytes = 64 << 20;
    if (part > first_unfinished_) {
      return bytes_ <= kMaxBytes;
    }
    std::size_t ready_bytes = 0;
    std::for_each(parts_.begin(), parts_.upper_bound(first_unfinished_),
                  [&](const auto& entry) { ready_bytes += entry.second.bytes; });
    return ready_bytes <= kMaxReadyBytes;
  }

  std::mutex mutex_;
  std::size_t threads_ = 0;
  std::multimap<std::uint64_t, duckdb::InterruptState> waiting_;  ///< By part.
  std::map<std::uint64_t, Part> parts_;
  std::uint64_t first_unfinished_ = 0;
  std::size_t bytes_ = 0;
};

class Converter final : public Receiver {
 public:
  explicit Converter(BatchQueue& queue) : queue_(queue) { queue.open_thread(); }

  bool must_wait(Place place, const duckdb::InterruptState& task) override {
    return queue_.must_wait(place, task);
  }

  void take(duckdb::ClientContext& context, duckdb::DataChunk& chunk, Place place) override {
    Batch batch;
    batch.reserve(chunk.ColumnCount());
    for (duckdb::Vector& vector : chunk.data) {
      append_vector(context, vector, chunk.size(), batch.emplace_back(type_of(vector.GetType())));
    }
    queue_.push(std::move(batch), place);
  }

  void finish(Place place) override { queue_.close_thread(place); }

 private:
  BatchQueue& queue_;
};

}  // namespace

void stream(Session& session, BoundSelect select, ResultSink& sink, Control& control) {
  BatchQueue queue;
  bool begun = false;  // Not before there are rows, so that most failures leave the sink untouched.
  const auto begin = [&] {
    if (!std::exchange(begun, true)) {
      sink.begin(select.columns);
    }
  };
  const auto deliver = [&] {
    while (std::optional<Batch> batch = queue.take_next()) {
      control.check();
      begin();
      sink.add(*std::move(batch));
      Meter::catch_up();
    }
  };
  session.run(
      send_rows(std::move(select.plan), RowOrder::kKept, [&] { return std::make_unique<Converter>(queue); }),
      control, deliver);
  queue.close();
  deliver();
  begin();
}

}  // namespace cubit::sql
