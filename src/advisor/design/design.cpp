#include "advisor/design/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "advisor/design/names.hpp"
#include "base/text.hpp"
#include "model/text/encoding.hpp"
#include "model/yaml.hpp"

namespace cubit::advisor {
namespace {

constexpr std::size_t kLongestComment = 400;

std::vector<Text> texts_of(const std::vector<Reasoned>& entries) {
  std::vector<Text> texts;
  std::ranges::transform(entries, std::back_inserter(texts),
                         [](const auto& entry) { return Text{entry.text}; });
  return texts;
}

/// As `yaml_scalar`, for a place between brackets or braces.
std::string flow_scalar(const std::string& text) {
  const std::string scalar = yaml_scalar(text);
  return scalar == text && text.find_first_of(",[]{}?:") != std::string::npos ? quote_text(text) : scalar;
}

std::string flow_list(std::vector<std::string> names) {
  std::ranges::transform(names, names.begin(), flow_scalar);
  return '[' + join(names, ", ") + ']';
}

class DesignWriter {
 public:
  std::string write(const Setting& setting, const Design& design) && {
    comments(design.preface);
    if (!setting.project.empty()) {
      line(0, "project: " + yaml_scalar(setting.project));
    }
    section("tables", setting.new_tables, [&](const TableDefinition& table) {
      line(1, fmt::format("{}: {{path: {}}}", yaml_scalar(table.name.text), flow_scalar(table.path.text)));
    });
    section("models", design.models, [&](const ModelDesign& model) { write_model(model); });
    section("cubes", design.cubes, [&](const CubeDesign& cube) {
      write_cube(cube);
      const ModelDesign& model = *std::ranges::find(design.models, cube.model, &ModelDesign::name);
      if (model.partition && model.uses_partition) {
        line(2, fmt::format("auto_merge: [{}d]", fmt::join(kMergedDays, "d, ")), "Keeps the segments few.");
      }
    });
    if (design.cubes.empty()) {
      line(0, "cubes: {}");
    }
    comments(design.postscript);
    return std::move(yaml_);
  }

 private:
  void line(std::size_t depth, const std::string& text, const std::string& reason = {}) {
    yaml_.append(2 * depth, ' ').append(text);
    yaml_.append(reason.empty() ? "" : text.empty() ? "# " : "  # ");
    yaml_.append(one_line(reason, kLongestComment)).append("\n");
  }

  void comments(const std::vector<std::string>& lines) {
    for (const std::string& comment : lines) {
      const std::string indent(comment.starts_with(' ') ? 2 : 0, ' ');
      line(0, comment.empty() ? "" : "# " + indent + one_line(comment, kLongestComment));
    }
  }

  template <class Entries, class Write>
  void section(const std::string& key, const Entries& entries, Write write_entry, std::size_t depth = 0) {
    if (!entries.empty()) {
      line(depth, key + ':');
      std::ranges::for_each(entries, write_entry);
    }
  }

  void list(const std::string& key, const std::vector<Reasoned>& entries) {
    section(key, entries, [&](const Reasoned& one) { line(3, "- " + yaml_scalar(one.text), one.reason); }, 2);
  }

  void lists(const std::string& key, const std::vector<ReasonedList>& entries, std::size_t depth) {
    const auto write_one = [&](const ReasonedList& one) {
      line(depth + 1, "- " + flow_list(one.names), one.reason);
    };
    section(key, entries, write_one, depth);
  }

  void write_model(const ModelDesign& model) {
    line(1, yaml_scalar(model.name) + ':');
    line(2, "fact: " + yaml_scalar(model.fact.text), model.fact.reason);
    const auto write_join = [&](const JoinDesign& one) {
      line(3,
           fmt::format("- {{table: {}{}{}, condition: {}}}", flow_scalar(one.table),
                       one.alias == one.table ? "" : ", alias: " + flow_scalar(one.alias),
                       one.inner ? "" : ", type: left", flow_scalar(one.condition)),
           one.reason);
    };
    section("joins", model.joins, write_join, 2);
    if (model.partition) {
      const std::string partition =
          fmt::format("partition: {{column: {}}}", flow_scalar(model.partition->text));
      model.uses_partition ? line(2, partition, model.partition->reason)
                           : line(2, "", partition + "  # " + model.partition->reason);
    }
  }

  void write_cube(const CubeDesign& cube) {
    line(1, yaml_scalar(cube.name.text) + ':', cube.name.reason);
    line(2, "model: " + yaml_scalar(cube.model));
    cube.dimensions.empty() ? line(2, "dimensions: []") : list("dimensions", cube.dimensions);
    list("derived", cube.derived);
    cube.measures.empty() ? line(2, "measures: []", "COUNT(*) is always kept.")
                          : list("measures", cube.measures);
    lists("cuboids", cube.cuboids, 2);
    if (cube.hierarchies.empty() && cube.joints.empty()) {
      return;
    }
    std::vector<std::string> names;
    std::ranges::transform(cube.dimensions, std::back_inserter(names), &Reasoned::text);
    line(2, "aggregation_groups:");
    line(3, "- includes: " + flow_list(names));
    lists("hierarchies", cube.hierarchies, 4);
    lists("joints", cube.joints, 4);
    if (cube.dimension_cap > 0) {
      line(4, fmt::format("dim_cap: {}", cube.dimension_cap),
           "Wider queries read the base, until 'cubit optimize' adds cuboids for them.");
    }
  }

  std::string yaml_;
};

}  // namespace

ModelDefinition ModelDesign::definition() const {
  ModelDefinition model{.name = {name}, .fact = {fact.text}};
  for (const JoinDesign& one : joins) {
    model.joins.push_back({{one.table}, one.alias, one.inner, {one.condition}});
  }
  return model;
}

CubeDefinition CubeDesign::outline() const {
  return {.name = {name.text},
          .model = {model},
          .dimensions = texts_of(dimensions),
          .derived = texts_of(derived),
          .measures = texts_of(measures),
          .cuboids = {texts_of(dimensions)}};
}

void partition_only_if_growing(const TableRows& fact, ModelDesign& model) {
  if (model.partition && fact.is_one_file) {
    model.uses_partition = false;
    model.partition->reason = "For when the table grows by further files.";
  }
}

std::string write_design(const Setting& setting, const Design& design) {
  return DesignWriter().write(setting, design);
}

std::string one_line(std::string_view text, std::size_t most) {
  std::string line;
  while (!text.empty() && line.size() < most) {
    const auto lead = static_cast<unsigned char>(text.front());
    std::string_view letter = text.substr(0, lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4);
    const bool is_valid = is_utf8(letter);
    text.remove_prefix(is_valid ? letter.size() : 1);
    // Some readers of YAML also end a line at U+0085, U+2028 and U+2029.
    const bool is_blank = lead <= ' ' || lead == 0x7F || (lead == 0xC2 && letter < "\u00A0") ||
                          letter == "\u2028" || letter == "\u2029";
    letter = !is_valid ? "?" : is_blank ? " " : letter;
    line += letter == " " && (line.empty() || line.back() == ' ') ? "" : letter;
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return text.empty() ? line : line + " ...";
}

std::string roughly(double number) {
  const double unit = number < 100 ? 1 : std::pow(10, std::floor(std::log10(number)) - 1);
  return with_commas(static_cast<std::uint64_t>(std::round(number / unit) * unit));
}

std::string name_after(const std::string& table, std::string_view kind, std::vector<std::string>& taken) {
  const std::string stem = simplified(table, 200);
  return claim_name(fmt::format("{}_{}", stem.empty() ? "data" : stem, kind), taken);
}

}  // namespace cubit::advisor
