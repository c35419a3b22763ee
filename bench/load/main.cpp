// Keeps a local server busy with a script's queries, checks every answer, and prints what it saw as JSON.
// Each line of the script is {"sql": "...", "rows": [["text", null, ...], ...]}, with the rows in any order.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "client.hpp"

namespace cubit::load {
namespace {

using Clock = std::chrono::steady_clock;
using Connect = std::unique_ptr<Client> (*)(const Target&, std::span<const std::string>);

constexpr std::size_t kLeastTries = 5;
constexpr const char* kUsage =
    "Usage: CUBIT_PASSWORD=... cubit_load kylin|api|postgresql PORT USER PROJECT SCRIPT CONNECTIONS SECONDS";

/// Fractions may differ in their last digits, and in their trailing zeros.
bool same_cell(const std::optional<std::string>& got, const std::optional<std::string>& wanted) {
  if (got == wanted || !got || !wanted || wanted->find_first_of(".e") == std::string::npos) {
    return got == wanted;
  }
  char* got_end = nullptr;
  char* wanted_end = nullptr;
  const double number = std::strtod(got->c_str(), &got_end);
  const double wanted_number = std::strtod(wanted->c_str(), &wanted_end);
  return *got_end == 0 && *wanted_end == 0 &&
         std::abs(number - wanted_number) <= 1e-12 * std::abs(wanted_number);
}

class Script {
 public:
  explicit Script(const std::string& path) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      const nlohmann::json entry = nlohmann::json::parse(line);
      statements_.push_back(entry.at("sql"));
      std::vector<Row>& rows = answers_.emplace_back();
      for (const nlohmann::json& cells : entry.at("rows")) {
        Row& row = rows.emplace_back();
        for (const nlohmann::json& cell : cells) {
          row.push_back(cell.is_null() ? std::nullopt : std::optional(cell.get<std::string>()));
        }
      }
      std::ranges::sort(rows);
    }
    if (statements_.empty()) {
      throw std::runtime_error(path + " has no queries.");
    }
    right_hashes_ = std::vector<std::atomic<std::uint64_t>>(statements_.size());
  }

  std::span<const std::string> statements() const { return statements_; }

  /// Compares the rows themselves only if their hash is not that of an answer that was found right.
  bool is_right(std::size_t statement, std::uint64_t hash, const Client& client) {
    if (right_hashes_[statement] == hash) {
      return true;
    }
    std::vector<Row> rows = client.rows();
    std::ranges::sort(rows);
    const bool right = std::ranges::equal(rows, answers_[statement], [](const Row& got, const Row& wanted) {
      return std::ranges::equal(got, wanted, same_cell);
    });
    if (right) {
      right_hashes_[statement] = hash;
    }
    return right;
  }

 private:
  std::vector<std::string> statements_;
  std::vector<std::vector<Row>> answers_;
  std::vector<std::atomic<std::uint64_t>> right_hashes_;
};

class Load {
 public:
  Load(Connect connect, Target target, Script& script)
      : connect_(connect), target_(std::move(target)), script_(script) {}

  nlohmann::ordered_json run(std::size_t connections, std::chrono::duration<double> length) {
    const Clock::time_point start = Clock::now();
    const Clock::time_point end = start + std::chrono::duration_cast<Clock::duration>(length);
    std::vector<std::jthread> threads;
    for (std::size_t index = 0; index < connections; ++index) {
      threads.emplace_back(
          [=, this] { keep_asking(index * script_.statements().size() / connections, end); });
    }
    threads.clear();
    const std::chrono::duration<double> taken = Clock::now() - start;
    std::ranges::sort(seconds_);
    return {{"answers", seconds_.size()}, {"seconds", taken.count()},
            {"errors", errors_},          {"wrong", wrong_},
            {"p50", percentile(0.5)},     {"p99", percentile(0.99)},
            {"slowest", percentile(1)},   {"first_problem", problem_}};
  }

 private:
  void keep_asking(std::size_t next, Clock::time_point end) {
    std::vector<float> seconds;
    std::unique_ptr<Client> client;
    // Checking a long answer for the first time can take all of the time.
    for (std::size_t tries = 0; Clock::now() < end || tries < kLeastTries;
         ++tries, next = (next + 1) % script_.statements().size()) {
      try {
        if (!client) {
          client = connect_(target_, script_.statements());
        }
        const Clock::time_point asked = Clock::now();
        client->run(next);
        seconds.push_back(std::chrono::duration<float>(Clock::now() - asked).count());
        if (!script_.is_right(next, client->hash(), *client)) {
          note(wrong_, "A wrong answer to: " + script_.statements()[next]);
        }
      } catch (const std::exception& error) {
        note(errors_, error.what());
        client.reset();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      }
    }
    const std::scoped_lock lock(mutex_);
    seconds_.insert(seconds_.end(), seconds.begin(), seconds.end());
  }

  void note(std::uint64_t& count, const std::string& problem) {
    const std::scoped_lock lock(mutex_);
    ++count;
    problem_ = problem_.empty() ? problem : problem_;
  }

  double percentile(double fraction) const {
    return seconds_.empty() ? 0 : seconds_[std::lround(fraction * static_cast<double>(seconds_.size() - 1))];
  }

  Connect connect_;
  Target target_;
  Script& script_;
  std::mutex mutex_;
  std::vector<float> seconds_;
  std::uint64_t errors_ = 0;
  std::uint64_t wrong_ = 0;
  std::string problem_;
};

int run(const std::vector<std::string>& words) {
  const std::map<std::string, Connect> protocols{
      {"kylin", connect_kylin}, {"api", connect_api}, {"postgresql", connect_postgresql}};
  const char* const password = std::getenv("CUBIT_PASSWORD");
  if (words.size() != 7 || !protocols.contains(words[0]) || password == nullptr) {
    throw std::runtime_error(kUsage);
  }
  Script script(words[4]);
  Load load(protocols.at(words[0]),
            {static_cast<std::uint16_t>(std::stoi(words[1])), words[2], password, words[3]}, script);
  std::cout << load.run(std::stoul(words[5]), std::chrono::duration<double>(std::stod(words[6]))) << '\n';
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace cubit::load

int main(int count, char** words) {
  try {
    return cubit::load::run({words + 1, words + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
