#include "engine/access/discretion.hpp"

#include <algorithm>

#include "engine/access/visibility.hpp"

namespace cubit::engine {
namespace {

constexpr const char* kAskAnOperator = "An operator of the project can see the details.";
constexpr const char* kApproximate = "The answer is approximate";

/// A division is written with a space on either side.
bool may_name_a_path(std::string_view text) {
  for (std::size_t at = text.find('/'); at != text.npos; at = text.find('/', at + 1)) {
    if (text.substr(at, 2) != "/ ") {
      return true;
    }
  }
  return false;
}

void withhold(std::vector<std::string>& warnings) {
  const auto is_about_sources = [](const std::string& warning) { return !warning.starts_with(kApproximate); };
  if (std::erase_if(warnings, is_about_sources) != 0) {
    warnings.push_back(
        fmt::format("A source has changed since its cube was built, or cannot be reached, so rows may be "
                    "missing or old. {}",
                    kAskAnOperator));
  }
}

void hide_name(std::string& cube, std::vector<std::string>& warnings) {
  for (std::string& warning : warnings) {
    if (warning.starts_with(kApproximate) && warning.find(cube) != std::string::npos) {
      warning = fmt::format("{}: a cube estimates COUNT(DISTINCT ...).", kApproximate);
    }
  }
  cube = "(hidden)";
}

}  // namespace

bool sees_details(std::string_view project, const Caller* caller) {
  return caller == nullptr || (caller->may(Role::kOperation, project) && !caller->has_rules(project));
}

void withhold_details(QueryReport& report, const Project& project, const Caller* caller) {
  if (sees_details(project.name(), caller)) {
    return;
  }
  withhold(report.warnings);
  for (AggregationPlan& plan : report.aggregations) {
    if (!plan.cube.empty() && !sees_cube_named(project, caller, plan.cube)) {
      hide_name(plan.cube, report.warnings);
    }
    if (caller->has_rules(project.name())) {
      plan.cuboids.clear();
      plan.segments_skipped = 0;
      if (!plan.obstacles.empty()) {
        plan.obstacles = {{.reason = "No cube has all that the query and your access rules need."}};
      }
    }
    for (Obstacle& obstacle : plan.obstacles) {
      if (may_name_a_path(obstacle.reason)) {
        obstacle.reason = "Some rows of its source are not built, or have changed since.";
      }
    }
  }
}

void refuse_discreetly(const UserError& error, std::string_view project, const Caller* caller) {
  if (sees_details(project, caller)) {
    return;
  }
  switch (error.code()) {
    case ErrorCode::kInvalidSql:
    case ErrorCode::kEvaluation:
    case ErrorCode::kForbidden:
      return;  // These quote the statement, and rows that the caller sees.
    case ErrorCode::kBadSource:
    case ErrorCode::kSourceChanged:
    case ErrorCode::kDuplicateKey:
      throw UserError(error.code(), "The source of one of the query's tables cannot be read. {}",
                      kAskAnOperator);
    case ErrorCode::kNoCube:
      if (caller->has_rules(project) || may_name_a_path(error.what())) {
        throw UserError(error.code(), "No cube can answer the query, and it may not read raw rows. {}",
                        kAskAnOperator);
      }
      return;
    default:
      if (may_name_a_path(error.what())) {
        throw UserError(error.code(), "The server cannot use a file that the query needs. {}",
                        kAskAnOperator);
      }
  }
}

}  // namespace cubit::engine
