#include "build/fact_scan.hpp"

#include "base/text.hpp"
#include "build/encode/translator.hpp"

namespace cubit::build {
namespace {

/// Rows gather to this many before they are aggregated, so that each partition gets a fair number at once.
constexpr std::size_t kStagedRows = 1 << 15;

/// Appends the values of some rows of a scanned column, at most a block of them.
void append_scanned(const sql::ScanColumn& column, Rows rows, Column& values) {
  Block<std::uint32_t> entries;
  if (column.indexes != nullptr) {
    gather(column.indexes, rows, entries.data());
    rows = Rows::list({entries.data(), rows.size()});
  }
  values.append(*column.values, rows);
}

}  // namespace

class FactScan::Consumer final : public sql::ScanConsumer {
 public:
  explicit Consumer(FactScan& scan)
      : scan_(scan),
        seen_(scan.seen_.add_thread(scan.lookups_)),
        rows_(scan.key_columns_.size()),
        all_matched_(rows_.size()) {}

  void consume(std::span<const sql::ScanColumn> columns, std::size_t count) override {
    scan_.spill_if_full();
    const std::shared_lock lock(scan_.run_mutex_);
    if (run_number_ != scan_.runs_started_) {
      start_run();
    }
    for (std::size_t branch = 0; branch < rows_.size(); ++branch) {
      join(branch, columns, count);
    }
    if (!scan_.keys_only_) {
      stage(columns, count);
      unreported_ += count;
    }
    if (thread_->staged.size + sql::kScanBatchRows > kStagedRows) {
      flush();
    }
  }

  void finish() override {
    const std::shared_lock lock(scan_.run_mutex_);
    if (run_number_ == scan_.runs_started_) {
      flush();
    }
  }

 private:
  void start_run() {
    run_number_ = scan_.runs_started_;
    thread_ = &scan_.run_->add_thread();
    dimension_translators_ = std::vector<Translator>(scan_.dimensions_.size());
    joined_translators_ = std::vector<Translator>(scan_.dimensions_.size());
    key_translators_.resize(rows_.size());
    for (std::size_t branch = 0; branch < rows_.size(); ++branch) {
      key_translators_[branch].resize(scan_.key_columns_[branch].size());
    }
  }

  void flush() {
    scan_.control_.check();
    scan_.run_->flush(*thread_);
    scan_.control_.advance(std::exchange(unreported_, 0));
    if (scan_.run_->bytes() > scan_.max_run_bytes_) {
      scan_.full_ = true;
    }
  }

  void join(std::size_t branch, std::span<const sql::ScanColumn> columns, std::size_t count) {
    const KeyIndex& keys = scan_.lookups_.branches[branch].keys;
    std::uint32_t* rows = rows_[branch].data();
    keys.find(count, rows, [&](std::size_t part, std::uint32_t* part_ids) {
      key_translators_[branch][part].run(columns[scan_.key_columns_[branch][part]], count, part_ids,
                                         [&](const Column& values, Rows wanted, std::uint32_t* ids) {
                                           keys.parts()[part].find(values, wanted, ids);
                                         });
    });
    std::uint8_t* marks = seen_[branch].rows.data();
    for (std::size_t i = 0; i < count; ++i) {
      marks[rows[i]] = 1;
    }
    all_matched_[branch] = std::exchange(marks[keys.size()], 0) == 0;
    if (!all_matched_[branch]) {
      note_unmatched(branch, columns, count);
    }
  }

  void note_unmatched(std::size_t branch, std::span<const sql::ScanColumn> columns, std::size_t count) {
    const std::uint32_t no_match = scan_.lookups_.branches[branch].no_match();
    Block<std::uint8_t> marks{};
    Block<std::uint32_t> unmatched;
    simd::kernels().mark_range(rows_[branch].data(), count, no_match, no_match + 1, marks.data());
    const Rows rows =
        Rows::list({unmatched.data(), simd::kernels().find_marks(marks.data(), count, unmatched.data())});
    std::vector<Column> keys;
    for (const std::size_t column : scan_.key_columns_[branch]) {
      append_scanned(columns[column], rows, keys.emplace_back(columns[column].values->type()));
    }
    seen_[branch].unmatched.insert(keys);
  }

  void look_up(const LookupOrigin& origin, std::size_t count, std::uint32_t* ids) const {
    const Buffer<std::uint32_t>& table = origin.column->ids;
    const std::uint32_t* rows = rows_[origin.branch].data();
    if (origin.column == &scan_.lookups_.branches[origin.branch].columns.front()) {
      // The branch's own matched flag follows from the row number, which saves a random access.
      const std::uint32_t no_match = table.size() - 1;
      std::transform(rows, rows + count, ids,
                     [=, matched = table[0], unmatched = table[no_match]](std::uint32_t row) {
                       return row == no_match ? unmatched : matched;
                     });
    } else {
      simd::kernels().look_up(table.data(), rows, count, ids);
    }
  }

  void encode(std::size_t dimension, const sql::ScanColumn& column, std::size_t count, std::uint32_t* codes) {
    const auto encode = [&](auto&&... arguments) { thread_->encoders[dimension]->encode(arguments...); };
    const std::optional<std::size_t> branch = scan_.dimensions_[dimension].key_of;
    if (branch && all_matched_[*branch] && column.indexes == nullptr) {
      // The join has hashed these values already: the lookup's keys serve as their dictionary.
      const Column& keys = scan_.lookups_.branches[*branch].keys.parts().front().values();
      joined_translators_[dimension].run({&keys, rows_[*branch].data()}, count, codes, encode);
    } else {
      dimension_translators_[dimension].run(column, count, codes, encode);
    }
  }

  void stage(std::span<const sql::ScanColumn> columns, std::size_t count) {
    EncodedRows& staged = thread_->staged;
    for (std::size_t dimension = 0; dimension < staged.codes.size(); ++dimension) {
      const Source& source = scan_.dimensions_[dimension];
      std::uint32_t* codes = staged.codes[dimension].extend(count);
      if (source.lookup) {
        look_up(*source.lookup, count, codes);
      } else {
        encode(dimension, columns[source.column], count, codes);
      }
    }
    for (std::size_t argument = 0; argument < scan_.arguments_.size(); ++argument) {
      const Source& source = scan_.arguments_[argument];
      Column& values = thread_->inputs.arguments[argument];
      if (source.lookup) {
        Block<std::uint32_t> ids;
        look_up(*source.lookup, count, ids.data());
        values.append_views(source.lookup->column->values.values(), Rows::list({ids.data(), count}));
      } else {
        append_scanned(columns[source.column], Rows::range(0, count), values);
      }
    }
    staged.size += count;
  }

  FactScan& scan_;
  std::span<SeenKeys> seen_;
  std::size_t run_number_ = 0;
  Run::Thread* thread_ = nullptr;
  std::uint64_t unreported_ = 0;
  std::vector<Block<std::uint32_t>> rows_;  ///< Of the batch, in each branch.
  std::vector<bool> all_matched_;
  std::vector<std::vector<Translator>> key_translators_;
  std::vector<Translator> dimension_translators_;
  std::vector<Translator> joined_translators_;
};

FactScan::FactScan(const Lookups::Impl& lookups, GlobalDictionaries& dictionaries, std::size_t max_run_bytes,
                   std::function<void(Run&&)> spill, Control& control)
    : lookups_(lookups),
      dictionaries_(dictionaries),
      max_run_bytes_(max_run_bytes),
      spill_(std::move(spill)),
      control_(control),
      run_(std::make_unique<Run>(lookups, dictionaries, max_run_bytes)) {
  for (const Branch& branch : lookups.branches) {
    std::vector<std::size_t>& columns = key_columns_.emplace_back();
    for (const JoinKey& key : branch.node->keys) {
      columns.push_back(select(key.foreign, ModelSql::key(key.foreign)));
    }
  }
  key_column_count_ = selected_.size();
  for (const Dimension& dimension : lookups.cube.dimensions) {
    dimensions_.push_back(source_of(dimension.expr));
  }
  for (int node = 1; dimensions_.size() < lookups.shape.dimensions.size(); ++node) {
    dimensions_.push_back(source_of({.sql = lookups.sql.matched(node),
                                     .meaning = lookups.shape.dimensions[dimensions_.size()],
                                     .columns = {{node}}}));
  }
  for (const BoundExpr* argument : lookups.shape.arguments) {
    arguments_.push_back(source_of(*argument));
  }
  for (const BoundExpr& conjunct : lookups.cube.model.filter) {
    filter_ += fmt::format("{}({})", filter_.empty() ? "" : " AND ", conjunct.sql);
    for (const BoundColumn& column : conjunct.columns) {
      joined_nodes_.insert(column.node);
      filter_reads_lookups_ |= column.node > 0;
    }
  }
}

std::size_t FactScan::select(const BoundExpr& expr, std::string sql) {
  for (const BoundColumn& column : expr.columns) {
    joined_nodes_.insert(column.node);
  }
  const std::size_t column = std::ranges::find(selected_, sql) - selected_.begin();
  if (column == selected_.size()) {
    selected_.push_back(std::move(sql));
  }
  return column;
}

FactScan::Source FactScan::source_of(const BoundExpr& expr) {
  const std::optional<LookupOrigin> origin = find_in_lookups(lookups_, expr.meaning);
  Source source{origin, origin ? 0 : select(expr, expr.sql)};
  for (std::size_t branch = 0; !origin && branch < key_columns_.size(); ++branch) {
    constexpr std::size_t kMostKeys = 1 << 22;  // Each thread keeps a code for each.
    const KeyIndex& keys = lookups_.branches[branch].keys;
    if (key_columns_[branch] == std::vector{source.column} && keys.size() <= kMostKeys &&
        keys.parts().front().values().type() == expr.type) {
      source.key_of = branch;
    }
  }
  return source;
}

std::string FactScan::from_clause(const std::string& facts) const {
  return lookups_.sql.table(0, facts) + lookups_.sql.left_joins(0, joined_nodes_);
}

std::unique_ptr<sql::ScanConsumer> FactScan::make_consumer() { return std::make_unique<Consumer>(*this); }

void FactScan::spill_if_full() {
  if (full_.load(std::memory_order_relaxed)) {
    const std::scoped_lock lock(run_mutex_);
    if (full_) {
      ++runs_started_;
      const std::unique_ptr<Run> full =
          std::exchange(run_, std::make_unique<Run>(lookups_, dictionaries_, max_run_bytes_));
      full_ = false;
      spill_(std::move(*full));
    }
  }
}

bool FactScan::filter_drops_rows(sql::Database& database, const std::string& facts) {
  if (filter_.empty()) {
    return false;
  }
  const std::string dropped = fmt::format("FROM {} WHERE ({}) IS NOT TRUE", from_clause(facts), filter_);
  if (database.query(fmt::format("SELECT 1 {} LIMIT 1", dropped), control_).row_count() == 0) {
    return false;
  }
  if (filter_reads_lookups_ && key_column_count_ > 0) {
    keys_only_ = true;
    const std::string keys = join(std::span(selected_).first(key_column_count_), ", ");
    database.scan(fmt::format("SELECT {} {}", keys, dropped), *this, control_);
    keys_only_ = false;
  }
  return true;
}

std::unique_ptr<Run> FactScan::read(sql::Database& database, const std::string& facts) {
  seen_.dropped_rows = filter_drops_rows(database, facts);
  database.scan(fmt::format("SELECT {} FROM {} WHERE {}", selected_.empty() ? "true" : join(selected_, ", "),
                            from_clause(facts), filter_.empty() ? "true" : filter_),
                *this, control_);
  return std::move(run_);
}

}  // namespace cubit::build
