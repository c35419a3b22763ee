#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/control.hpp"

namespace cubit::spark {

/// New values of a dictionary are spread over this many buckets, by their hash.
inline constexpr std::size_t kValueBuckets = 64;

/// Tasks of one kind that can run side by side. Each writes one file.
struct Step {
  enum class Kind : std::uint8_t {
    kFindValues,   ///< Of a split, that the dictionaries lack: a dimension for each dictionary and bucket.
    kUniteValues,  ///< Of a share of one dictionary's buckets in `inputs`, as a chunk.
    kAggregate,    ///< A split, as a segment.
    kMerge,        ///< A share of `inputs`.
  };

  struct Task {
    std::string select;               ///< The fact rows of its split.
    std::vector<std::string> inputs;  ///< Paths.
    std::size_t dictionary = 0;       ///< Counted in the order of build::open_dictionaries.
    std::size_t share = 0;
    std::size_t shares = 1;
  };

  Kind kind = Kind::kAggregate;
  std::string cube;                                        ///< A BoundCube, in its stored form.
  std::vector<std::string> lookups;                        ///< What build::Lookups takes.
  std::map<std::string, std::vector<std::string>> chunks;  ///< The paths of each global dictionary.
  std::uint64_t memory_bytes = 0;
  std::vector<Task> tasks;
};

void write_step(const Step& step, const std::string& folder);

/// Runs one attempt at a task of the step in `folder`, and gives the name of the file that it wrote there,
/// which no other attempt has.
std::string run_task(const std::string& folder, std::size_t index, Control& control);

/// Throws what ended a task in a way that another attempt would not mend, if anything has.
void rethrow_task_failure(const std::string& folder);

/// How many tasks have a finished attempt.
std::size_t finished_tasks(const std::string& folder);

}  // namespace cubit::spark
