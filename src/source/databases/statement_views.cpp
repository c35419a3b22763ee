#include "source/databases/statement_views.hpp"

#include "source/databases/table_source.hpp"
#include "source/databases/view.hpp"

namespace cubit::source::databases {
namespace {

std::string view_key(const SourceDefinition& source) { return "database " + source.name.text; }

}  // namespace

void StatementViews::release() {
  const std::lock_guard lock(mutex_);
  shared_.clear();
}

void StatementViews::release(const SourceDefinition& source) {
  const std::lock_guard lock(mutex_);
  shared_.erase(view_key(source));
}

std::shared_ptr<void> StatementViews::shared(const std::string& key,
                                             const std::function<std::shared_ptr<void>()>& make) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<void>& found = shared_[key];
  if (!found) {
    found = make();
  }
  return found;
}

ViewPtr view_under(Control& control, const SourceDefinition& source) {
  const auto open = [&] { return open_view(source, control); };
  auto* run = dynamic_cast<sql::FeedRun*>(&control);
  return run == nullptr ? open() : std::static_pointer_cast<View>(run->shared(view_key(source), open));
}

}  // namespace cubit::source::databases
