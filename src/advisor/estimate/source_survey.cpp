#include <algorithm>
#include <chrono>

#include "advisor/estimate/size_model.hpp"
#include "advisor/estimate/survey.hpp"
#include "base/text.hpp"
#include "build/model_sql.hpp"
#include "build/spill.hpp"
#include "measure/counts.hpp"

namespace cubit::advisor {
namespace {

constexpr const char* kSegmentColumn = "cubit segment";

/// Turns scanned columns of BIGINT, one for each of `columns`, into HashedRows.
class HashSink final : public sql::ScanSink {
 public:
  HashSink(std::vector<std::size_t> columns, const HashedRowSink& sink)
      : columns_(std::move(columns)), sink_(sink) {}

  std::unique_ptr<sql::ScanConsumer> make_consumer() override { return std::make_unique<Consumer>(*this); }

 private:
  class Consumer final : public sql::ScanConsumer {
   public:
    explicit Consumer(const HashSink& owner) : owner_(owner) {}

    void consume(std::span<const sql::ScanColumn> columns, std::size_t count) override {
      Block<std::uint32_t> numbers;
      for (std::size_t index = 0; index < columns.size(); ++index) {
        const std::span<const std::int64_t> values = columns[index].values->values<std::int64_t>();
        const std::uint32_t* entries = columns[index].indexes;
        for (std::size_t row = 0; row < count; ++row) {
          numbers[row] = static_cast<std::uint32_t>(values[entries != nullptr ? entries[row] : row]);
        }
        rows_.set(owner_.columns_[index], {numbers.data(), count});
      }
      owner_.sink_(rows_);
    }

    void finish() override {}

   private:
    const HashSink& owner_;
    HashedRows rows_;
  };

  std::vector<std::size_t> columns_;
  const HashedRowSink& sink_;
};

class FactPopulation final : public Population {
 public:
  /// `selects` give the fact rows their segment, and `drawn` is a sample of those. `flagged` is what
  /// `partly_matched` gives for it.
  FactPopulation(sql::Database& database, BoundCube cube, std::vector<std::string> selects, Sample drawn,
                 std::vector<int> flagged)
      : database_(database),
        cube_(std::move(cube)),
        selects_(std::move(selects)),
        drawn_(std::move(drawn)),
        flagged_(std::move(flagged)) {
    dimensions = first_dimensions(cube_.dimensions.size());
    size = static_cast<double>(drawn_.rows.size()) / drawn_.fraction;
  }

  Sample sample(Control& /*control*/) override { return std::move(drawn_); }

  void scan(Mask wanted, const HashedRowSink& sink, Control& control) override {
    const build::ModelSql model(cube_.model, selects_);
    std::set<int> joined(flagged_.begin(), flagged_.end());
    const auto sql_of = [&](const BoundExpr& expr) {
      std::ranges::transform(expr.columns, std::inserter(joined, joined.end()), &BoundColumn::node);
      return expr.sql;
    };
    std::vector<std::size_t> columns = {HashedRows::kSegment};
    std::string common = quote_name(kSegmentColumn);
    for (const int node : flagged_) {
      common = fmt::format("hash({}) // 4 + CAST({} AS UBIGINT)", common, model.matched(node));
    }
    std::string selected = fmt::format("CAST(hash({}) >> 32 AS BIGINT)", common);
    for (const std::uint16_t dimension : dimensions_of(wanted)) {
      columns.push_back(dimension);
      selected += fmt::format(", CAST(hash({}) >> 32 AS BIGINT)", sql_of(cube_.dimensions[dimension].expr));
    }
    std::string filter = "true";
    for (const BoundExpr& conjunct : cube_.model.filter) {
      filter += fmt::format(" AND ({})", sql_of(conjunct));
    }
    HashSink hashes(std::move(columns), sink);
    database_.scan(fmt::format("SELECT {} FROM {}{} WHERE {}", selected, model.table(0, selects_.front()),
                               model.left_joins(0, joined), filter),
                   hashes, control);
  }

 private:
  sql::Database& database_;
  BoundCube cube_;
  std::vector<std::string> selects_;
  Sample drawn_;
  std::vector<int> flagged_;
};

/// `cube` with other cuboids, and the segment as one more dimension where there is room.
BoundCube probe_of(BoundCube cube, std::vector<Cuboid> cuboids) {
  const std::size_t dimensions = cube.dimensions.size();
  cube.cuboids = std::move(cuboids);
  if (dimensions < kMaxDimensions) {
    cube.dimensions.push_back(
        {kSegmentColumn,
         {quote_name(kSegmentColumn), kSegmentColumn, {TypeId::kInteger}, {{0, kSegmentColumn}}}});
    for (Cuboid& cuboid : cube.cuboids) {
      cuboid.insert(cuboid.begin(), dimensions);
    }
  }
  return cube;
}

/// The segment goes to a spill file, as it may be larger than memory.
Tally build_trial(sql::Database& database, const BoundCube& cube, const std::vector<std::string>& selects,
                  std::span<const Cuboid> cuboids, const build::Resources& resources) {
  const BoundCube probe = probe_of(cube, {cuboids.begin(), cuboids.end()});
  const auto write = [&](WritableFile& file) {
    build::build_segment(database, build::Lookups(database, probe, selects, resources.control),
                         {selects.front()}, file, resources);
  };
  Tally tally;
  tally.add(cube, *build::spill(resources, write));
  return tally;
}

/// The rows that `segment`, which is of `probe`, was built from.
HashedRows rows_of(const BoundCube& cube, const BoundCube& probe, const Segment& segment) {
  const CuboidHasher base(probe, segment, first_dimensions(probe.dimensions.size()));
  storage::BlockReader reader;
  reader.open(base.cuboid());
  HashedRows cells;
  HashedRows rows;
  for (std::size_t block = 0; block < base.cuboid().index().blocks(); ++block) {
    reader.seek(block);
    probe.dimensions.size() > cube.dimensions.size()
        ? cells.set(HashedRows::kSegment, {reader.codes(0), reader.size()})
        : cells.set_segment(0, reader.size());
    base.hash(reader, first_dimensions(cube.dimensions.size()), cells);
    std::vector<std::uint32_t> positions;
    const std::span<const std::int64_t> counts = counts_of(reader.states(0));
    for (std::size_t cell = 0; cell < reader.size(); ++cell) {
      positions.insert(positions.end(), counts[cell], cell);
    }
    rows.append(cells, positions);
  }
  return rows;
}

/// Notes which dimensions follow the segments, and what all dictionaries will take.
void survey_dictionaries(const BoundCube& cube, const Sample& sample, Survey& survey) {
  const double flag_values = std::max(extrapolate(sample, 0).cells / survey.segments, 1.0);
  for (std::size_t dimension = 0; dimension < cube.dimensions.size(); ++dimension) {
    const DictionarySize& drawn = survey.examples.dictionaries.at(cube.dimensions[dimension].expr.meaning);
    const auto values = static_cast<double>(std::max<std::uint64_t>(drawn.most_values, 1));
    const Extrapolation entries = extrapolate(sample, bit(dimension));
    survey.timed |= survey.segments > 1 && entries.seen / flag_values < 1.5 * values ? bit(dimension) : 0;
    survey.other_bytes += static_cast<double>(drawn.bytes) / values * entries.cells / flag_values;
  }
  survey.other_bytes += static_cast<double>(survey.examples.lookup_bytes) * survey.segments;
}

}  // namespace

Survey survey_source(sql::Database& database, const BoundCube& cube, const SourceTables& tables,
                     const build::Resources& resources) {
  Control& control = resources.control;
  std::vector<std::string> selects = tables.selects;
  const auto all_rows =
      static_cast<double>(database.query(fmt::format("SELECT count(*) FROM ({})", selects.front()), control)
                              .values[0]
                              .values<std::int64_t>()[0]);
  selects.front() =
      fmt::format("SELECT *, {} AS {} FROM ({})", tables.segment_sql.empty() ? "0" : tables.segment_sql,
                  quote_name(kSegmentColumn), selects.front());
  const double wanted = tables.sample_rows > 0 ? tables.sample_rows : sample_size(all_rows);
  Sample sample{.fraction = wanted / std::max(all_rows, wanted)};
  const std::string drawn = sample.fraction == 1 ? selects.front()
                                                 : fmt::format("SELECT * FROM ({}) WHERE random() < {}",
                                                               selects.front(), sample.fraction);

  const BoundCube probe = probe_of(cube, probe_cuboids(cube.dimensions.size()));
  const std::unique_ptr<FileSystem> memory = make_memory_file_system();
  const std::string path = "sample";
  const auto start = std::chrono::steady_clock::now();
  build::build_segment(database, build::Lookups(database, probe, selects, control), {drawn},
                       *memory->create(path), resources);
  Survey survey{
      .dimensions = cube.dimensions.size(),
      .segments = static_cast<double>(std::max<std::size_t>(tables.segments, 1)),
      .read_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};

  const Segment segment(*memory, path);
  survey.examples.add(cube, segment);
  sample.rows = rows_of(cube, probe, segment);
  survey_dictionaries(cube, sample, survey);
  survey.rows = (cube.model.filter.empty() && segment.source().repeating_joins.empty())
                    ? all_rows
                    : static_cast<double>(segment.source_rows()) / sample.fraction;
  survey.build_trial = [&database, cube, selects, resources](std::span<const Cuboid> cuboids) {
    return build_trial(database, cube, selects, cuboids, resources);
  };
  survey.populations.push_back(std::make_unique<FactPopulation>(
      database, cube, std::move(selects), std::move(sample), partly_matched(cube.model, segment)));
  return survey;
}

}  // namespace cubit::advisor
