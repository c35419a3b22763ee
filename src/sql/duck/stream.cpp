#include "sql/duck/stream.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/meter.hpp"
#include "sql/duck/copy.hpp"
#include "sql/duck/vectors.hpp"

/// DuckDB's own streaming result is slower: its threads wait for one another to keep the order, and
/// the caller alone would convert every value. Here each thread converts its own row group.
namespace cubit::sql {
namespace {

using Batch = std::vector<Column>;

/// Carries batches from the threads that make them to the one that created it.
class BatchQueue {
 public:
  void push(Batch batch) {
    if (batch.front().size() == 0) {
      return;
    }
    const std::lock_guard lock(mutex_);
    for (const Column& column : batch) {
      bytes_ += column.bytes();
    }
    batches_.push_back(std::move(batch));
  }

  /// The creating thread never waits: it does the same work between two calls of `take_all`.
  void wait_for_room(const duckdb::ClientContext& context) {
    constexpr std::size_t kMaxBytes = 32 << 20;
    std::unique_lock lock(mutex_);
    while (bytes_ > kMaxBytes && std::this_thread::get_id() != taker_ && !context.interrupted) {
      emptied_.wait_for(lock, std::chrono::milliseconds(1));
    }
  }

  std::vector<Batch> take_all() {
    const std::lock_guard lock(mutex_);
    bytes_ = 0;
    emptied_.notify_all();
    return std::exchange(batches_, {});
  }

 private:
  std::thread::id taker_ = std::this_thread::get_id();
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::vector<Batch> batches_;
  std::size_t bytes_ = 0;
};

using QueueHandle = CopyHandle<BatchQueue>;

struct PreparedBatches final : duckdb::PreparedBatchData {
  std::vector<Batch> batches;
};

Batch batch_of(duckdb::ClientContext& context, duckdb::DataChunk& chunk) {
  Batch batch;
  batch.reserve(chunk.ColumnCount());
  for (duckdb::Vector& vector : chunk.data) {
    append_vector(context, vector, chunk.size(), batch.emplace_back(type_of(vector.GetType())));
  }
  return batch;
}

/// For rows that have no order, or come from one thread.
void push_chunk(duckdb::ExecutionContext& context, duckdb::FunctionData& handle,
                duckdb::GlobalFunctionData& /*global*/, duckdb::LocalFunctionData& /*local*/,
                duckdb::DataChunk& chunk) {
  QueueHandle::of(handle).wait_for_room(context.client);
  QueueHandle::of(handle).push(batch_of(context.client, chunk));
}

/// Many threads prepare at once; DuckDB then flushes the batches in order.
duckdb::unique_ptr<duckdb::PreparedBatchData> prepare_batch(
    duckdb::ClientContext& context, duckdb::FunctionData& handle, duckdb::GlobalFunctionData& /*global*/,
    duckdb::unique_ptr<duckdb::ColumnDataCollection> rows) {
  QueueHandle::of(handle).wait_for_room(context);
  auto prepared = duckdb::make_uniq<PreparedBatches>();
  for (duckdb::DataChunk& chunk : rows->Chunks()) {
    prepared->batches.push_back(batch_of(context, chunk));
  }
  return prepared;
}

duckdb::CopyFunction queue_format() {
  using Mode = duckdb::CopyFunctionExecutionMode;
  duckdb::CopyFunction format("cubit_stream");
  format.execution_mode = [](bool ordered, bool has_batch_numbers) {
    const Mode in_order = has_batch_numbers ? Mode::BATCH_COPY_TO_FILE : Mode::REGULAR_COPY_TO_FILE;
    return ordered ? in_order : Mode::PARALLEL_COPY_TO_FILE;
  };
  format.copy_to_initialize_local = [](duckdb::ExecutionContext&, duckdb::FunctionData&) {
    return duckdb::make_uniq<duckdb::LocalFunctionData>();
  };
  format.copy_to_sink = push_chunk;
  format.prepare_batch = prepare_batch;
  format.flush_batch = [](duckdb::ClientContext&, duckdb::FunctionData& handle, duckdb::GlobalFunctionData&,
                          duckdb::PreparedBatchData& prepared) {
    for (Batch& batch : prepared.Cast<PreparedBatches>().batches) {
      QueueHandle::of(handle).push(std::move(batch));
    }
  };
  return format;
}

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
    for (Batch& batch : queue.take_all()) {
      control.check();
      begin();
      sink.add(std::move(batch));
      Meter::catch_up();
    }
  };
  session.run(copy_into(queue_format(), duckdb::make_uniq<QueueHandle>(queue), std::move(select.plan)),
              control, deliver);
  deliver();
  begin();
}

}  // namespace cubit::sql
