#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/results/cells.hpp"
#include "sql/result.hpp"

/// Results as text, for the server and the command line alike.
namespace cubit::results {

class Output {
 public:
  virtual ~Output() = default;

  /// What has been written and not yet sent; always the same string.
  virtual std::string& text() = 0;
  virtual void flush() = 0;
};

/// Turns batches into rows of text. It flushes only long results, so a short one can still be taken back.
class RowWriter : public sql::ResultSink {
 public:
  explicit RowWriter(Output& output) : out_(output.text()), output_(output) {}

  void begin(std::span<const sql::ResultColumn> columns) override {
    columns_.assign(columns.begin(), columns.end());
  }
  void add(std::vector<Column> rows) final;

  /// `more_json` is `,"key":value` for each further member of a JSON result.
  virtual void finish(std::string_view /*more_json*/) {}

  /// Leaves out the rows after the first `rows`, unless that is 0.
  void keep_at_most(std::uint64_t rows) { max_rows_ = rows == 0 ? UINT64_MAX : rows; }
  bool truncated() const { return truncated_; }

 protected:
  /// Appends `row` of `cells`, which has `number` rows of the result before it, to `out`. Several threads
  /// call it at once, unless the writer `needs_order`.
  virtual void write_row(Appender& out, std::span<Cells> cells, std::size_t row, std::size_t number) = 0;
  virtual bool needs_order() const { return false; }

  std::string& out_;
  std::vector<sql::ResultColumn> columns_;
  std::size_t row_count_ = 0;

 private:
  Output& output_;
  std::uint64_t max_rows_ = UINT64_MAX;
  bool truncated_ = false;
};

/// With a header, and safe to open in a spreadsheet.
class CsvWriter final : public RowWriter {
 public:
  using RowWriter::RowWriter;
  void begin(std::span<const sql::ResultColumn> columns) override;

 private:
  void write_row(Appender& out, std::span<Cells> cells, std::size_t row, std::size_t number) override;
};

/// One line: {"columns": [{"name", "type"}], "rows": [[...]], ...}.
class JsonWriter final : public RowWriter {
 public:
  using RowWriter::RowWriter;
  void begin(std::span<const sql::ResultColumn> columns) override;
  void finish(std::string_view more_json) override;

 private:
  void write_row(Appender& out, std::span<Cells> cells, std::size_t row, std::size_t number) override;
};

}  // namespace cubit::results
