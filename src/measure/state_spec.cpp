#include "measure/state_spec.hpp"

#include "base/error.hpp"
#include "measure/collections/digests.hpp"
#include "measure/collections/hyperloglogs.hpp"
#include "measure/collections/id_sets.hpp"
#include "measure/collections/top_summaries.hpp"
#include "measure/counts.hpp"
#include "measure/extremes.hpp"
#include "measure/moments.hpp"
#include "measure/sums.hpp"

namespace cubit {

std::unique_ptr<States> make_states(const StateSpec& spec) {
  switch (spec.kind) {
    case StateKind::kRows:
      return std::make_unique<Counts>(Counts::Of::kRows);
    case StateKind::kNulls:
      return std::make_unique<Counts>(Counts::Of::kNulls);
    case StateKind::kSum:
      return spec.input_type.layout() == Layout::kDouble ? make_float_sums() : make_exact_sums();
    case StateKind::kMin:
      return make_minimums(spec.input_type);
    case StateKind::kMax:
      return make_maximums(spec.input_type);
    case StateKind::kMoments:
      return make_moments();
    case StateKind::kIds:
      return make_id_sets();
    case StateKind::kHyperLogLog:
      return make_hyperloglogs(spec.setting);
    case StateKind::kDigest:
      return make_digests(spec.setting);
    case StateKind::kTop:
      return make_top_summaries(spec.input_type, spec.setting);
  }
  throw UserError(
      ErrorCode::kNewerFormat,
      "A segment has a kind of measure that this cubit does not know. Upgrade cubit, or rebuild it with "
      "`cubit refresh`.");
}

}  // namespace cubit
