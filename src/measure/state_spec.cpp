#include "measure/state_spec.hpp"

#include "base/error.hpp"
#include "measure/counts.hpp"
#include "measure/extremes.hpp"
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
  }
  throw InternalError("an unknown kind of aggregate state");
}

}  // namespace cubit
