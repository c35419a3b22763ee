#include "model/yaml/shape.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "model/yaml/tree.hpp"

namespace cubit::yaml {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Node& node) {
  if (node.kind == Node::Kind::kNothing || node.kind == Node::Kind::kScalar) {
    return node.kind == Node::Kind::kScalar ? Json(node.value.text) : Json();
  }
  Json json = node.kind == Node::Kind::kList ? Json::array() : Json::object();
  for (const Node& child : node.children) {
    if (node.kind == Node::Kind::kList) {
      json.push_back(json_of(child));
    } else {
      json[child.key.text] = json_of(child);
    }
  }
  return json;
}

bool touches(const Node& node, int line) {
  return node.key.line == line || node.value.line == line ||
         std::ranges::any_of(node.children, [&](const Node& child) { return touches(child, line); });
}

}  // namespace

Json to_json(std::string_view yaml) { return json_of(parse(yaml, "YAML")); }

std::string field_at(std::string_view yaml, int line) {
  Node root;
  try {
    root = parse(yaml, "YAML");
  } catch (const UserError&) {
    return {};
  }
  const auto is_there = [&](const Node& node) { return touches(node, line); };
  Json::json_pointer field;
  for (const Node* node = &root; std::ranges::count_if(node->children, is_there) == 1;) {
    const auto child = std::ranges::find_if(node->children, is_there);
    field /=
        node->kind == Node::Kind::kList ? std::to_string(child - node->children.begin()) : child->key.text;
    node = &*child;
  }
  return field.to_string();
}

}  // namespace cubit::yaml
