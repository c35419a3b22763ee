#include "model/kylin/settings.hpp"

#include "base/text.hpp"
#include "model/job_settings.hpp"

namespace cubit::kylin {
namespace {

constexpr std::string_view kSparkPrefix = "kylin.engine.spark-conf.";
constexpr std::string_view kReducerMemory = "kylin.engine.mr.config-override.mapreduce.reduce.memory.mb";
constexpr std::string_view kMapperMemory = "kylin.engine.mr.config-override.mapreduce.map.memory.mb";
constexpr std::string_view kDictionaryReducers = "kylin.engine.mr.uhc-reducer-count";
constexpr std::string_view kDictionaryStep = "kylin.engine.mr.build-uhc-dict-in-additional-step";

/// Returns what became of it. Throws if the value is unfit.
std::string map_job_property(const std::string& key, const std::string& value, CubeDefinition& cube) {
  if (key == kDictionaryStep) {
    return "is not needed, as dictionaries always have a step of their own";
  }
  const bool is_memory = key == kMapperMemory || key == kReducerMemory;
  const std::string setting = is_memory                    ? "task_memory"
                              : key == kDictionaryReducers ? "dictionary_tasks"
                                                           : key.substr(kSparkPrefix.size());
  if (key.starts_with(kSparkPrefix) && !setting.starts_with("spark.")) {
    throw fault("It is no property of Spark.");
  }
  if (value.find_first_not_of(' ') == std::string::npos) {
    throw fault("It has no value.");
  }
  const CubeDefinition alone{.settings = {{setting, {is_memory ? value + "MB" : value}}}};
  const JobSettings checked = job_settings_of(alone);
  if (!cube.settings.contains(setting) ||
      checked.spark.task_memory_bytes > job_settings_of(cube).spark.task_memory_bytes) {
    cube.settings[setting] = alone.settings.at(setting);
  }
  return fmt::format("is the setting '{}'{}", setting,
                     is_memory ? ", which takes the larger of the two" : "");
}

}  // namespace

bool is_job_property(const std::string& key) {
  return key.starts_with(kSparkPrefix) || key == kMapperMemory || key == kReducerMemory ||
         key == kDictionaryReducers || key == kDictionaryStep;
}

void read_job_settings(const Json& project, const Json& design, const Notes& notes, CubeDefinition& cube) {
  std::map<std::string, Json> properties;
  for (const Json& owner : {project, design}) {
    const Json overrides = owner["override_kylin_properties"];
    for (const std::string& key : overrides.keys()) {
      if (is_job_property(key)) {
        properties[key] = overrides[key];
      }
    }
  }
  std::vector<std::string> mapped;
  for (const auto& [key, value] : properties) {
    try {
      mapped.push_back(key + ' ' + map_job_property(key, value.text(), cube));
    } catch (const UserError& error) {
      notes.add(Note::Kind::kIgnored, "{}: {}", key, error.what());
    }
  }
  if (!mapped.empty()) {
    notes.add(Note::Kind::kDiffers,
              "It is built on one machine until its settings have 'engine: spark'. Then {}.",
              join(mapped, "; "));
  }
}

}  // namespace cubit::kylin
