#include "engine/freshness/listings.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/freshness/database_check.hpp"
#include "engine/streams/hooks.hpp"

namespace cubit::engine {

Listings::Listings(const Home& home, std::shared_ptr<const Project> project,
                   std::shared_ptr<const DatabaseCheck> databases)
    : home_(home), project_(std::move(project)), databases_(std::move(databases)) {
  for (const Table& table : project_->tables()) {
    checks_.try_emplace(&table);
  }
}

Listings::Listings(const Listings& files, std::shared_ptr<const DatabaseCheck> databases)
    : home_(files.home_), project_(files.project_), databases_(std::move(databases)), files_(&files) {}

const source::Source& Listings::source(const Table& table) const {
  if (const auto stand_in = stand_ins_.find(&table); stand_in != stand_ins_.end()) {
    return *stand_in->second;
  }
  return databases_ && databases_->covers(table) ? databases_->source(table) : project_->source(table);
}

const Check& Listings::check(const Table& table) const {
  if (databases_ && databases_->covers(table)) {
    return databases_->check(table);
  }
  if (files_ != nullptr) {
    return files_->check(table);
  }
  return checks_.at(&table).get([&] {
    auto check = std::make_unique<Check>();
    check->time = home_.now();
    try {
      check->listing = project_->source(table).list();
    } catch (const UserError& error) {
      check->failure = error;
    }
    return check;
  });
}

const source::Listing& Listings::listing(const Table& table) const {
  const Check& checked = check(table);
  if (checked.failure) {
    throw UserError(*checked.failure);
  }
  return checked.listing;
}

const std::string& Listings::select(const Table& table, Control& control) const {
  return check(table).select.get([&] {
    return std::make_unique<std::string>(table.is_stream()
                                             ? select_whole_topic(*this, table, control)
                                             : source(table).select(listing(table).parts, "", control));
  });
}

std::string Listings::select(const Model& model, std::span<const Portion> portions, Control& control) const {
  const source::Source& source = this->source(*model.tables.front());
  std::vector<std::string> selects;
  for (const auto& [predicate, parts] : parts_by_predicate(model, portions)) {
    selects.push_back(source.select(parts, predicate, control));
  }
  if (selects.size() <= 1) {
    return selects.empty() ? source.select({}, "", control) : selects.front();
  }
  return '(' + join(selects, ") UNION ALL (") + ')';
}

std::vector<std::string> Listings::lookup_selects(const BoundModel& model, Control& control) const {
  std::vector<std::string> selects(1);
  for (const ModelNode& node : std::span(model.nodes).subspan(1)) {
    selects.push_back(select(*project_->find_table(node.table), control));
  }
  return selects;
}

void Listings::confirm(const Table& table, std::span<const source::Part> parts) const {
  const source::Source& source = this->source(table);
  for (const source::Part& part : parts) {
    if (!source.is_unchanged(part)) {
      throw UserError(
          ErrorCode::kSourceChanged,
          "{} changed while it was being read. Run the command again once its writer has finished.",
          part.name);
    }
  }
}

bool Listings::have_changed() const {
  const Listings now(home_, project_);
  return std::ranges::any_of(checks_, [&](const auto& entry) {
    const Check* then = entry.second.peek();
    return then != nullptr && then->listing.parts != now.check(*entry.first).listing.parts;
  });
}

bool is_fault_of_the_rows(const UserError& error) {
  switch (error.code()) {
    case ErrorCode::kBadSource:
    case ErrorCode::kSourceChanged:
    case ErrorCode::kDuplicateKey:
    case ErrorCode::kEvaluation:
    case ErrorCode::kOverflow:
      return true;
    default:
      return false;
  }
}

std::map<std::string, std::vector<source::Part>> parts_by_predicate(const Model& model,
                                                                    std::span<const Portion> portions) {
  std::map<TimeSet, std::vector<source::Part>> by_filter;
  for (const Portion& portion : portions) {
    by_filter[portion.filter].push_back(*portion.part);
  }
  std::map<std::string, std::vector<source::Part>> scans;
  for (auto& [filter, parts] : by_filter) {
    const std::string predicate = filter.empty() ? "" : model.partitioning.value().predicate(filter.ranges());
    std::ranges::move(parts, std::back_inserter(scans[predicate]));
  }
  return scans;
}

std::vector<source::Part> parts_of(std::span<const Portion> portions) {
  std::vector<source::Part> parts;
  parts.reserve(portions.size());
  for (const Portion& portion : portions) {
    parts.push_back(*portion.part);
  }
  return parts;
}

}  // namespace cubit::engine
