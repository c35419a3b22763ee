#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "sql/feed.hpp"

namespace cubit::source::databases {

class View;

/// A Control under which all that is read of one database is of one moment, through any number of SELECTs.
/// Otherwise it does what `control` does, which must outlive it.
class StatementViews final : public sql::FeedRun {
 public:
  explicit StatementViews(Control& control) : control_(control) {}

  /// Ends the transactions. Later reads begin new ones.
  void release();
  void release(const SourceDefinition& source);

  std::shared_ptr<void> shared(const std::string& key,
                               const std::function<std::shared_ptr<void>()>& make) override;

  bool cancelled() const noexcept override { return control_.cancelled(); }
  void check() override { control_.check(); }
  void begin_step(std::string_view name, std::uint64_t total, std::string_view unit) override {
    control_.begin_step(name, total, unit);
  }
  void advance(std::uint64_t done) override { control_.advance(done); }

 private:
  Control& control_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<void>> shared_;
};

/// The one that `control` has for the source, if it is a FeedRun; else a new one.
std::shared_ptr<View> view_under(Control& control, const SourceDefinition& source);

}  // namespace cubit::source::databases
