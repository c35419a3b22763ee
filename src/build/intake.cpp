#include "build/intake.hpp"

#include "base/allocator.hpp"
#include "build/encode/translator.hpp"
#include "build/spill.hpp"

namespace cubit::build {
namespace {

/// Rows gather to this many before they are aggregated, so that each partition gets a fair number at once.
constexpr std::size_t kStagedRows = 1 << 15;

/// The cells of a run are held about this many times over at the peak: with their hash tables and queues
/// during the scan, and with a sorted copy and a child during a roll-up.
constexpr std::uint64_t kCopiesOfRun = 3;

/// Passes on cancellation but not progress, for work done in the middle of another step.
class Quiet final : public Control {
 public:
  explicit Quiet(Control& outer) : outer_(outer) {}
  bool cancelled() const noexcept override { return outer_.cancelled(); }
  void check() override { outer_.check(); }

 private:
  Control& outer_;
};

}  // namespace

class Intake::Consumer final : public sql::ScanConsumer {
 public:
  Consumer(Intake& intake, bool keys_only)
      : intake_(intake),
        plan_(intake.plan_),
        keys_only_(keys_only),
        seen_(intake.seen_.add_thread(plan_.lookups)),
        rows_(plan_.key_columns.size()),
        all_matched_(rows_.size()) {}

  void consume(std::span<const sql::ScanColumn> columns, std::size_t count) override {
    intake_.spill_if_full();
    const std::shared_lock lock(intake_.run_mutex_);
    if (run_number_ != intake_.runs_started_) {
      start_run();
    }
    for (std::size_t branch = 0; branch < rows_.size(); ++branch) {
      join(branch, columns, count);
    }
    if (!keys_only_) {
      stage(columns, count);
      unreported_ += count;
    }
    if (thread_->staged.size + sql::kScanBatchRows > kStagedRows) {
      flush();
    }
  }

  void finish() override {
    const std::shared_lock lock(intake_.run_mutex_);
    if (run_number_ == intake_.runs_started_) {
      flush();
    }
  }

 private:
  void start_run() {
    run_number_ = intake_.runs_started_;
    thread_ = &intake_.run_->add_thread();
    dimension_translators_ = std::vector<Translator>(plan_.dimensions.size());
    key_translators_.resize(rows_.size());
    for (std::size_t branch = 0; branch < rows_.size(); ++branch) {
      key_translators_[branch].resize(plan_.key_columns[branch].size());
    }
  }

  void flush() {
    intake_.resources_.control.check();
    intake_.run_->flush(*thread_);
    intake_.resources_.control.advance(std::exchange(unreported_, 0));
    if (intake_.run_->bytes() > intake_.max_run_bytes()) {
      intake_.full_ = true;
    }
  }

  void join(std::size_t branch, std::span<const sql::ScanColumn> columns, std::size_t count) {
    const KeyIndex& keys = plan_.lookups.branches[branch].keys;
    std::uint32_t* rows = rows_[branch].data();
    keys.find(count, rows, [&](std::size_t part, std::uint32_t* part_ids) {
      key_translators_[branch][part].run(columns[plan_.key_columns[branch][part]], count, part_ids,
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
    const std::uint32_t no_match = plan_.lookups.branches[branch].no_match();
    Block<std::uint8_t> marks{};
    Block<std::uint32_t> unmatched;
    simd::kernels().mark_range(rows_[branch].data(), count, no_match, no_match + 1, marks.data());
    const Rows rows =
        Rows::list({unmatched.data(), simd::kernels().find_marks(marks.data(), count, unmatched.data())});
    std::vector<Column> keys;
    for (const std::size_t column : plan_.key_columns[branch]) {
      append_scanned(columns[column], rows, keys.emplace_back(columns[column].values->type()));
    }
    seen_[branch].unmatched.insert(keys);
  }

  void look_up(const LookupOrigin& origin, std::size_t count, std::uint32_t* ids) const {
    const Buffer<std::uint32_t>& table = origin.column->ids;
    const std::uint32_t* rows = rows_[origin.branch].data();
    if (origin.column == &plan_.lookups.branches[origin.branch].columns.front()) {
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
    const std::optional<std::size_t> branch = plan_.dimensions[dimension].key_of;
    if (!branch) {
      dimension_translators_[dimension].run(column, count, codes, [&](auto&&... arguments) {
        thread_->encoders[dimension]->encode(arguments...);
      });
    } else if (all_matched_[*branch]) {
      encode_matched(dimension, {rows_[*branch].data(), count}, codes);
    } else {
      encode_partly_matched(dimension, column, {rows_[*branch].data(), count}, codes);
    }
  }

  /// The join has hashed these values already: the lookup's keys serve as their dictionary.
  void encode_matched(std::size_t dimension, std::span<const std::uint32_t> rows, std::uint32_t* codes) {
    const Branch& branch = plan_.lookups.branches[plan_.dimensions[dimension].key_of.value()];
    dimension_translators_[dimension].run({&branch.keys.parts().front().values(), rows.data()}, rows.size(),
                                          codes, [&](const Column& keys, Rows wanted, std::uint32_t* found) {
                                            intake_.run_->encoder(dimension).encode_keys(
                                                keys, branch.key_rankers.front(), wanted, found);
                                          });
  }

  void encode_partly_matched(std::size_t dimension, const sql::ScanColumn& column,
                             std::span<const std::uint32_t> rows, std::uint32_t* codes) {
    const std::uint32_t no_match =
        plan_.lookups.branches[plan_.dimensions[dimension].key_of.value()].no_match();
    // The matched rows fill the lists from the front, and the others from the back.
    Block<std::uint32_t> positions;
    Block<std::uint32_t> entries;
    std::size_t matched = 0;
    for (std::size_t i = 0, back = rows.size(); i < rows.size(); ++i) {
      const std::size_t place = rows[i] != no_match ? matched++ : --back;
      positions[place] = i;
      entries[place] = rows[i] != no_match ? rows[i] : column.indexes != nullptr ? column.indexes[i] : i;
    }
    Block<std::uint32_t> found;
    if (matched > 0) {
      encode_matched(dimension, {entries.data(), matched}, found.data());
    }
    thread_->encoders[dimension]->encode(
        *column.values, Rows::list({&entries[matched], rows.size() - matched}), &found[matched]);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      codes[positions[i]] = found[i];
    }
  }

  void stage(std::span<const sql::ScanColumn> columns, std::size_t count) {
    EncodedRows& staged = thread_->staged;
    for (std::size_t dimension = 0; dimension < staged.codes.size(); ++dimension) {
      const FactColumns::Source& source = plan_.dimensions[dimension];
      std::uint32_t* codes = staged.codes[dimension].extend(count);
      if (source.lookup) {
        look_up(*source.lookup, count, codes);
      } else {
        encode(dimension, columns[source.column], count, codes);
      }
    }
    for (std::size_t argument = 0; argument < plan_.arguments.size(); ++argument) {
      const FactColumns::Source& source = plan_.arguments[argument];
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

  Intake& intake_;
  const FactColumns& plan_;
  bool keys_only_;
  std::span<SeenKeys> seen_;
  std::size_t run_number_ = 0;
  Run::Thread* thread_ = nullptr;
  std::uint64_t unreported_ = 0;
  std::vector<Block<std::uint32_t>> rows_;  ///< Of the batch, in each branch.
  std::vector<bool> all_matched_;
  std::vector<std::vector<Translator>> key_translators_;
  std::vector<Translator> dimension_translators_;
};

Intake::Intake(const FactColumns& plan, GlobalDictionaries& dictionaries, Resources resources)
    : plan_(plan), dictionaries_(dictionaries), resources_(std::move(resources)), run_(make_run()) {}

std::size_t Intake::max_run_bytes() const { return resources_.memory_bytes / kCopiesOfRun; }

std::unique_ptr<Run> Intake::make_run() const {
  return std::make_unique<Run>(plan_.lookups, dictionaries_, max_run_bytes());
}

std::unique_ptr<sql::ScanConsumer> Intake::make_consumer(bool keys_only) {
  return std::make_unique<Consumer>(*this, keys_only);
}

void Intake::spill_run(std::unique_ptr<Run> run, bool last) {
  Quiet quiet(resources_.control);
  spilled_.push_back(spill(resources_, [&](WritableFile& temporary) {
    std::move(*run).write(temporary, seen_, last, resources_.memory_bytes, quiet);
  }));
  run.reset();
  // What one run frees fits the next only in part, and the rest would pile up past the budget.
  release_free_memory();
}

void Intake::spill_if_full() {
  if (full_.load(std::memory_order_relaxed)) {
    const std::scoped_lock lock(run_mutex_);
    if (full_) {
      ++runs_started_;
      full_ = false;
      spill_run(std::exchange(run_, make_run()), false);
    }
  }
}

Summary Intake::write(WritableFile& file) && {
  if (!has_spilled()) {
    return std::move(*std::exchange(run_, nullptr))
        .write(file, seen_, true, resources_.memory_bytes, resources_.control);
  }
  spill_run(std::move(run_), true);
  seen_.clear();
  return merge_segments(plan_.lookups.cube, std::exchange(spilled_, {}), file, resources_);
}

}  // namespace cubit::build
