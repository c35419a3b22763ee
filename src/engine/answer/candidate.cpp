#include "engine/answer/candidate.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "engine/answer/frozen_rows.hpp"
#include "engine/answer/partition_filter.hpp"
#include "engine/home/wording.hpp"
#include "engine/streams/hooks.hpp"
#include "query/matched.hpp"
#include "query/use.hpp"

namespace cubit::engine {
namespace {

// Reading a byte of a source file takes about as long as reading this many cells.
constexpr double kCellsPerSourceByte = 2;

// Opening one takes about as long as this many.
constexpr double kCellsPerSourceFile = 500'000;

// A scan of this many takes some milliseconds.
constexpr double kHeavyCells = 2'000'000;

}  // namespace

Candidate::Candidate(const QueryContext& context, const sql::Aggregation& aggregation,
                     sql::Evaluator& evaluator, const Cube& cube, std::unique_ptr<const query::TopQuery> top)
    : context_(context), aggregation_(aggregation), cube_(cube), top_(std::move(top)) {
  auto matched = top_ ? top_->match(cube.bound()) : query::match(aggregation, cube.bound());
  if (auto* miss = std::get_if<query::Miss>(&matched)) {
    refuse({cube.name(), std::move(miss->reason), std::move(miss->remedy)});
    return;
  }
  match_ = std::get<0>(std::move(matched));
  served_ = &context.snapshot.served(cube, context.control);
  if (const auto& refusal = served_->refusal()) {
    refuse(*refusal);
    return;
  }
  scan_.emplace(*match_, evaluator, context.caches.codes,
                [&](const DerivedTable& table) -> const query::LookupCopy& {
                  return context.snapshot.derived_copy(cube, table, context.control);
                });
  try {
    add_segments();
  } catch (const UserError& error) {
    if (!is_fault_of_the_rows(error)) {
      throw;
    }
    refuse({cube.name(), kFailedOnAValue, {}});
  }
}

void Candidate::refuse(Obstacle obstacle) {
  obstacle_ = std::move(obstacle);
  scan_.reset();
}

void Candidate::add_segments() {
  std::optional<query::Miss> first_miss;
  std::size_t added = 0;
  for (const ServedCube::Usable& usable : served_->segments()) {
    if (auto miss = scan_.value().add(usable.segment, usable.record->file)) {
      unable_.add(usable.record->range);
      if (!first_miss) {
        first_miss = std::move(miss);
      }
    } else {
      ++added;
    }
  }
  if (first_miss) {
    const std::string where = added == 0 ? "" : fmt::format("In {}: ", format_times(unable_));
    obstacle_ = {cube_.name(), where + first_miss->reason, first_miss->remedy};
  }
  if (added == 0 || (first_miss && !served_->follows_source())) {
    scan_.reset();
  } else if (first_miss) {
    wider_remainder_ = served_->remainder_without(unable_);
  }
}

std::vector<Obstacle> Candidate::obstacles() const {
  std::vector<Obstacle> all = served_ == nullptr ? std::vector<Obstacle>() : served_->explain_remainder();
  if (obstacle_) {
    all.insert(all.begin(), *obstacle_);
  }
  return all;
}

double Candidate::cost() const {
  double joining = 0;
  for (const int relation : match_->outside) {
    if (const Table* table = context_.snapshot.project().find_table(aggregation_.relations[relation].table)) {
      joining += kCellsPerSourceFile;
      for (const source::Part& part : context_.snapshot.listings().check(*table).listing.parts) {
        joining += kCellsPerSourceByte * static_cast<double>(part.bytes);
      }
    }
  }
  const std::vector<Portion>& portions = remainder().portions;
  return joining + (scan_.value().cost() * (top_ ? top_->cost_of_cell() : 1)) +
         (kCellsPerSourceByte * static_cast<double>(bytes_of(portions))) +
         (kCellsPerSourceFile * static_cast<double>(portions.size()));
}

bool Candidate::needs_source() {
  if (remainder().portions.empty()) {
    return false;
  }
  return source_rows_
      .emplace(context_.snapshot, cube_, remainder(), partition_filter(aggregation_, *cube_.model),
               context_.caches, context_.control)
      .any();
}

void Candidate::check_frozen_rows() const {
  if (!unable_.empty()) {
    refuse_to_miss_frozen_rows(context_.snapshot, *served_, unable_,
                               partition_filter(aggregation_, *cube_.model), context_.control);
  }
}

void Candidate::add_source_rows() {
  transient_ = source_rows_.value().build(query::smallest_cube(*match_));
  ensure(!scan_.value().add(transient_), "a segment that was built for a query cannot answer it");
}

std::optional<std::vector<Column>> Candidate::run() {
  if (scan_.value().cost() > kHeavyCells) {
    context_.gate.before_heavy_work();
  }
  GatedWork joining(context_.control, context_.gate);
  std::vector<Column> result =
      scan_.value().run(match_->outside.empty() ? context_.control : joining, context_.store);
  return top_ ? top_->prove(result) : std::move(result);
}

std::vector<std::string> Candidate::warnings() const {
  std::vector<std::string> all = served_->warnings();
  if (const Cube* fuller = cube_with_more_history(context_.snapshot, *served_, context_.control)) {
    all.push_back(fmt::format("Cube {} answers without some older messages, which cube {} has.", cube_.name(),
                              fuller->name()));
  }
  for (const Measure* measure : query::estimates_used(*match_)) {
    all.push_back(fmt::format("The answer is approximate: cube '{}' estimates COUNT(DISTINCT ...) with {}.",
                              cube_.name(), measure->name));
  }
  return all;
}

std::string Candidate::signature() const {
  return digest(join(scan_.value().names_to_read(), " ") + join(warnings(), "\n") +
                context_.snapshot.copies_signature(cube_, context_.control));
}

DimensionUse Candidate::use() const {
  if (!match_) {
    return {};
  }
  const query::Use use = query::use_of(*match_);
  return {cube_.name(), use.grouped, use.equal, use.ranged};
}

AggregationPlan Candidate::plan() const {
  query::ScanReads reads = scan_.value().reads();
  AggregationPlan plan{.cube = cube_.name(), .segments_skipped = reads.segments_skipped, .use = use()};
  plan.cuboids = std::move(reads.cuboids);
  return plan;
}

}  // namespace cubit::engine
