#include "spark/cluster.hpp"

#include <unistd.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/pause.hpp"
#include "spark/messages.hpp"
#include "spark/process.hpp"
#include "spark/step.hpp"

namespace cubit::spark {
namespace {

using nlohmann::json;

constexpr std::string_view kLauncher =
#include "launcher.inc"
    ;

std::string find_spark_submit() {
  std::vector<std::string> folders;
  if (const char* home = std::getenv("SPARK_HOME"); home != nullptr && *home != '\0') {
    folders.push_back(std::string(home) + "/bin");
  } else if (const char* path = std::getenv("PATH")) {
    boost::split(folders, std::string(path), boost::is_any_of(":"));
  }
  for (const std::string& folder : folders) {
    if (std::string program = folder + "/spark-submit"; ::access(program.c_str(), X_OK) == 0) {
      return program;
    }
  }
  throw UserError(
      ErrorCode::kNotFound,
      "Cannot find spark-submit. Set SPARK_HOME to where Spark is, put it on the PATH, or build with "
      "'--engine local'.");
}

std::string this_program() {
  // If the file has been replaced, tasks run the new one, and check its version.
  constexpr std::string_view kReplaced = " (deleted)";
  const std::string path = std::filesystem::read_symlink("/proc/self/exe");
  return path.substr(0, path.size() - (path.ends_with(kReplaced) ? kReplaced.size() : 0));
}

/// The last lines of a log that are not part of a stack trace.
std::string last_words(const std::string& log) {
  constexpr std::size_t kLines = 6;
  constexpr std::size_t kLineBytes = 400;
  std::vector<std::string> lines;
  std::ifstream in(log);
  for (std::string line; std::getline(in, line);) {
    if (!line.empty() && line.front() != ' ' && line.front() != '\t' &&
        line.find(" INFO ") == std::string::npos) {
      lines.push_back(line.substr(0, kLineBytes));
    }
  }
  std::string words;
  for (const std::string& line : std::span(lines).last(std::min(kLines, lines.size()))) {
    words += "\n  " + line;
  }
  return words;
}

/// spark/launcher.py is the other side: it answers request-N.json with reply-N.json, while `alive` changes.
class SparkCluster final : public Cluster {
 public:
  SparkCluster(SparkSettings settings, std::string folder)
      : settings_(std::move(settings)), folder_(std::move(folder)), submit_(find_spark_submit()) {}

  SparkCluster(const SparkCluster&) = delete;
  SparkCluster& operator=(const SparkCluster&) = delete;

  ~SparkCluster() override {
    heartbeat_ = {};
    std::error_code ignored;
    std::filesystem::remove(folder_ + "/alive", ignored);
    if (process_ && is_idle_) {
      process_->wait_for(std::chrono::seconds(30));
    }
    process_.reset();
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string new_folder() override {
    std::string made = fmt::format("{}/{}", folder_, ++folders_);
    local_file_system().create_folders(made);
    return made;
  }

  std::size_t slots(Control& control) override {
    start(control);
    return ask({{"kind", "slots"}}, control).get<std::size_t>();
  }

  std::vector<std::string> run_step(const std::string& folder, std::size_t tasks, Control& control) override {
    start(control);
    std::size_t reported = 0;
    const auto follow = [&] {
      rethrow_task_failure(folder);
      const std::size_t finished = std::max(finished_tasks(folder), reported);
      control.advance(finished - std::exchange(reported, finished));
    };
    const std::string program = settings_.task_program.empty() ? this_program() : settings_.task_program;
    return ask({{"kind", "step"}, {"program", program}, {"folder", folder}, {"tasks", tasks}}, control,
               follow)
        .get<std::vector<std::string>>();
  }

  void export_rows(const source::hive::SparkSelection& rows, const std::vector<std::string>& columns,
                   const std::string& folder, Control& control) override {
    start(control);
    control.begin_step(fmt::format("Read {}.{} with Spark", rows.database, rows.table), 0, "");
    json partitions = json::array();
    for (const auto& partition : rows.partitions) {
      json& values = partitions.emplace_back(json::array());
      for (const std::optional<std::string>& value : partition) {
        values.push_back(value ? json(*value) : json());
      }
    }
    ask({{"kind", "export"},
         {"table", json::array({rows.database, rows.table})},
         {"partition_columns", rows.partition_columns},
         {"partitions", partitions},
         {"columns", columns},
         {"folder", folder}},
        control);
  }

 private:
  void start(Control& control) {
    if (process_) {
      return;
    }
    control.begin_step("Start Spark", 0, "");
    local_file_system().create_folders(folder_);
    const std::string launcher = folder_ + "/launcher.py";
    write_whole(launcher, [](WritableFile& file) { file.write_at(0, std::as_bytes(std::span(kLauncher))); });
    write_message(folder_ + "/alive", 0);
    heartbeat_ = std::jthread([this](const std::stop_token& stop) { beat(stop); });
    std::vector<std::string> command{submit_};
    for (const auto& [key, value] : settings_.properties) {
      command.insert(command.end(), {"--conf", fmt::format("{}={}", key, value)});
    }
    command.insert(command.end(), {launcher, folder_});
    process_.emplace(std::move(command), folder_ + "/spark.log");
    ask({{"kind", "slots"}}, control);
  }

  /// Without it the application ends, so that none outlives a job that was killed.
  void beat(const std::stop_token& stop) const {
    for (std::uint64_t beats = 1; pause_for(stop, std::chrono::seconds(2)); ++beats) {
      try {
        write_message(folder_ + "/alive", beats);
      } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): the folder may be back by the next.
      }
    }
  }

  json ask(const json& request, Control& control, const std::function<void()>& follow = [] {}) {
    is_idle_ = false;
    write_message(fmt::format("{}/request-{}.json", folder_, ++requests_), request);
    const std::string reply_path = fmt::format("{}/reply-{}.json", folder_, requests_);
    for (int waits = 0;; ++waits) {
      control.check();
      const bool ended = process_.value().has_ended();
      const json reply = read_message(reply_path);
      follow();
      if (reply.contains("error")) {
        throw UserError(ErrorCode::kBadSource, "The build failed on Spark: {}",
                        reply.at("error").get<std::string>());
      }
      if (!reply.is_null()) {
        is_idle_ = true;
        local_file_system().remove(reply_path);
        return reply.at("result");
      }
      if (ended) {
        throw UserError(
            ErrorCode::kUnavailable,
            "spark-submit ended before the build did. Check the cube's Spark settings. It said:{}",
            last_words(folder_ + "/spark.log"));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(std::min(10 + waits / 10, 250)));
    }
  }

  SparkSettings settings_;
  std::string folder_;
  std::string submit_;
  std::size_t folders_ = 0;
  std::size_t requests_ = 0;
  bool is_idle_ = false;
  std::optional<Process> process_;
  std::jthread heartbeat_;
};

}  // namespace

std::unique_ptr<Cluster> make_spark_cluster(const SparkSettings& settings, const std::string& folder) {
  return std::make_unique<SparkCluster>(settings, folder);
}

}  // namespace cubit::spark
