#include "catalog/events.hpp"

#include "catalog/catalog.hpp"
#include "catalog/connection.hpp"
#include "catalog/schema.hpp"

namespace cubit::catalog {

void add_event(Writer& writer, const Event& event) {
  constexpr std::int64_t kEventsKept = 1000;
  const std::int64_t id = writer.next_number("events");
  writer.connection().insert(
      kEvents.name, kEvents.columns,
      {event.kind, event.project, event.cube, event.message, event.job, event.time, id});
  remove_events_up_to(writer, id - kEventsKept);
}

std::vector<Event> waiting_events(Reader& reader) {
  std::vector<Event> found;
  reader.connection().select(kEvents.columns, "events ORDER BY id", {}, [&](Row& row) {
    found.push_back(
        {row.text(), row.text(), row.text(), row.text(), row.integer(), row.integer(), row.integer()});
  });
  return found;
}

void remove_events_up_to(Writer& writer, std::int64_t id) {
  writer.connection().execute("DELETE FROM events WHERE id <= ?", {id});
}

}  // namespace cubit::catalog
