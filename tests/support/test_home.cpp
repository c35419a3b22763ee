#include "support/test_home.hpp"

#include "engine/home/metastore.hpp"
#include "support/postgresql.hpp"

namespace cubit::test {
namespace {

Answer to_answer(const sql::Result& result) {
  Answer answer{.rows = std::vector<Answer::Row>(result.row_count())};
  for (const sql::ResultColumn& column : result.columns) {
    answer.columns.push_back({column.name, column.type_name});
  }
  for (const Column& values : result.values) {
    const Column text = sql::to_text(values);
    for (std::size_t row = 0; row < text.size(); ++row) {
      auto& cell = answer.rows[row].emplace_back();
      if (!text.is_null(row)) {
        cell = text.values<std::string_view>()[row];
      }
    }
  }
  return answer;
}

}  // namespace

void use_postgresql_if_asked(const std::string& home) {
  if (const auto url = new_postgresql_metastore()) {
    engine::Home made({.home = home});
    engine::move_metastore(made, *url, /*force=*/false);
  }
}

TestHome::TestHome() {
  use_postgresql_if_asked(path());
  restart();
}

void TestHome::restart(std::uint64_t memory_bytes) {
  engine_.reset();
  engine_ =
      std::make_unique<engine::Engine>(engine::EngineOptions{.home = path(), .memory_bytes = memory_bytes});
}

engine::ApplyReport TestHome::apply(std::string_view yaml, bool force) {
  return engine_->apply({.path = folder_.write("project.yaml", yaml), .force = force});
}

engine::JobReport TestHome::build(const engine::RangeRequest& request) {
  return engine_->build(request, control_);
}

engine::JobReport TestHome::refresh(const engine::RangeRequest& request) {
  return engine_->refresh(request, control_);
}

engine::JobReport TestHome::merge(const engine::RangeRequest& request) {
  return engine_->merge(request, control_);
}

RoutedAnswer TestHome::query(const std::string& sql, const engine::QueryOptions& options) {
  sql::Result result;
  const engine::QueryReport report = engine_->query({.text = sql}, options, result, control_);
  RoutedAnswer routed{to_answer(result), std::string(name_of(report.route))};
  for (const engine::AggregationPlan& plan : report.aggregations) {
    routed.pushed_down |=
        !plan.obstacles.empty() && plan.obstacles.back().reason.starts_with("It is pushed down");
  }
  return routed;
}

std::string TestHome::obstacles(const std::string& sql) {
  std::string reasons;
  for (const engine::AggregationPlan& plan :
       engine_->explain({.text = sql}, {}, control_).report.aggregations) {
    for (const engine::Obstacle& obstacle : plan.obstacles) {
      reasons += obstacle.reason + '\n';
    }
  }
  return reasons;
}

}  // namespace cubit::test
