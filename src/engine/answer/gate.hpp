#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <thread>

#include "base/control.hpp"
#include "engine/reports.hpp"

namespace cubit::engine {

/// What a query asks before it does anything costly. Either call may wait, or refuse with a UserError.
class Gate {
 public:
  virtual void before_heavy_work() = 0;

  /// `obstacles` tell why no cube has those rows.
  virtual void before_reading_facts(const std::string& table, std::span<const Obstacle> obstacles) = 0;

 protected:
  ~Gate() = default;
};

/// The Control of work whose cost is not known beforehand. Once that has proved heavy, a `check` by the
/// thread that made it asks the gate. So use it only for work that no other query waits for.
class GatedWork final : public Control {
 public:
  GatedWork(Control& control, Gate& gate) : control_(control), gate_(gate) {}

  bool cancelled() const noexcept override { return control_.cancelled(); }
  void check() override;

 private:
  Control& control_;
  Gate& gate_;
  std::atomic<std::thread::id> thread_ = std::this_thread::get_id();  ///< None once it has asked.
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::optional<std::chrono::nanoseconds> timed_from_;
};

/// A line for each, to end a message with.
std::string describe_as_list(std::span<const Obstacle> obstacles);

}  // namespace cubit::engine
