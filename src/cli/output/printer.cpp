#include "cli/output/printer.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/counted.hpp"
#include "cli/output/terminal.hpp"
#include "server/results/writers.hpp"

namespace cubit::cli {
namespace {

using results::append_json_string;
using results::Cells;

class StandardOutput final : public results::Output {
 public:
  explicit StandardOutput(bool make_printable) : make_printable_(make_printable) {}

  std::string& text() override { return text_; }

  void flush() override {
    if (make_printable_) {
      text_ = printable_lines(text_);
    }
    write_output(text_);
    text_.clear();
  }

 private:
  bool make_printable_;
  std::string text_;
};

template <class Writer>
class PrinterOf final : public Printer {
 public:
  explicit PrinterOf(bool make_printable = false) : output_(make_printable) {}

  void begin(std::span<const sql::ResultColumn> columns) override { writer_.begin(columns); }
  void add(std::vector<Column> rows) override { writer_.add(std::move(rows)); }

  void finish(std::string_view more_json) override {
    writer_.finish(more_json);
    output_.flush();
  }

 private:
  StandardOutput output_;
  Writer writer_{output_};
};

class JsonObjectsWriter final : public results::RowWriter {
 public:
  using RowWriter::RowWriter;

  void finish(std::string_view /*more_json*/) override { out_ += row_count_ == 0 ? "[]\n" : "]\n"; }

 private:
  void write_row(results::Appender& out, std::span<Cells> cells, std::size_t row,
                 std::size_t number) override {
    out += number == 0 ? "[{" : ",{";
    for (std::size_t column = 0; column < cells.size(); ++column) {
      append_json_string(out, columns_[column].name);
      out += ':';
      cells[column].append_json(out, row);
      out += ',';
    }
    out.back() = '}';
  }
};

/// The first rows set the columns' widths. A later value that is wider pushes its own row out.
class TableWriter final : public results::RowWriter {
 public:
  using RowWriter::RowWriter;

  void begin(std::span<const sql::ResultColumn> columns) override {
    RowWriter::begin(columns);
    widths_.assign(columns.size(), 0);
    for (std::size_t column = 0; column < columns.size(); ++column) {
      hold(column, columns[column].name);
    }
  }

  void finish(std::string_view /*more_json*/) override {
    results::Appender out(out_);
    print_held(out);
    out += fmt::format("({})\n", counted(row_count_, "row"));
  }

 private:
  static constexpr std::size_t kRowsMeasured = 10'000;
  static constexpr std::size_t kWidestPadding = 200;

  struct Cell {
    std::string text;
    std::size_t width = 0;
  };

  bool needs_order() const override { return true; }

  void write_row(results::Appender& out, std::span<Cells> cells, std::size_t row,
                 std::size_t number) override {
    if (number == kRowsMeasured) {
      print_held(out);
    }
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::string_view text = cells[column].is_null(row) ? "NULL" : cells[column].text(row);
      if (number < kRowsMeasured) {
        hold(column, text);
      } else {
        scratch_.text.clear();
        scratch_.width = append_printable(scratch_.text, text);
        print_cell(out, column, scratch_);
      }
    }
  }

  void hold(std::size_t column, std::string_view text) {
    Cell& cell = held_.emplace_back();
    cell.width = append_printable(cell.text, text);
    widths_[column] = std::max(widths_[column], std::min(cell.width, kWidestPadding));
  }

  void print_held(results::Appender& out) {
    for (std::size_t index = 0; index < held_.size(); ++index) {
      print_cell(out, index % widths_.size(), held_[index]);
      for (std::size_t column = 0; index + 1 == widths_.size() && column < widths_.size(); ++column) {
        print_cell(out, column, {std::string(widths_[column], '-'), widths_[column]});
      }
    }
    held_.clear();
  }

  void print_cell(results::Appender& out, std::size_t column, const Cell& cell) {
    const std::size_t padding = widths_[column] - std::min(cell.width, widths_[column]);
    const bool last = column + 1 == widths_.size();
    const auto pad = [&](char* start) { return std::fill_n(start, padding, ' '); };
    const bool to_the_right = columns_[column].type.is_numeric();
    if (to_the_right) {
      out.append_up_to(padding, pad);
    }
    out += cell.text;
    if (!to_the_right && !last) {
      out.append_up_to(padding, pad);
    }
    out += last ? "\n" : "  ";
  }

  std::vector<std::size_t> widths_;
  std::vector<Cell> held_;  ///< Row by row, the headings first.
  Cell scratch_;
};

}  // namespace

std::unique_ptr<Printer> make_printer(Format format) {
  switch (format) {
    case Format::kCsv:
      return std::make_unique<PrinterOf<results::CsvWriter>>(::isatty(STDOUT_FILENO) != 0);
    case Format::kJson:
      return std::make_unique<PrinterOf<results::JsonWriter>>();
    default:
      return std::make_unique<PrinterOf<TableWriter>>();
  }
}

Listing::Listing(const std::vector<Heading>& headings) {
  for (const Heading& heading : headings) {
    columns_.push_back({heading.name, {heading.type}, {}});
    values_.emplace_back(Type{heading.type});
  }
}

void Listing::add(const std::vector<Value>& row) {
  for (std::size_t column = 0; column < values_.size(); ++column) {
    values_[column].push_back(row.at(column));
  }
}

void Listing::print(Format format) && {
  const auto printer =
      format == Format::kJson ? std::make_unique<PrinterOf<JsonObjectsWriter>>() : make_printer(format);
  printer->begin(columns_);
  printer->add(std::move(values_));
  printer->finish({});
}

}  // namespace cubit::cli
