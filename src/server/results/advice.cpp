#include "server/results/advice.hpp"

#include <nlohmann/json.hpp>

#include "advisor/advice.hpp"

namespace cubit::server::results {

Json json_of(const advisor::Advice& advice) {
  Json queries = Json::array();
  for (const advisor::Verdict& verdict : advice.verdicts) {
    queries.push_back({{"sql", verdict.query.sql},
                       {"origin", verdict.query.origin},
                       {"runs", verdict.query.runs},
                       {"served", verdict.reason.empty()},
                       {"cubes", verdict.cubes},
                       {"reason", verdict.reason}});
  }
  const bool by_queries = !advice.verdicts.empty();
  return {{"yaml", advice.yaml},
          {"cubes", advice.cubes},
          {"coverage", by_queries ? Json(advice.coverage) : Json()},
          {"bytes", by_queries ? Json(advice.bytes) : Json()},
          {"queries", std::move(queries)}};
}

}  // namespace cubit::server::results
