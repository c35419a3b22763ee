#include "cli/output/printer.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/counted.hpp"
#include "cli/output/terminal.hpp"

namespace cubit::cli {
namespace {

constexpr std::size_t kFlushBytes = std::size_t{256} << 10;

/// Turns batches into rows of cells, and text into few writes.
class RowPrinter : public Printer {
 public:
  void begin(std::span<const sql::ResultColumn> columns) override {
    columns_.assign(columns.begin(), columns.end());
  }

  void add(std::vector<Column> rows) override {
    std::vector<Cells> cells(rows.begin(), rows.end());
    for (std::size_t row = 0; row < rows.front().size(); ++row, ++row_count_) {
      print_row(cells, row);
      if (out_.size() >= kFlushBytes) {
        flush();
      }
    }
  }

 protected:
  virtual void print_row(std::span<Cells> cells, std::size_t row) = 0;

  virtual void flush() {
    write_output(out_);
    out_.clear();
  }

  std::vector<sql::ResultColumn> columns_;
  std::size_t row_count_ = 0;
  std::string out_;
};

class CsvPrinter final : public RowPrinter {
 public:
  void begin(std::span<const sql::ResultColumn> columns) override {
    for (const sql::ResultColumn& column : columns) {
      append_csv_text(out_, column.name);
      out_ += ',';
    }
    out_.back() = '\n';
  }

  void finish(std::string_view /*more_json*/) override { flush(); }

 private:
  void print_row(std::span<Cells> cells, std::size_t row) override {
    for (Cells& column : cells) {
      column.append_csv(out_, row);
      out_ += ',';
    }
    out_.back() = '\n';
  }

  void flush() override {
    if (::isatty(STDOUT_FILENO) != 0) {
      out_ = printable_lines(out_);
    }
    RowPrinter::flush();
  }
};

class JsonPrinter final : public RowPrinter {
 public:
  void begin(std::span<const sql::ResultColumn> columns) override {
    out_ = R"({"columns":[)";
    for (const sql::ResultColumn& column : columns) {
      out_ += R"({"name":)";
      append_json_string(out_, column.name);
      out_ += R"(,"type":)";
      append_json_string(out_, column.type_name);
      out_ += "},";
    }
    out_.back() = ']';
    out_ += R"(,"rows":[)";
  }

  void finish(std::string_view more_json) override {
    out_.append("]").append(more_json).append("}\n");
    flush();
  }

 private:
  void print_row(std::span<Cells> cells, std::size_t row) override {
    out_ += row_count_ == 0 ? "[" : ",[";
    for (Cells& column : cells) {
      column.append_json(out_, row);
      out_ += ',';
    }
    out_.back() = ']';
  }
};

class JsonObjectsPrinter final : public RowPrinter {
 public:
  void finish(std::string_view /*more_json*/) override {
    out_ += row_count_ == 0 ? "[]\n" : "]\n";
    flush();
  }

 private:
  void print_row(std::span<Cells> cells, std::size_t row) override {
    out_ += row_count_ == 0 ? "[{" : ",{";
    for (std::size_t column = 0; column < cells.size(); ++column) {
      append_json_string(out_, columns_[column].name);
      out_ += ':';
      cells[column].append_json(out_, row);
      out_ += ',';
    }
    out_.back() = '}';
  }
};

/// The first rows set the columns' widths. A later value that is wider pushes its own row out.
class TablePrinter final : public RowPrinter {
 public:
  void begin(std::span<const sql::ResultColumn> columns) override {
    RowPrinter::begin(columns);
    widths_.assign(columns.size(), 0);
    for (std::size_t column = 0; column < columns.size(); ++column) {
      hold(column, columns[column].name);
    }
  }

  void finish(std::string_view /*more_json*/) override {
    print_held();
    out_ += fmt::format("({})\n", counted(row_count_, "row"));
    flush();
  }

 private:
  static constexpr std::size_t kRowsMeasured = 10'000;
  static constexpr std::size_t kWidestPadding = 200;

  struct Cell {
    std::string text;
    std::size_t width = 0;
  };

  void print_row(std::span<Cells> cells, std::size_t row) override {
    if (row_count_ == kRowsMeasured) {
      print_held();
    }
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::string_view text = cells[column].is_null(row) ? "NULL" : cells[column].text(row);
      if (row_count_ < kRowsMeasured) {
        hold(column, text);
      } else {
        scratch_.text.clear();
        scratch_.width = append_printable(scratch_.text, text);
        print_cell(column, scratch_);
      }
    }
  }

  void hold(std::size_t column, std::string_view text) {
    Cell& cell = held_.emplace_back();
    cell.width = append_printable(cell.text, text);
    widths_[column] = std::max(widths_[column], std::min(cell.width, kWidestPadding));
  }

  void print_held() {
    for (std::size_t index = 0; index < held_.size(); ++index) {
      print_cell(index % widths_.size(), held_[index]);
      for (std::size_t column = 0; index + 1 == widths_.size() && column < widths_.size(); ++column) {
        print_cell(column, {std::string(widths_[column], '-'), widths_[column]});
      }
    }
    held_.clear();
  }

  void print_cell(std::size_t column, const Cell& cell) {
    const std::size_t padding = widths_[column] - std::min(cell.width, widths_[column]);
    const bool last = column + 1 == widths_.size();
    if (columns_[column].type.is_numeric()) {
      out_.append(padding, ' ').append(cell.text);
    } else {
      out_.append(cell.text).append(last ? 0 : padding, ' ');
    }
    out_ += last ? "\n" : "  ";
  }

  std::vector<std::size_t> widths_;
  std::vector<Cell> held_;  ///< Row by row, the headings first.
  Cell scratch_;
};

}  // namespace

std::unique_ptr<Printer> make_printer(Format format) {
  switch (format) {
    case Format::kCsv:
      return std::make_unique<CsvPrinter>();
    case Format::kJson:
      return std::make_unique<JsonPrinter>();
    default:
      return std::make_unique<TablePrinter>();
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
      format == Format::kJson ? std::make_unique<JsonObjectsPrinter>() : make_printer(format);
  printer->begin(columns_);
  printer->add(std::move(values_));
  printer->finish({});
}

}  // namespace cubit::cli
