#include "engine/answer/snapshot.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "engine/freshness/lookup_check.hpp"

namespace cubit::engine {
namespace {

/// Some of a cube's state, such as which segments are frozen, changes with no mark.
constexpr Duration kMaxInheritedAge = 60'000;
constexpr Duration kWarmFor = 600'000;

bool is_same(const Check& left, const Check& right) {
  return !left.failure && !right.failure && left.listing.parts == right.listing.parts &&
         left.listing.unfinished == right.listing.unfinished &&
         left.listing.has_markers == right.listing.has_markers;
}

}  // namespace

struct Snapshot::Loaded {
  Loaded(const Snapshot& snapshot, const Cube& cube, Control& control)
      : listings(snapshot.listings_),
        mark(snapshot.mark_of(cube)),
        made(snapshot.made_),
        served(snapshot.home_, *listings, cube, control) {}

  std::shared_ptr<const Listings> listings;
  std::string mark;
  Time made;
  ServedCube served;
};

Snapshot::Snapshot(Home& home, Basis basis, const Snapshot* earlier)
    : home_(home),
      basis_(std::move(basis)),
      made_(home.now()),
      listings_(std::make_shared<Listings>(home, basis_.project)) {
  for (const Table& table : project().tables()) {
    table_signatures_.try_emplace(&table);
  }
  for (const Cube& cube : project().cubes()) {
    Slot& slot = cubes_[&cube];
    slot.derived = std::vector<MadeOnce<LookupCopyPtr>>(cube.model->tables.size());
    if (earlier == nullptr || earlier->basis_.project != basis_.project) {
      continue;
    }
    const Slot& before = earlier->cubes_.at(&cube);
    slot.last_used = before.last_used;
    slot.inherited = before.loaded.peek() != nullptr ? *before.loaded.peek() : before.inherited;
    if (slot.inherited &&
        (made_ - slot.inherited->made > kMaxInheritedAge || slot.inherited->mark != mark_of(cube))) {
      slot.inherited = nullptr;
    }
  }
}

std::string Snapshot::mark_of(const Cube& cube) const {
  const auto found = basis_.changes.find({cube.key.project, cube.key.cube});
  return found == basis_.changes.end() ? "" : found->second;
}

bool Snapshot::can_inherit(const Cube& cube, const Loaded& earlier) const {
  return (cube.definition.freshness == Freshness::kBuilt && !cube.definition.freeze_after) ||
         std::ranges::all_of(cube.model->tables, [&](const Table* table) {
           return is_same(listings_->check(*table), earlier.listings->check(*table));
         });
}

const Snapshot::Loaded& Snapshot::load(const Cube& cube, Control& control) const {
  const Slot& slot = cubes_.at(&cube);
  return *slot.loaded.get([&] {
    auto loaded =
        std::make_unique<std::shared_ptr<const Loaded>>(slot.inherited && can_inherit(cube, *slot.inherited)
                                                            ? slot.inherited
                                                            : std::make_shared<Loaded>(*this, cube, control));
    open_segments_ += (*loaded)->served.segments().size();
    return loaded;
  });
}

const ServedCube& Snapshot::served(const Cube& cube, Control& control) const {
  if (std::atomic<Time>& last_used = *cubes_.at(&cube).last_used; last_used < made_) {
    last_used = made_;
  }
  return load(cube, control).served;
}

Time Snapshot::as_of(const Cube& cube, Control& control) const {
  // Where the time is that of a look at the files, this snapshot has looked again and found them the same.
  const Loaded& loaded = load(cube, control);
  const Time time = loaded.served.as_of();
  return loaded.served.follows_source() && time >= loaded.made ? std::max(time, made_) : time;
}

const query::LookupCopy& Snapshot::derived_copy(const Cube& cube, const DerivedTable& table,
                                                Control& control) const {
  return *cubes_.at(&cube).derived[table.node].get([&] {
    return std::make_unique<LookupCopyPtr>(
        open_derived_copy(home_, served(cube, control).listings(), cube, table, control));
  });
}

const std::string& Snapshot::signature() const {
  return signature_.get([&] {
    std::string all =
        fmt::format("{} {} {}", project().name(), basis_.policy.allowed, basis_.policy.max_bytes);
    for (const catalog::Definition& definition : project().stored()) {
      all += digest(definition.name) + digest(definition.written) + digest(definition.resolved);
    }
    return std::make_unique<std::string>(digest(all));
  });
}

const std::string& Snapshot::signature(const Table& table) const {
  return table_signatures_.at(&table).get([&] {
    const Check& check = listings_->check(table);
    return std::make_unique<std::string>(check.failure ? "" : digest(file_versions(check.listing)));
  });
}

const std::string& Snapshot::signature(const Cube& cube, Control& control) const {
  const ServedCube& current = served(cube, control);
  return cubes_.at(&cube).signature.get([&] {
    std::string all = current.remainder().identity + join(current.warnings(), "\n");
    all += current.refusal() ? current.refusal()->reason : "";
    for (const ServedCube::Usable& usable : current.segments()) {
      all += ' ' + usable.record->file;
    }
    return std::make_unique<std::string>(digest(all + copies_signature(cube, control)));
  });
}

std::string Snapshot::copies_signature(const Cube& cube, Control& control) const {
  std::string all;
  for (const catalog::LookupCopy& copy : served(cube, control).lookup_copies()) {
    all += copy.lookups.starts_with(catalog::kDerivedCopy) ? copy.lookups : "";
  }
  for (const DerivedTable& table : cube.bound().derived) {
    all += cube.definition.freshness == Freshness::kSource ? signature(*cube.model->tables[table.node]) : "";
  }
  return all;
}

void Snapshot::warm_up(Control& control) const {
  for (const auto& [cube, slot] : cubes_) {
    if (*slot.last_used > made_ - kWarmFor) {
      load(*cube, control);
    }
  }
}

}  // namespace cubit::engine
