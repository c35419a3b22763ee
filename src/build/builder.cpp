#include "build/builder.hpp"

#include <deque>

#include "base/parallel.hpp"
#include "build/intake.hpp"

namespace cubit::build {
namespace {

/// What a segment in the making holds beside its cells: the partitions' queues and each thread's buffers.
std::uint64_t bytes_beside_cells() {
  constexpr std::uint64_t kQueueBytes = 48 << 20;
  constexpr std::uint64_t kThreadBytes = 16 << 20;
  return kQueueBytes + kThreadBytes * thread_count();
}

/// What is left of a budget for the cells of each segment. However small it is, cells get a third of it.
std::uint64_t memory_for_cells(std::uint64_t budget, const Lookups& lookups, std::size_t segments) {
  constexpr std::uint64_t kProgramBytes = 50 << 20;
  const std::uint64_t others = kProgramBytes + bytes_beside_cells() * segments + lookups.bytes();
  return (budget - std::min(others, budget / 3 * 2)) / segments;
}

class Ignorer final : public sql::ScanConsumer {
  void consume(std::span<const sql::ScanColumn> /*columns*/, std::size_t /*rows*/) override {}
  void finish() override {}
};

class OnlyBin final : public sql::ScanSink {
 public:
  explicit OnlyBin(const BinSorter::MakeConsumer& make) : make_(make) {}
  std::unique_ptr<sql::ScanConsumer> make_consumer() override { return make_(0); }

 private:
  const BinSorter::MakeConsumer& make_;
};

/// One reading of the facts, for all their segments.
class Pass {
 public:
  Pass(sql::Database& database, const Lookups& lookups, const Facts& facts, const Resources& resources)
      : database_(database),
        facts_(facts),
        control_(resources.control),
        columns_(lookups.impl()),
        dictionaries_(open_dictionaries(lookups.impl().shape,
                                        resources.dictionaries != nullptr ? *resources.dictionaries : own_)) {
    const std::size_t segments = std::max<std::size_t>(facts.bounds.size(), 1);
    Resources each = resources;
    each.memory_bytes = memory_for_cells(resources.memory_bytes, lookups, segments);
    while (intakes_.size() < segments) {
      intakes_.emplace_back(columns_, dictionaries_, each);
    }
  }

  void read() {
    control_.begin_step("read rows", facts_.expected_rows, "rows");
    if (columns_.has_filter()) {
      note_dropped_rows();
    }
    scan(columns_.select_kept(facts_), [&](std::size_t bin) { return intakes_[bin].make_consumer(false); });
  }

  std::vector<Summary> write(std::span<WritableFile* const> files) {
    ensure(files.size() == intakes_.size(), "a build has not one file for each segment");
    const bool spilled = std::ranges::any_of(intakes_, &Intake::has_spilled);
    if (!spilled) {
      control_.begin_step("write cuboids", columns_.lookups.cube.cuboids.size() * files.size(), "cuboids");
    }
    std::vector<Summary> summaries(files.size());
    const auto write_one = [&](std::size_t i) { summaries[i] = std::move(intakes_[i]).write(*files[i]); };
    if (!spilled && dictionaries_.empty()) {
      parallel_for(files.size(), write_one);
    } else {
      // Merges begin steps of their own, and each segment's new ids follow those of the one before.
      for (std::size_t i = 0; i < files.size(); ++i) {
        write_one(i);
      }
    }
    return summaries;
  }

 private:
  void scan(const std::string& select, const BinSorter::MakeConsumer& make) {
    OnlyBin whole(make);
    BinSorter sorter(facts_.bounds, make);
    database_.scan(select, intakes_.size() == 1 ? static_cast<sql::ScanSink&>(whole) : sorter, control_);
  }

  /// Also notes which lookup rows those reach, since a change to one could bring them back.
  void note_dropped_rows() {
    const std::string dropped = columns_.select_dropped(facts_);
    if (database_.query(fmt::format("SELECT 1 FROM ({}) LIMIT 1", dropped), control_).row_count() == 0) {
      return;
    }
    if (intakes_.size() == 1 && !columns_.filter_depends_on_keys()) {
      intakes_.front().note_dropped_rows();
      return;
    }
    scan(dropped, [&](std::size_t bin) {
      intakes_[bin].note_dropped_rows();
      return columns_.filter_depends_on_keys() ? intakes_[bin].make_consumer(true)
                                               : std::make_unique<Ignorer>();
    });
  }

  sql::Database& database_;
  const Facts& facts_;
  Control& control_;
  FactColumns columns_;
  PrivateDictionaries own_;
  GlobalDictionaries dictionaries_;
  std::deque<Intake> intakes_;
};

}  // namespace

std::size_t most_segments_at_once(std::uint64_t memory_bytes, const Lookups& lookups) {
  // Each has a file open. Each thread keeps a mark and a code for each lookup row, which take under half of
  // what the lookups do.
  constexpr std::uint64_t kMost = 64;
  const std::uint64_t each = bytes_beside_cells() + lookups.bytes() / 2 * thread_count();
  return std::clamp<std::uint64_t>(memory_bytes / 2 / each, 1, kMost);
}

std::vector<Summary> build_segments(sql::Database& database, const Lookups& lookups, const Facts& facts,
                                    std::span<WritableFile* const> files, const Resources& resources) {
  Pass pass(database, lookups, facts, resources);
  pass.read();
  return pass.write(files);
}

}  // namespace cubit::build
