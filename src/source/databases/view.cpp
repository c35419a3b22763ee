#include "source/databases/view.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cubit::source::databases {

/// Takes turns with the others on the one connection.
class View::SharingReader final : public sql::FeedReader {
 public:
  SharingReader(ViewPtr view, const Select& select, Control& control) : view_(std::move(view)) {
    const std::lock_guard lock(view_->leader_mutex_);
    reader_ = view_->leader_->open(select, control);
  }
  SharingReader(const SharingReader&) = delete;
  SharingReader& operator=(const SharingReader&) = delete;

  ~SharingReader() override {
    const std::lock_guard lock(view_->leader_mutex_);
    reader_.reset();
  }

  std::size_t read(std::vector<Column>& columns) override {
    const std::lock_guard lock(view_->leader_mutex_);
    return reader_->read(columns);
  }

 private:
  ViewPtr view_;
  std::unique_ptr<sql::FeedReader> reader_;
};

/// Has a connection to itself, which it gives back if it reads to the end.
class View::FollowingReader final : public sql::FeedReader {
 public:
  FollowingReader(ViewPtr view, const Select& select, Control& control)
      : view_(std::move(view)),
        connection_(view_->take_follower(control)),
        reader_(connection_->open(select, control)) {}

  std::size_t read(std::vector<Column>& columns) override {
    const std::size_t rows = reader_ ? reader_->read(columns) : 0;
    if (rows == 0 && reader_) {
      reader_.reset();
      const std::lock_guard lock(view_->followers_mutex_);
      view_->idle_followers_.push_back(std::move(connection_));
    }
    return rows;
  }

 private:
  ViewPtr view_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<sql::FeedReader> reader_;
};

View::View(const SourceDefinition& source, Control& control)
    : endpoint_(source), leader_(endpoint_.connect(control)) {}

std::vector<Column> View::ask(const Select& select, Control& control) {
  constexpr std::size_t kMaxBytes = 256 << 20;
  const std::lock_guard lock(leader_mutex_);
  const std::unique_ptr<sql::FeedReader> reader = leader_->open(select, control);
  std::vector<Column> all = columns_for(select.outputs);
  std::vector<Column> batch = columns_for(select.outputs);
  while (const std::size_t rows = reader->read(batch)) {
    control.check();
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < all.size(); ++index) {
      all[index].append(batch[index], Rows::range(0, rows));
      batch[index].clear();
      bytes += all[index].bytes();
    }
    if (bytes > kMaxBytes) {
      throw UserError(ErrorCode::kLimitExceeded, "Source '{}' gave an answer of over 256 MB.",
                      endpoint_.name());
    }
  }
  return all;
}

std::vector<Column> View::ask(const std::string& query, const Blanks& texts,
                              const std::vector<std::pair<std::string, TypeId>>& columns, Control& control) {
  Blanks literals;
  for (const auto& [name, text] : texts) {
    literals.emplace_back(name, dialect().literal({TypeId::kVarchar}, text).value_or("NULL"));
  }
  Select select{.from = fmt::format("({}) q", fill(query, literals))};
  for (const auto& [name, type] : columns) {
    select.outputs.push_back({"q." + name, {type}});
  }
  return ask(select, control);
}

std::unique_ptr<Connection> View::take_follower(Control& control) {
  {
    const std::lock_guard lock(followers_mutex_);
    if (!idle_followers_.empty()) {
      std::unique_ptr<Connection> follower = std::move(idle_followers_.back());
      idle_followers_.pop_back();
      return follower;
    }
    if (snapshot_.empty()) {
      snapshot_ =
          text_at(ask(dialect().export_snapshot, {}, {{"snapshot", TypeId::kVarchar}}, control).front(), 0);
    }
  }
  std::unique_ptr<Connection> follower = endpoint_.connect(control);
  follower->execute(fill(dialect().import_snapshot, quote_text(snapshot_)), control);
  return follower;
}

std::unique_ptr<sql::FeedReader> View::stream(const Select& select, Control& control) {
  if (dialect().export_snapshot.empty()) {
    return std::make_unique<SharingReader>(shared_from_this(), select, control);
  }
  return std::make_unique<FollowingReader>(shared_from_this(), select, control);
}

std::vector<Column> columns_for(const std::vector<Output>& outputs) {
  std::vector<Column> columns;
  columns.reserve(outputs.size());
  for (const Output& output : outputs) {
    columns.emplace_back(output.wanted());
  }
  return columns;
}

std::string text_at(const Column& column, std::size_t row) {
  return row < column.size() ? std::string(column.values<std::string_view>()[row]) : "";
}

}  // namespace cubit::source::databases
