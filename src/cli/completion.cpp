#include "cli/completion.hpp"

#include <CLI/App.hpp>
#include <string_view>
#include <vector>

namespace cubit::cli {
namespace {

/// Hidden ones have no group.
std::vector<const CLI::App*> listed_commands(const CLI::App& parent) {
  return parent.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
}

/// A command's own, and those of the commands above it.
std::vector<const CLI::Option*> named_options(const CLI::App& command) {
  std::vector<const CLI::Option*> options;
  for (const CLI::App* level = &command; level != nullptr; level = level->get_parent()) {
    for (const CLI::Option* option : level->get_options()) {
      const bool is_repeated = level != &command && option == level->get_help_ptr();
      if (!option->get_lnames().empty() && !option->get_group().empty() && !is_repeated) {
        options.push_back(option);
      }
    }
  }
  return options;
}

const CLI::Option* option_with_value(const CLI::App& command, std::string_view word) {
  for (const CLI::Option* option : named_options(command)) {
    if (option->get_name() == word && option->get_items_expected_max() > 0) {
      return option;
    }
  }
  return nullptr;
}

/// CLI11 gives them only as part of the type's name: "TEXT:{table,csv,json}".
std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t open = type.find('{');
  if (open == std::string::npos) {
    return {};
  }
  return CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
}

}  // namespace

std::string completions(const CLI::App& program, std::span<const char* const> words) {
  const CLI::App* command = &program;
  const CLI::Option* awaiting = nullptr;
  for (const std::string_view word : words.first(words.size() - 1)) {
    if (awaiting != nullptr) {
      // Bash makes three words of --format=csv.
      awaiting = word == "=" ? awaiting : nullptr;
      continue;
    }
    awaiting = option_with_value(*command, word);
    for (const CLI::App* below : listed_commands(*command)) {
      command = below->get_name() == word ? below : command;
    }
  }

  const std::string_view start = words.back();
  std::string lines;
  const auto offer = [&](const std::string& word, const std::string& description) {
    if (word.starts_with(start)) {
      lines.append(word).append(description.empty() ? "" : ":").append(description).append("\n");
    }
  };
  if (awaiting != nullptr) {
    for (const std::string& choice : choices_of(*awaiting)) {
      offer(choice, "");
    }
  } else if (start.starts_with('-')) {
    for (const CLI::Option* option : named_options(*command)) {
      offer(option->get_name(), option->get_description());
    }
  } else {
    for (const CLI::App* below : listed_commands(*command)) {
      offer(below->get_name(), below->get_description());
    }
  }
  return lines;
}

}  // namespace cubit::cli
