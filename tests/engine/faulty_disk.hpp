#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "base/file_system.hpp"

namespace cubit::test {

/// The machine's disks, but one step can be made to fail. The steps are this file system's operations, and
/// the writes of every metastore in the process. One may exist at a time.
class FaultyDisk final : public FileSystem {
 public:
  enum class Fault : std::uint8_t {
    kError,      ///< That step fails, and later ones work.
    kFull,       ///< From that step on, nothing more can be written.
    kPowerLoss,  ///< Nothing works from that step on, and whatever was not synced is lost.
  };

  FaultyDisk();
  ~FaultyDisk() override;

  /// Runs `action` with a fault at its step number `step`, or just after it if it has fewer.
  /// Returns whether it had that many.
  bool run_with_fault(Fault fault, int step, const std::function<void()>& action);

  /// How many files have been mapped.
  int maps() const { return maps_; }

  /// Called before each file is mapped.
  std::function<void()> before_map = [] {};

  std::unique_ptr<WritableFile> create(const std::string& path) override;
  std::shared_ptr<const MappedFile> map(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void create_folders(const std::string& path) override;
  void sync_folder(const std::string& path) override;
  std::vector<std::string> list(const std::string& folder) override;

  /// Returns the errno with which the next step fails, or 0. One that is not `counted` is never the first to.
  int next_step(bool grows, bool counted = true);

 private:
  class File;

  struct Durability {
    bool name = false;
    bool bytes = false;
  };

  void step(bool grows, const std::string& path);
  void lose_unsynced();

  std::mutex mutex_;
  Fault fault_ = Fault::kError;
  int steps_left_ = -1;  ///< Before the fault; -1 if none is due.
  bool struck_ = false;
  std::atomic<int> maps_ = 0;
  std::map<std::string, Durability> written_;
};

}  // namespace cubit::test
