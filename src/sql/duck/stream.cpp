#include "sql/duck/stream.hpp"

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/meter.hpp"
#include "sql/duck/receiver.hpp"
#include "sql/duck/vectors.hpp"

/// DuckDB's own streaming result is slower: it copies the rows before the caller alone converts them. Here
/// each thread converts its own, straight from the last operator.
namespace cubit::sql {
namespace {

using Batch = std::vector<Column>;

/// Carries batches from the threads that make them to the one that created it, and puts them in order.
class BatchQueue {
 public:
  void push(Batch batch, Place place) {
    const std::lock_guard lock(mutex_);
    Part& part = parts_[place.part];
    for (const Column& column : batch) {
      part.bytes += column.bytes();
      bytes_ += column.bytes();
    }
    part.batches.push_back(std::move(batch));
  }

  void advance(Place place) {
    const std::lock_guard lock(mutex_);
    first_unfinished_ = std::max(first_unfinished_, place.first_unfinished);
  }

  /// A part whose turn it is waits only for its own rows to be taken. The creating thread never waits: it
  /// does the same work between two calls of `take_ready`.
  void wait_for_room(const duckdb::ClientContext& context, Place place) {
    constexpr std::size_t kMaxReadyBytes = 32 << 20;
    constexpr std::size_t kMaxBytes = 128 << 20;
    std::unique_lock lock(mutex_);
    const auto is_full = [&] {
      return place.part <= first_unfinished_ ? ready_bytes() > kMaxReadyBytes : bytes_ > kMaxBytes;
    };
    while (is_full() && std::this_thread::get_id() != taker_ && !context.interrupted) {
      emptied_.wait_for(lock, std::chrono::milliseconds(1));
    }
  }

  std::vector<Batch> take_ready() {
    const std::lock_guard lock(mutex_);
    std::vector<Batch> ready;
    for (; !parts_.empty() && parts_.begin()->first <= first_unfinished_; parts_.erase(parts_.begin())) {
      std::ranges::move(parts_.begin()->second.batches, std::back_inserter(ready));
      bytes_ -= parts_.begin()->second.bytes;
    }
    emptied_.notify_all();
    return ready;
  }

 private:
  struct Part {
    std::vector<Batch> batches;
    std::size_t bytes = 0;
  };

  std::size_t ready_bytes() const {
    std::size_t bytes = 0;
    std::for_each(parts_.begin(), parts_.upper_bound(first_unfinished_),
                  [&](const auto& part) { bytes += part.second.bytes; });
    return bytes;
  }

  std::thread::id taker_ = std::this_thread::get_id();
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::map<std::uint64_t, Part> parts_;
  std::uint64_t first_unfinished_ = 0;
  std::size_t bytes_ = 0;
};

class Converter final : public Receiver {
 public:
  explicit Converter(BatchQueue& queue) : queue_(queue) {}

  void take(duckdb::ClientContext& context, duckdb::DataChunk& chunk, Place place) override {
    queue_.advance(place);
    queue_.wait_for_room(context, place);
    Batch batch;
    batch.reserve(chunk.ColumnCount());
    for (duckdb::Vector& vector : chunk.data) {
      append_vector(context, vector, chunk.size(), batch.emplace_back(type_of(vector.GetType())));
    }
    queue_.push(std::move(batch), place);
  }

  void finish(Place place) override { queue_.advance(place); }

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
    for (Batch& batch : queue.take_ready()) {
      control.check();
      begin();
      sink.add(std::move(batch));
      Meter::catch_up();
    }
  };
  session.run(
      send_rows(std::move(select.plan), RowOrder::kKept, [&] { return std::make_unique<Converter>(queue); }),
      control, deliver);
  queue.advance({.first_unfinished = UINT64_MAX});
  deliver();
  begin();
}

}  // namespace cubit::sql
