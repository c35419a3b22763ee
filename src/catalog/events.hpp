#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catalog/job.hpp"

/// The outbox of the webhook. A server delivers what any process puts here, at least once.
namespace cubit::catalog {

class Reader;
class Writer;

/// Something that an operator should hear of. Its message must hold no secret and no row.
struct Event {
  std::string kind;  ///< Such as "job_failed".
  std::string project;
  std::string cube;
  std::string message;
  JobId job = 0;  ///< 0 if it concerns none.
  Time time = 0;
  std::int64_t id = 0;  ///< Given by `add_event`, and never used twice.
};

/// Also forgets the oldest, if a thousand are waiting.
void add_event(Writer& writer, const Event& event);

/// Oldest first.
std::vector<Event> waiting_events(Reader& reader);
void remove_events_up_to(Writer& writer, std::int64_t id);

}  // namespace cubit::catalog
