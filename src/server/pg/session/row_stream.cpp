#include "server/pg/session/row_stream.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace cubit::pg {
namespace {

constexpr std::size_t kMaxBytesAhead = 1 << 20;

/// A waiting statement holds memory, and a place among those that may run.
constexpr std::chrono::minutes kMaxWait(5);
constexpr std::chrono::milliseconds kBetweenChecks(10);

std::size_t bytes_of(const std::vector<Column>& batch) {
  std::size_t bytes = 0;
  for (const Column& column : batch) {
    bytes += column.bytes();
  }
  return bytes;
}

}  // namespace

RowStream::RowStream(Producer producer)
    : thread_([this, producer = std::move(producer)] { produce(producer); }) {}

RowStream::~RowStream() {
  {
    const std::scoped_lock lock(mutex_);
    control_.cancel();
  }
  changed_.notify_all();
  thread_.join();
}

void RowStream::produce(const Producer& producer) {
  std::vector<std::string> warnings;
  std::exception_ptr failure;
  try {
    warnings = producer(*this, control_);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  warnings_ = std::move(warnings);
  failure_ = failure;
  ended_ = true;
  changed_.notify_all();
}

void RowStream::begin(std::span<const sql::ResultColumn> columns) {
  const std::scoped_lock lock(mutex_);
  columns_.assign(columns.begin(), columns.end());
  changed_.notify_all();
}

void RowStream::add(std::vector<Column> rows) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, kMaxWait,
                         [&] { return waiting_bytes_ < kMaxBytesAhead || control_.cancelled(); })) {
    throw UserError(ErrorCode::kTimeout,
                    "The cursor was given up, because no rows were fetched for {} minutes.",
                    kMaxWait.count());
  }
  control_.check();
  spent_.clear();
  waiting_bytes_ += bytes_of(rows);
  waiting_.push_back(std::move(rows));
  changed_.notify_all();
}

bool RowStream::await(std::unique_lock<std::mutex>& lock, Control& control,
                      const std::function<bool()>& is_ready) {
  try {
    do {
      control.check();
    } while (!changed_.wait_for(lock, kBetweenChecks, [&] { return ended_ || is_ready(); }));
  } catch (const UserError&) {
    control_.cancel();
    changed_.notify_all();
    throw;
  }
  if (!is_ready() && failure_) {
    std::rethrow_exception(failure_);
  }
  return is_ready();
}

const std::vector<sql::ResultColumn>& RowStream::columns(Control& control) {
  std::unique_lock lock(mutex_);
  await(lock, control, [&] { return !columns_.empty(); });
  return columns_;
}

bool RowStream::next_batch(Control& control) {
  std::unique_lock lock(mutex_);
  if (!await(lock, control, [&] { return !waiting_.empty(); })) {
    return false;
  }
  waiting_bytes_ -= bytes_of(waiting_.front());
  spent_.push_back(std::exchange(batch_, std::move(waiting_.front())));
  position_ = 0;
  waiting_.pop_front();
  changed_.notify_all();
  return true;
}

std::uint64_t RowStream::take(std::uint64_t count, Control& control,
                              const std::function<void(const std::vector<Column>&, Rows)>& consume) {
  std::uint64_t taken = 0;
  while (taken < count && ((!batch_.empty() && position_ < batch_.front().size()) || next_batch(control))) {
    const std::size_t rows = std::min<std::uint64_t>(count - taken, batch_.front().size() - position_);
    consume(batch_, Rows::range(position_, rows));
    position_ += rows;
    taken += rows;
  }
  return taken;
}

std::vector<std::string> RowStream::take_warnings() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(warnings_, {});
}

}  // namespace cubit::pg
