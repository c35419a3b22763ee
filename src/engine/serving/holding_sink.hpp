#pragma once

#include <functional>

#include "engine/serving/kept_answer.hpp"

namespace cubit::engine {

/// Holds a result back until it is whole, or until it outgrows a bound and so must be streamed.
class HoldingSink final : public sql::ResultSink {
 public:
  /// `before_sending` is called once, before `client` gets anything.
  HoldingSink(sql::ResultSink& client, std::size_t max_bytes, std::function<void()> before_sending)
      : client_(client), room_(max_bytes), before_sending_(std::move(before_sending)) {}

  void begin(std::span<const sql::ResultColumn> columns) override {
    held_.columns.assign(columns.begin(), columns.end());
  }

  void add(std::vector<Column> rows) override {
    count_ += rows.front().size();
    std::size_t bytes = 0;
    for (const Column& column : rows) {
      bytes += column.bytes();
    }
    if (bytes > room_) {
      release();
    }
    if (released_) {
      client_.add(std::move(rows));
    } else {
      room_ -= bytes;
      held_.batches.push_back(std::move(rows));
    }
  }

  std::uint64_t count() const { return count_; }

  /// Null once the client has got anything.
  KeptAnswer* held() { return released_ ? nullptr : &held_; }

  void release() {
    if (!std::exchange(released_, true)) {
      before_sending_();
      held_.deliver(client_);
    }
  }

 private:
  sql::ResultSink& client_;
  std::size_t room_;
  std::function<void()> before_sending_;
  KeptAnswer held_;
  std::uint64_t count_ = 0;
  bool released_ = false;
};

}  // namespace cubit::engine
