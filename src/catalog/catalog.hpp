#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/records.hpp"

namespace cubit::catalog {

class Connection;
class Leases;

/// Reads one consistent state of the metastore.
class Reader {
 public:
  explicit Reader(Connection& connection) : connection_(connection) {}

  std::vector<std::string> projects();

  /// In the order in which they were put.
  std::vector<Definition> definitions(const std::string& project);

  /// Nothing if there is no such cube.
  std::optional<std::string> cube_version(const CubeKey& key);
  CubeSettings settings(const CubeKey& key);

  /// Oldest first, with their inputs.
  std::vector<SegmentRecord> segments(const CubeKey& key);

  /// The files of the segments that overlap `range`, oldest first.
  std::vector<std::string> segment_files(const CubeKey& key, TimeRange range = {});
  Extents extents(const CubeKey& key);
  std::vector<LookupCopy> lookup_copies(const CubeKey& key);

  /// Those that the cube's builds have used since it was last cleared.
  DictionaryFiles dictionaries(const CubeKey& key);

  /// The files of every segment, lookup copy and dictionary chunk.
  std::vector<std::string> files_in_use();

  /// These only save time, so a home is whole without them.
  std::vector<std::string> witnesses();
  std::vector<std::string> files_retired_after(Time time);

  /// Without steps and logs.
  std::vector<Job> jobs(const JobFilter& filter, const JobPage& page = {});
  std::map<JobStatus, std::uint64_t> count_jobs(const JobFilter& filter);
  std::vector<Job> jobs_with_status(JobStatus status);
  std::optional<Job> job(JobId id);
  std::optional<JobStatus> job_status(JobId id);
  std::vector<Claim> claims(const CubeKey& key);

  Dump dump();

  /// For the files of this folder.
  Connection& connection() { return connection_; }

 private:
  Connection& connection_;
};

/// Changes the metastore, with no other writer at work.
class Writer : public Reader {
 public:
  using Reader::Reader;

  /// Replaces all of the project's.
  void put_definitions(const std::string& project, std::span<const Definition> definitions);
  void put_settings(const CubeKey& key, const CubeSettings& settings);

  /// Throws UserError(kSegmentOverlap) if part of its range is built.
  void add_segment(const CubeKey& key, const SegmentRecord& segment);

  /// Removes a segment, and notes when its file went out of use.
  void retire_segment(const CubeKey& key, const std::string& file, Time now);

  /// Removes all that was built or learned for a cube.
  void clear_cube(const CubeKey& key);
  void set_contents(std::span<const std::string> files, const std::string& contents);
  void set_lookups(std::span<const std::string> files, const std::string& lookups);
  void set_witness(std::span<const std::string> files, const std::string& witness);
  void forget_witnesses();

  /// Replaces what is known of that path.
  void put_extent(const CubeKey& key, const FileVersion& file, const TimeSet& extent);
  void remove_extent(const CubeKey& key, const FileVersion& file);

  void replace_derived_copies(const CubeKey& key, std::span<const LookupCopy> copies);

  /// Removes the copies if the cube has no segments left.
  void remove_unused_lookup_copies(const CubeKey& key);
  void forget_files_retired_by(Time time);

  /// A dictionary lasts until every cube that has used it has been cleared.
  void use_dictionary(const CubeKey& key, const std::string& dictionary);
  void add_dictionary_chunk(const std::string& project, const std::string& dictionary, std::size_t position,
                            const std::string& file);

  /// Retires `files`, the chunks of a dictionary from `position` on, for one that has all their values.
  void replace_dictionary_chunks(const std::string& project, const std::string& dictionary,
                                 std::size_t position, std::span<const std::string> files,
                                 const std::string& joined, Time now);

  /// 1 the first time for a counter, and one more each time.
  std::int64_t next_number(std::string_view counter);

  /// Gives the job the next id that `reserve` accepts, and forgets the oldest jobs.
  JobId add_job(const Job& job, const std::function<bool(JobId)>& reserve);
  void set_job_status(JobId id, JobStatus status, Time now, const std::string& error);

  /// Stores all of a job that can change, but for its steps and log.
  void update_job(const Job& job);
  void remove_job(JobId id);
  void add_job_log_line(JobId id, const JobLogLine& line);

  /// Stores the progress, and the steps and log lines from the given positions on.
  void put_job_progress(const Job& job, std::size_t first_step, std::size_t first_line);
  void add_claim(const CubeKey& key, JobId job, TimeRange range);

  /// Removes the job's claims that overlap `range`.
  void remove_claims(JobId job, TimeRange range = {});

  /// Replaces everything.
  void load(const Dump& dump);
  void rename_file(const std::string& from, const std::string& to);

 private:
  void leave_dictionaries(const CubeKey& key);
};

/// The metastore. Any thread may call any method, and other processes may use it meanwhile.
class Catalog {
 public:
  /// Creates or upgrades the metastore if need be; otherwise it writes nothing. See Connection for
  /// `location`.
  explicit Catalog(const std::string& location);
  ~Catalog();

  Leases& leases() { return *leases_; }

  /// Returns what `action` does.
  template <class Action>
  auto read(Action&& action) {
    return transact(/*writing=*/false, [&](Reader& reader) { return action(reader); });
  }

  /// Once this returns, the changes survive power loss. If `action` throws, there are none.
  template <class Action>
  auto write(Action&& action) {
    return transact(/*writing=*/true, action);
  }

 private:
  template <class Action, class Result = std::invoke_result_t<Action, Writer&>>
  Result transact(bool writing, Action&& action) {
    if constexpr (std::is_void_v<Result>) {
      run(writing, action);
    } else {
      Result result{};
      run(writing, [&](Writer& writer) { result = action(writer); });
      return result;
    }
  }

  void run(bool writing, const std::function<void(Writer&)>& action);

  std::mutex mutex_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Leases> leases_;
};

}  // namespace cubit::catalog
