#include "spark/step.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/hash.hpp"
#include "base/version.hpp"
#include "build/inputs.hpp"
#include "build/shares.hpp"
#include "model/stored_form.hpp"
#include "spark/messages.hpp"

namespace cubit::spark {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Step::Task, select, inputs, dictionary, share, shares)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Step, kind, cube, lookups, chunks, memory_bytes, tasks)

namespace {

constexpr const char* kStepFile = "/step.json";
constexpr const char* kFailureFile = "/failure.json";
constexpr const char* kOutputExtension = ".output";

/// Ids must be the same in every task, so none may add a value.
class SettledDictionaries final : public build::DictionaryStore {
 public:
  explicit SettledDictionaries(build::DictionaryStore& known) : known_(known) {}

  Chunks chunks(const std::string& dictionary) override { return known_.chunks(dictionary); }

  bool add(const std::string& /*dictionary*/, std::size_t /*position*/,
           const std::function<void(WritableFile&)>& /*write*/) override {
    throw UserError(
        ErrorCode::kSourceChanged,
        "The source gained values while it was being read. Build again once its writer has finished.");
  }

 private:
  build::DictionaryStore& known_;
};

void spread_over_buckets(const Column& values, std::span<Column> buckets) {
  std::vector<std::vector<std::uint32_t>> rows(buckets.size());
  with_layout(values.type().layout(), [&]<class T>() {
    for (std::uint32_t row = 0; const T& value : values.values<T>()) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        rows[hash_text(value) % rows.size()].push_back(row++);
      } else {
        rows[hash_bytes(std::as_bytes(std::span(&value, 1))) % rows.size()].push_back(row++);
      }
    }
  });
  for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) {
    buckets[bucket].append(values, Rows::list(rows[bucket]));
  }
}

class TaskAttempt {
 public:
  TaskAttempt(const Step& step, const Step::Task& task, const std::string& spill_prefix, Control& control)
      : step_(step),
        task_(task),
        cube_(from_stored<BoundCube>(step.cube)),
        known_([&step](const std::string& name) { return open_all(step.chunks.at(name)); }),
        resources_{step.memory_bytes, local_file_system(), spill_prefix, control} {}

  void write(WritableFile& file) {
    switch (step_.kind) {
      case Step::Kind::kFindValues:
        find_values(file);
        break;
      case Step::Kind::kUniteValues:
        unite_values(file);
        break;
      case Step::Kind::kAggregate: {
        SettledDictionaries settled(known_);
        aggregate(settled, file);
        break;
      }
      case Step::Kind::kMerge:
        build::merge_share(cube_, open_all(task_.inputs), {task_.share, task_.shares}, file, resources_);
        break;
    }
  }

 private:
  void aggregate(build::DictionaryStore& dictionaries, WritableFile& file) const {
    constexpr std::uint64_t kLeastReaderBytes = std::uint64_t{128} << 20;
    sql::Database database(
        {std::max(step_.memory_bytes, kLeastReaderBytes), resources_.spill_prefix + "-sql"});
    const build::Lookups lookups(database, cube_, step_.lookups, resources_.control);
    build::Resources resources = resources_;
    resources.dictionaries = &dictionaries;
    build::build_segment(database, lookups, {task_.select}, file, resources);
  }

  /// A build adds just the values that are wanted to its dictionaries.
  void find_values(WritableFile& file) {
    aggregate(known_, *make_memory_file_system()->create("unused"));
    const build::GlobalDictionaries dictionaries = build::open_dictionaries(build::Shape(cube_), known_);
    storage::SegmentWriter writer(file, dictionaries.size() * kValueBuckets, {});
    for (std::size_t dimension = 0; const auto& [input, dictionary] : dictionaries) {
      std::vector<Column> buckets;
      while (buckets.size() < kValueBuckets) {
        buckets.emplace_back(dictionary.type());
      }
      const build::DictionaryStore::Chunks chunks = known_.chunks(dictionary.name());
      for (const auto& chunk : std::span(chunks).subspan(step_.chunks.at(dictionary.name()).size())) {
        const storage::Dictionary& values = build::GlobalDictionary::values_of(*chunk);
        for (std::size_t page = 0; page * kBlockSize < values.size(); ++page) {
          spread_over_buckets(values.read_page(page), buckets);
        }
      }
      for (const Column& bucket : buckets) {
        writer.write_dictionary(dimension++, dictionary.name(), bucket);
      }
    }
    writer.finish({});
  }

  void unite_values(WritableFile& file) {
    const build::GlobalDictionaries dictionaries = build::open_dictionaries(build::Shape(cube_), known_);
    const auto inputs = open_all(task_.inputs);
    std::vector<const storage::Dictionary*> pieces;
    for (const auto& input : inputs) {
      for (std::size_t bucket = task_.share; bucket < kValueBuckets; bucket += task_.shares) {
        pieces.push_back(&input->dimensions()[task_.dictionary * kValueBuckets + bucket]);
      }
    }
    std::next(dictionaries.begin(), static_cast<std::ptrdiff_t>(task_.dictionary))
        ->second.unite(pieces, file, resources_.control);
  }

  const Step& step_;
  const Step::Task& task_;
  BoundCube cube_;
  build::PrivateDictionaries known_;
  build::Resources resources_;
};

Step read_step(const std::string& folder) {
  const nlohmann::json message = read_message(folder + kStepFile);
  if (message.is_null()) {
    throw UserError(
        ErrorCode::kIo,
        "This executor cannot see {}. Set the cube's 'work_folder' to a folder that all have mounted.",
        folder);
  }
  if (message.at("version") != version()) {
    throw UserError(ErrorCode::kUnsupported,
                    "An executor has cubit {}, and the job has {}. Install the same on both.", version(),
                    message.at("version").get<std::string>());
  }
  return message.get<Step>();
}

}  // namespace

void write_step(const Step& step, const std::string& folder) {
  nlohmann::json message = step;
  message["version"] = version();
  write_message(folder + kStepFile, message);
}

std::string run_task(const std::string& folder, std::size_t index, Control& control) {
  try {
    const Step step = read_step(folder);
    std::string name = fmt::format("{}-{}{}", index, unique_suffix(), kOutputExtension);
    const std::string spill_prefix = std::filesystem::temp_directory_path() / ("cubit-" + name);
    write_whole(folder + '/' + name, [&](WritableFile& file) {
      TaskAttempt(step, step.tasks.at(index), spill_prefix, control).write(file);
      file.sync();
    });
    return name;
  } catch (const UserError& error) {
    // Another executor may have room on its disk, or the files that this one cannot reach.
    const std::set<ErrorCode> passing = {ErrorCode::kIo, ErrorCode::kNotFound, ErrorCode::kBadSource,
                                         ErrorCode::kUnavailable, ErrorCode::kCancelled};
    if (!passing.contains(error.code())) {
      write_message(folder + kFailureFile, {{"code", error.code()}, {"message", error.what()}});
    }
    throw;
  }
}

void rethrow_task_failure(const std::string& folder) {
  if (const nlohmann::json failure = read_message(folder + kFailureFile); !failure.is_null()) {
    throw UserError(failure.at("code").get<ErrorCode>(), "{}", failure.at("message").get<std::string>());
  }
}

std::size_t finished_tasks(const std::string& folder) {
  std::set<std::string> tasks;
  for (const std::string& name : local_file_system().list(folder)) {
    if (name.ends_with(kOutputExtension)) {
      tasks.insert(name.substr(0, name.find('-')));
    }
  }
  return tasks.size();
}

}  // namespace cubit::spark
