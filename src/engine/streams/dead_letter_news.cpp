#include "engine/streams/dead_letter_news.hpp"

#include <nlohmann/json.hpp>

#include "base/counted.hpp"
#include "catalog/documents.hpp"
#include "catalog/events.hpp"

namespace cubit::engine {
namespace {

constexpr std::string_view kDeadLetterNewsKind = "dead letter news";

struct DeadLetterNews {
  bool is_due(Time now) const {
    constexpr Duration kQuiet = 300'000;
    return untold > 0 && (now >= told + kQuiet || now < told);
  }

  std::uint64_t untold = 0;
  catalog::JobId job = 0;  ///< The last that had some.
  Time told = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DeadLetterNews, untold, job, told)

DeadLetterNews read_news(catalog::Reader& reader, const Cube& cube) {
  const auto text = catalog::find_document(reader, kDeadLetterNewsKind, cube.key.project, cube.key.cube);
  return text ? nlohmann::json::parse(*text).get<DeadLetterNews>() : DeadLetterNews();
}

void send_or_keep(catalog::Writer& writer, const Cube& cube, DeadLetterNews news, Time now) {
  if (news.is_due(now)) {
    const std::string text = fmt::format("Cube {0} left out {1}. 'cubit stream dead-letters {0}' shows them.",
                                         cube.name(), counted(news.untold, "bad message"));
    catalog::add_event(writer, {"dead_letters", cube.key.project, cube.key.cube, text, news.job, now});
    news = {.told = now};
  }
  catalog::put_document(writer, kDeadLetterNewsKind,
                        {cube.key.project, cube.key.cube, nlohmann::json(news).dump()});
}

}  // namespace

void count_dead_letters(catalog::Writer& writer, const Cube& cube, std::uint64_t count, catalog::JobId job,
                        Time now) {
  DeadLetterNews news = read_news(writer, cube);
  news.untold += count;
  news.job = job;
  send_or_keep(writer, cube, news, now);
}

void tell_of_dead_letters(Home& home, const Cube& cube) {
  const Time now = home.now();
  if (home.catalog().read([&](catalog::Reader& reader) { return read_news(reader, cube).is_due(now); })) {
    home.catalog().write(
        [&](catalog::Writer& writer) { send_or_keep(writer, cube, read_news(writer, cube), now); });
  }
}

}  // namespace cubit::engine
