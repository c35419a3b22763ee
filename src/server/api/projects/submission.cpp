#include "server/api/projects/submission.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "model/yaml.hpp"
#include "model/yaml/shape.hpp"
#include "server/api/errors.hpp"

namespace cubit::server::native {
namespace {

constexpr std::string_view kLabelPrefix = "request-";
constexpr std::size_t kLabelDigits = 8;

bool is_json(const http::Request& request) {
  return request.header("Content-Type").find("json") != std::string_view::npos;
}

/// Removes "label:12: " from the start of `message`, and returns the line; or 0 if it starts otherwise.
int take_place(std::string& message, const std::string& label) {
  int line = 0;
  if (message.starts_with(label + ':')) {
    std::from_chars(message.data() + label.size() + 1, message.data() + message.size(), line);
    message.erase(0, Text{"", label, line}.where().size());
  }
  return line;
}

}  // namespace

void with_submitted_definitions(Call& call, const std::function<void(const ProjectDefinition&)>& action) {
  // JSON is YAML too. With a line for each value, a line tells the field.
  const std::string yaml = is_json(call.request()) ? call.body().dump(1) : call.request().body;

  // Definitions keep their places, so the label tells this body's from those of earlier requests.
  const std::string label = std::string(kLabelPrefix) + digest(yaml).substr(0, kLabelDigits);
  try {
    action(parse_yaml(yaml, label));
  } catch (const UserError& error) {
    Failure failure = failure_of(error, call.request(), KylinRefusals::kByCode);
    const int line = take_place(failure.message, label);
    if (line == 0) {
      if (failure.message.starts_with(
              kLabelPrefix)) {  // A place in an earlier request tells nobody anything.
        take_place(failure.message, failure.message.substr(0, label.size()));
      }
      throw UserError(error.code(), "{}", failure.message);
    }
    call.reply({{"code", failure.code},
                {"message", failure.message},
                {"field", yaml::field_at(yaml, line)},
                {"line", is_json(call.request()) ? Json() : Json(line)}},
               failure.status);
  }
}

}  // namespace cubit::server::native
