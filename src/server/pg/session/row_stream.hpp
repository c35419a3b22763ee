#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/control.hpp"
#include "sql/result.hpp"

namespace cubit::pg {

/// Runs a statement, and returns its warnings.
using Producer = std::function<std::vector<std::string>(sql::ResultSink&, Control&)>;

/// A result that is taken a few rows at a time. Its statement runs on a thread of its own, and waits whenever
/// it is a megabyte ahead. Methods throw what the statement threw, or what their Control does.
class RowStream final : private sql::ResultSink {
 public:
  explicit RowStream(Producer producer);
  RowStream(const RowStream&) = delete;
  RowStream& operator=(const RowStream&) = delete;
  ~RowStream() override;

  const std::vector<sql::ResultColumn>& columns(Control& control);

  /// Hands the next `count` rows, or all that are left, to `consume`, and returns how many there were.
  std::uint64_t take(std::uint64_t count, Control& control,
                     const std::function<void(const std::vector<Column>&, Rows)>& consume);

  /// Those not yet taken. There are none until the statement has ended.
  std::vector<std::string> take_warnings();

 private:
  void produce(const Producer& producer);
  void begin(std::span<const sql::ResultColumn> columns) override;
  void add(std::vector<Column> rows) override;

  /// Returns `is_ready()`, once that holds or the statement has ended.
  bool await(std::unique_lock<std::mutex>& lock, Control& control, const std::function<bool()>& is_ready);
  bool next_batch(Control& control);

  std::vector<Column> batch_;  ///< This and `position_` are the taker's alone.
  std::size_t position_ = 0;

  Control control_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<sql::ResultColumn> columns_;
  std::deque<std::vector<Column>> waiting_;
  std::size_t waiting_bytes_ = 0;

  /// Taken batches go back for the statement's thread to free, or they would count as its memory for good.
  std::vector<std::vector<Column>> spent_;
  bool ended_ = false;
  std::exception_ptr failure_;
  std::vector<std::string> warnings_;
  std::thread thread_;
};

}  // namespace cubit::pg
