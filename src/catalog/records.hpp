#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/time_set.hpp"
#include "catalog/job.hpp"

/// What the metastore keeps. It compares names exactly, so callers give them in one letter case.
namespace cubit::catalog {

/// A table, model or cube. Its texts mean nothing to the metastore.
struct Definition {
  std::string kind;
  std::string name;
  std::string written;   ///< What the user wrote.
  std::string resolved;  ///< What `apply` made of it.
  std::string view;      ///< A model's flat view.
  std::string version;   ///< Of a cube: differs whenever a build would write something else.

  friend bool operator==(const Definition&, const Definition&) = default;
};

struct CubeKey {
  std::string project;
  std::string cube;
};

struct CubeSettings {
  bool enabled = true;
  Time retained_from = kOpenStart;  ///< Retention dropped what lay before this.
};

/// One version of a source file.
struct FileVersion {
  std::string path;
  std::string signature;

  friend auto operator<=>(const FileVersion&, const FileVersion&) = default;
};

/// Says that a segment holds all the rows that a file has in a range.
struct Input {
  FileVersion file;
  TimeRange range;
  bool marked = false;  ///< Whether a _SUCCESS marker vouched for the file.
};

/// Where in partition time each file may have rows.
using Extents = std::map<FileVersion, TimeSet>;

/// A ready segment.
struct SegmentRecord {
  std::string file;  ///< Its name in the folder of segments. No name is ever used twice.
  TimeRange range;
  Time first_time = kOpenStart;  ///< The range's start or, if that is open, about where its rows begin.
  std::uint64_t rows = 0;
  std::uint64_t cells = 0;
  std::uint64_t bytes = 0;
  Time checked = 0;  ///< When its inputs were listed.

  std::string contents;  ///< Stands for a definition of which it is known to hold everything.
  std::string lookups;   ///< Stands for lookup files with which it is known to agree.

  /// A file that has seen every lookup row that it saw, under the definition of `lookups`; or empty.
  std::string witness;
  std::vector<Input> inputs;
  std::string built_with;  ///< Stands for the lookup files that all its rows were joined with; or empty.
};

/// A range that a job is yet to publish. No other job may work on it while that one runs.
struct Claim {
  JobId job = 0;
  JobStatus status = JobStatus::kRunning;  ///< The job's.
  TimeRange range;
};

/// What LookupCopy::lookups starts with where the file holds the derived columns of one lookup.
inline constexpr std::string_view kDerivedCopy = "derived ";

/// A file that holds one state of a lookup's derived columns.
struct LookupCopy {
  std::string lookups;  ///< Stands for those columns, and for the files that they came from.
  std::string file;
};

/// For each global dictionary, the files of its chunks, oldest first.
using DictionaryFiles = std::map<std::string, std::vector<std::string>>;

/// Every row of a metastore: for each table, each row's values.
using Dump = std::map<std::string, std::vector<std::vector<std::string>>>;

}  // namespace cubit::catalog
