#include "model/job_settings.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/mistake.hpp"

namespace cubit {
namespace {

std::uint64_t job_memory(const Text& value) {
  constexpr std::uint64_t kLeastBytes = std::uint64_t{16} << 20;
  const std::uint64_t bytes = parse_at(value, parse_size);
  if (bytes < kLeastBytes) {
    throw mistake(value, "A job cannot run in {}. Give at least 16MB.", value.text);
  }
  return bytes;
}

const std::string& executor_path(const std::string& key, const Text& value) {
  if (!value.text.starts_with('/')) {
    throw mistake(value, "'{}' must be a path that the executors have mounted, starting with '/'.", key);
  }
  return value.text;
}

/// Settings show in exports, and arguments in the list of processes.
const std::string& spark_property(const std::string& key, const Text& value) {
  if (key.find('=') != std::string::npos) {
    throw mistake(value, "The name of a Spark property has no '='. Write it as 'NAME: VALUE'.");
  }
  const std::string name = lower_case(key);
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  if (has("password") || has("secret") || name.ends_with("token") || has("access.key") ||
      has("account.key")) {
    throw mistake(value, "'{}' is a secret, and settings are shown to others. Put it in spark-defaults.conf.",
                  key);
  }
  return value.text;
}

}  // namespace

JobSettings job_settings_of(const CubeDefinition& cube) {
  JobSettings settings;
  for (const auto& [key, value] : cube.settings) {
    if (key == "memory") {
      settings.memory_bytes = job_memory(value);
    } else if (key == "threads") {
      settings.threads = parse_count(value);
    } else if (key == "engine") {
      settings.on_spark = parse_choice(value, "engine", {"local", "spark"}) == 1;
    } else if (key == "work_folder") {
      settings.spark.work_folder = executor_path(key, value);
    } else if (key == "task_program") {
      settings.spark.task_program = executor_path(key, value);
    } else if (key == "task_memory") {
      settings.spark.task_memory_bytes = job_memory(value);
    } else if (key == "split_size") {
      settings.spark.split_bytes = std::max<std::uint64_t>(parse_at(value, parse_size), 1);
    } else if (key == "dictionary_tasks") {
      settings.spark.dictionary_tasks = parse_count(value);
    } else if (key.starts_with("spark.")) {
      settings.spark.properties[key] = spark_property(key, value);
    } else {
      throw mistake(
          value,
          "A cube's settings have no '{}'. They are memory, threads, engine, work_folder, task_program, "
          "task_memory, split_size, dictionary_tasks, and Spark's own, which start with 'spark.'.",
          key);
    }
  }
  return settings;
}

}  // namespace cubit
