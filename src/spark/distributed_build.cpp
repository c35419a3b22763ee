#include "spark/distributed_build.hpp"

#include <filesystem>

#include "build/inputs.hpp"
#include "build/shares.hpp"
#include "model/stored_form.hpp"
#include "spark/messages.hpp"

namespace cubit::spark {
namespace {

/// A merge holds the new code of every value of every input, so more than this are merged in rounds.
constexpr std::size_t kMostMergeInputs = 64;

constexpr std::uint64_t kValuesForOneTask = 4'000'000;

BoundCube counting_cube(const BoundCube& cube) {
  BoundCube counting{.name = cube.name, .model = cube.model, .cuboids = {Cuboid()}};
  std::ranges::copy_if(cube.measures, std::back_inserter(counting.measures), [](const Measure& measure) {
    const auto [form, specs] = storage_of(measure);
    return !specs.empty() && form.numbered;
  });
  return counting;
}

std::size_t tasks_for_dictionary(std::span<const std::shared_ptr<const Segment>> found,
                                 std::size_t dictionary, std::size_t asked) {
  std::uint64_t values = 0;
  for (const auto& file : found) {
    for (const storage::Dictionary& bucket :
         file->dimensions().subspan(dictionary * kValueBuckets, kValueBuckets)) {
      values += bucket.size();
    }
  }
  return values == 0
             ? 0
             : std::min<std::size_t>(asked == 0 ? 1 + values / kValuesForOneTask : asked, kValueBuckets);
}

}  // namespace

DistributedBuild::DistributedBuild(Cluster& cluster, const SparkSettings& settings, sql::Database& database,
                                   const BoundCube& cube, std::vector<std::string> lookups)
    : cluster_(cluster),
      settings_(settings),
      database_(database),
      cube_(cube),
      counting_(counting_cube(cube)),
      chunk_folder_(cluster.new_folder()),
      common_{.lookups = std::move(lookups), .memory_bytes = settings.task_memory_bytes} {}

/// Gives the path of each task's file.
std::vector<std::string> DistributedBuild::run(std::string_view name, Step::Kind kind, const BoundCube& cube,
                                               std::vector<Step::Task> tasks, Control& control) {
  Step step = common_;
  step.kind = kind;
  step.cube = to_stored(cube);
  step.tasks = std::move(tasks);
  const std::string folder = step_folders_.emplace_back(cluster_.new_folder());
  write_step(step, folder);
  control.begin_step(name, step.tasks.size(), "tasks");
  std::vector<std::string> paths = cluster_.run_step(folder, step.tasks.size(), control);
  ensure(paths.size() == step.tasks.size(), "a step gave another number of files than it has tasks");
  for (std::string& path : paths) {
    path.insert(0, folder + '/');
  }
  return paths;
}

/// A new dictionary of integers takes its window from the first rows that it sees. Tasks would disagree.
void DistributedBuild::choose_windows(const std::string& split, const build::Resources& resources) {
  build::GlobalDictionaries dictionaries =
      build::open_dictionaries(build::Shape(counting_), *resources.dictionaries);
  std::erase_if(dictionaries, [&](const auto& entry) {
    return entry.second.type().layout() != Layout::kInt64 ||
           !resources.dictionaries->chunks(entry.second.name()).empty();
  });
  if (dictionaries.empty()) {
    return;
  }
  const build::Lookups lookups(database_, counting_, common_.lookups, resources.control);
  build::build_segment(database_, lookups, {fmt::format("SELECT * FROM ({}) LIMIT 32768", split)},
                       *make_memory_file_system()->create("unused"), resources);
  for (auto& [input, dictionary] : dictionaries) {
    Column zero(dictionary.type());  // In case those rows had only NULLs.
    zero.push_back(std::int64_t{0});
    dictionary.window(zero);
  }
}

/// Copies the chunks that tasks do not have yet.
void DistributedBuild::share_dictionaries(build::DictionaryStore& store) {
  for (const auto& [input, dictionary] : build::open_dictionaries(build::Shape(counting_), store)) {
    std::vector<std::string>& paths = common_.chunks[dictionary.name()];
    paths.clear();
    // Chunks may have been joined since the last time, so a copy goes by the values that it holds.
    for (std::uint64_t first = 0; const auto& chunk : store.chunks(dictionary.name())) {
      const std::uint64_t end = first + build::GlobalDictionary::values_of(*chunk).size();
      paths.push_back(
          fmt::format("{}/{}-{}-{}", chunk_folder_, dictionary.name(), std::exchange(first, end), end));
      if (!std::filesystem::exists(paths.back())) {
        write_whole(paths.back(), [&](WritableFile& file) { file.write_at(0, chunk->contents()); });
      }
    }
  }
}

void DistributedBuild::extend_dictionaries(const std::vector<Step::Task>& splits,
                                           const build::Resources& resources) {
  Control& control = resources.control;
  choose_windows(splits.front().select, resources);
  share_dictionaries(*resources.dictionaries);
  const std::vector<std::string> found =
      run("find new values", Step::Kind::kFindValues, counting_, splits, control);

  build::GlobalDictionaries dictionaries =
      build::open_dictionaries(build::Shape(counting_), *resources.dictionaries);
  std::vector<Step::Task> tasks;
  for (std::size_t dictionary = 0; dictionary < dictionaries.size(); ++dictionary) {
    const std::size_t shares = tasks_for_dictionary(open_all(found), dictionary, settings_.dictionary_tasks);
    for (std::size_t share = 0; share < shares; ++share) {
      tasks.push_back({.inputs = found, .dictionary = dictionary, .share = share, .shares = shares});
    }
  }
  if (tasks.empty()) {
    return;
  }
  const std::vector<std::string> united =
      run("number new values", Step::Kind::kUniteValues, counting_, tasks, control);
  for (std::size_t index = 0; auto& [input, dictionary] : dictionaries) {
    const auto own = std::ranges::equal_range(tasks, index++, {}, &Step::Task::dictionary);
    dictionary.adopt(open_all(std::span(united).subspan(own.begin() - tasks.begin(), own.size())),
                     build::count_values(open_all(common_.chunks.at(dictionary.name()))), control);
  }
  share_dictionaries(*resources.dictionaries);
}

/// Gives the files of the shares. A whole segment is its own only share.
std::vector<std::string> DistributedBuild::merge(std::vector<std::string> partials, Control& control) {
  while (partials.size() > kMostMergeInputs) {
    std::vector<Step::Task> groups(std::max(kMostMergeInputs / 2, 1 + partials.size() / kMostMergeInputs));
    for (std::size_t i = 0; i < partials.size(); ++i) {
      groups[i % groups.size()].inputs.push_back(partials[i]);
    }
    partials = run("merge groups of splits", Step::Kind::kMerge, cube_, std::move(groups), control);
  }
  if (partials.size() == 1) {
    return partials;
  }
  std::vector<Step::Task> shares(cluster_.slots(control));
  for (std::size_t share = 0; share < shares.size(); ++share) {
    shares[share] = {.inputs = partials, .share = share, .shares = shares.size()};
  }
  return run("merge by cuboid and key", Step::Kind::kMerge, cube_, std::move(shares), control);
}

void DistributedBuild::remove_step_folders() {
  for (const std::string& folder : std::exchange(step_folders_, {})) {
    std::error_code ignored;  // An attempt that lost its race may still be writing there.
    std::filesystem::remove_all(folder, ignored);
  }
}

build::Summary DistributedBuild::write(std::span<const std::string> splits, WritableFile& file,
                                       const build::Resources& resources) {
  Control& control = resources.control;
  std::vector<Step::Task> tasks;
  for (const std::string& split : splits) {
    tasks.push_back({.select = split});
  }
  if (!counting_.measures.empty()) {
    extend_dictionaries(tasks, resources);
  }
  const std::vector<std::string> shares =
      merge(run("aggregate splits", Step::Kind::kAggregate, cube_, std::move(tasks), control), control);
  const build::Summary summary = build::join_shares(open_all(shares), file, control);
  remove_step_folders();
  return summary;
}

}  // namespace cubit::spark
