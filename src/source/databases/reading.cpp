#include "source/databases/reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/meter.hpp"
#include "base/text.hpp"
#include "source/databases/translator.hpp"
#include "sql/result.hpp"

namespace cubit::source::databases {
namespace {

/// A scan of one table, to which conditions can be added.
struct Scan {
  Select with(std::vector<std::string> more, const std::string& ending = {}) const {
    more.insert(more.begin(), conditions.begin(), conditions.end());
    return {outputs, table + where(more) + ending};
  }

  std::string table;
  std::vector<Output> outputs;
  std::vector<std::string> conditions;
};

/// Gives the next page, if there is one. `last` is the newest batch, and `rows` the size of the page before.
using NextPage = std::function<std::optional<Select>(const std::vector<Column>& last, std::size_t rows)>;

/// Reads one SELECT after another. Their last outputs may be more than the caller wants.
class PageReader final : public sql::FeedReader {
 public:
  PageReader(ViewPtr view, const std::vector<Output>& outputs, NextPage next_page, Control& control)
      : view_(std::move(view)),
        next_page_(std::move(next_page)),
        control_(control),
        batch_(columns_for(outputs)),
        extras_(columns_for(outputs)) {}

  std::size_t read(std::vector<Column>& columns) override {
    while (true) {
      if (!page_) {
        const std::optional<Select> select = next_page_(extras_, std::exchange(page_rows_, 0));
        if (!select) {
          return 0;
        }
        page_ = view_->stream(*select, control_);
      }
      std::ranges::for_each(batch_, &Column::clear);
      if (const std::size_t rows = page_->read(batch_)) {
        for (std::size_t index = 0; index < batch_.size(); ++index) {
          Meter::count_read(batch_[index].bytes());
          std::swap(batch_[index], index < columns.size() ? columns[index] : extras_[index]);
        }
        page_rows_ += rows;
        return rows;
      }
      page_.reset();
    }
  }

 private:
  ViewPtr view_;
  NextPage next_page_;
  Control& control_;
  std::unique_ptr<sql::FeedReader> page_;
  std::size_t page_rows_ = 0;
  std::vector<Column> batch_;
  std::vector<Column> extras_;
};

NextPage one_page(Select select) {
  return [page = std::optional(std::move(select))](const std::vector<Column>&, std::size_t) mutable {
    return std::exchange(page, std::nullopt);
  };
}

/// The primary key, if it has only integers.
std::vector<const RemoteColumn*> integer_key(const RemoteTable& table) {
  std::vector<const RemoteColumn*> key;
  for (const RemoteColumn& column : table.columns) {
    if (column.is_key && (!column.type.is_integer() || column.declared || !column.rule.unsure.empty())) {
      return {};
    }
    if (column.is_key) {
      key.push_back(&column);
    }
  }
  return key;
}

/// The last outputs of `scan` are the key, whose SQL is `names`. The first page is small, as a LIMIT may want
/// no more.
NextPage pages_by_key(const DatabaseDialect& dialect, Scan scan, std::vector<std::string> names) {
  constexpr std::size_t kFirstPageRows = 4096;
  return [&dialect, scan = std::move(scan), names = std::move(names), size = std::size_t{0}](
             const std::vector<Column>& last, std::size_t rows) mutable -> std::optional<Select> {
    if (rows < size) {
      return std::nullopt;
    }
    std::vector<std::string> after;
    for (std::size_t part = size == 0 ? 0 : names.size(); part-- > 0;) {
      const Column& values = last[last.size() - names.size() + part];
      const std::string bound = text_at(sql::to_text(values), values.size() - 1);
      after = {after.empty()
                   ? fmt::format("{} > {}", names[part], bound)
                   : fmt::format("({0} > {1} OR ({0} = {1} AND {2}))", names[part], bound, after[0])};
    }
    size = std::min(size == 0 ? kFirstPageRows : size * 8, dialect.page_rows);
    return scan.with(
        after, fmt::format(" ORDER BY {} {}", join(names, ", "), fill(dialect.limit, std::to_string(size))));
  };
}

/// With no key to page by, each page is a pass over the table for the rows of one remainder of `checksum`.
/// Passes cost more than pages, so they are larger.
NextPage pages_by_checksum(View& view, Scan scan, std::string checksum, Control& control) {
  constexpr std::int64_t kPagesToAPass = 16;
  const Select count{{{"COUNT(*)", {TypeId::kBigInt}}}, scan.with({}).from};
  const std::int64_t passes = 1 + (view.ask(count, control).front().values<std::int64_t>().front() /
                                   (kPagesToAPass * static_cast<std::int64_t>(view.dialect().page_rows)));
  if (passes == 1 || checksum.empty()) {
    return one_page(scan.with({}));
  }
  return [scan = std::move(scan), checksum = std::move(checksum), passes, pass = std::int64_t{0}](
             const std::vector<Column>&, std::size_t) mutable -> std::optional<Select> {
    if (pass == passes) {
      return std::nullopt;
    }
    return scan.with({fmt::format("ABS(MOD({}, {})) = {}", checksum, passes, pass++)});
  };
}

/// For a driver that holds a whole result in memory. Adds the key, if there is one, to the scan's outputs.
NextPage pages_of(View& view, const RemoteTable& table, Scan& scan, Control& control) {
  const DatabaseDialect& dialect = view.dialect();
  std::vector<std::string> names;
  for (const RemoteColumn* column : integer_key(table)) {
    scan.outputs.push_back(table.output(*column, dialect));
    names.push_back(alias_of(0) + '.' + dialect.quoted(column->name));
  }
  if (!names.empty()) {
    return pages_by_key(dialect, scan, std::move(names));
  }
  constexpr std::size_t kMostHashedColumns = 16;
  std::vector<const RemoteColumn*> hashed;
  for (std::size_t index = 0; index < std::min(table.columns.size(), kMostHashedColumns); ++index) {
    hashed.push_back(&table.columns[index]);
  }
  return pages_by_checksum(view, scan, row_checksum(dialect, table, hashed), control);
}

/// For each cut, a condition that holds for the rows before it.
std::vector<std::string> cuts_by_storage(View& view, const RemoteTable& table, std::size_t pieces,
                                         Control& control) {
  constexpr std::int64_t kLeastPagesToAPiece = 256;
  const Column size =
      std::move(view.ask(view.dialect().split_size, {{"schema", table.schema}, {"table", table.name}},
                         {{"pages", TypeId::kBigInt}}, control)
                    .front());
  const std::int64_t pages = size.size() == 0 ? 0 : size.values<std::int64_t>().front();
  const std::int64_t count = std::min(static_cast<std::int64_t>(pieces), pages / kLeastPagesToAPiece);
  std::vector<std::string> cuts;
  for (std::int64_t cut = 1; cut < count; ++cut) {
    cuts.push_back(fill(view.dialect().split_before, std::to_string(pages * cut / count)));
  }
  return cuts;
}

std::vector<std::string> cuts_by_column(View& view, const RemoteTable& table, const RemoteColumn& column,
                                        std::size_t pieces, Int128 least_span, Control& control) {
  const std::string name = view.dialect().quoted(column.name);
  const Type wide{TypeId::kHugeInt};
  const std::vector<Column> ends =
      view.ask({{{"MIN(" + name + ')', wide}, {"MAX(" + name + ')', wide}}, table.sql}, control);
  const Int128 low = ends[0].values<Int128>().front();
  const Int128 span = ends[1].values<Int128>().front() - low;
  const Int128 count = std::min<Int128>(pieces, span / least_span);
  std::vector<std::string> cuts;
  for (Int128 cut = 1; cut < count; ++cut) {
    cuts.push_back(fmt::format("{0} < {1} AND {0} IS NOT NULL", name, low + (span * cut / count)));
  }
  return cuts;
}

std::vector<std::string> cuts_of(View& view, const RemoteTable& table, const std::string& split_by,
                                 std::size_t pieces, Control& control) {
  constexpr Int128 kLeastKeysToAPiece = 50'000;
  if (pieces < 2) {
    return {};
  }
  if (const RemoteColumn* column = split_by.empty() ? nullptr : table.find(split_by)) {
    return cuts_by_column(view, table, *column, pieces, 1, control);
  }
  if (!view.dialect().split_size.empty()) {
    return cuts_by_storage(view, table, pieces, control);
  }
  const std::vector<const RemoteColumn*> key = integer_key(table);
  return key.size() == 1 ? cuts_by_column(view, table, *key.front(), pieces, kLeastKeysToAPiece, control)
                         : std::vector<std::string>();
}

void add_filters(Translator& translator, std::span<const sql::ExprPtr> filters, Scan& scan) {
  for (const sql::ExprPtr& filter : filters) {
    if (filter->kind == sql::Expr::Kind::kAnd) {
      add_filters(translator, filter->arguments, scan);
    } else if (const std::optional<std::string> condition = translator.filter(*filter)) {
      scan.conditions.push_back(*condition);
    }
  }
}

}  // namespace

std::vector<sql::FeedPiece> read_table(const ViewPtr& view, const RemoteTable& table,
                                       const std::vector<const RemoteColumn*>& columns,
                                       const sql::FeedRequest& request, const std::string& split_by,
                                       Control& control) {
  Scan scan{table.sql + ' ' + alias_of(0)};
  for (const RemoteColumn* column : columns) {
    scan.outputs.push_back(table.output(*column, view->dialect()));
  }
  if (columns.empty()) {
    scan.outputs.push_back({"1", {TypeId::kInteger}});
  }
  Translator translator(view->dialect(), {&table});
  add_filters(translator, request.filters, scan);

  const std::vector<std::string> cuts =
      cuts_of(*view, table, split_by, std::min(view->connections(), request.threads), control);
  std::vector<sql::FeedPiece> pieces;
  for (std::size_t index = 0; index <= cuts.size(); ++index) {
    Scan piece = scan;
    if (index > 0) {
      piece.conditions.push_back("NOT (" + cuts[index - 1] + ')');
    }
    if (index < cuts.size()) {
      piece.conditions.push_back(cuts[index]);
    }
    NextPage pages =
        view->dialect().page_rows == 0 ? one_page(piece.with({})) : pages_of(*view, table, piece, control);
    pieces.emplace_back([view, outputs = piece.outputs, pages = std::move(pages), &control] {
      return std::make_unique<PageReader>(view, outputs, pages, control);
    });
  }
  return pieces;
}

std::string row_checksum(const DatabaseDialect& dialect, const RemoteTable& table,
                         const std::vector<const RemoteColumn*>& columns) {
  std::string seed = dialect.checksum_start;
  for (const RemoteColumn* column : columns) {
    const std::string& mix = dialect.rule_for(column->type).mix;
    if (mix.empty()) {
      return {};
    }
    seed = fill(mix, {{"", '(' + table.output(*column, dialect).sql + ')'}, {"seed", seed}});
  }
  return fill(dialect.checksum_finish, seed);
}

}  // namespace cubit::source::databases
