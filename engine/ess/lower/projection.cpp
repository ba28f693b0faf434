#include "lower/projection.hpp"

#include <algorithm>
#include <utility>

#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

/// Compares as ESS orders types: by kind, and then by what they hold.
std::string type_rank(const Value& type) {
  const Words primitives = {"string",   "boolean", "integer", "decimal",  "timestamp",
                            "duration", "uuid",    "bytes",   "binary64", "json"};
  const auto letter = [&](const Value& name) {
    return static_cast<char>('a' + *enumerator<int>(name.text(), primitives));
  };
  const std::string& kind = type["kind"].text();
  if (kind == "primitive") return {'0', letter(type["name"])};
  if (kind == "map") return std::string{'4', letter(type["key"])} + type_rank(type["value"]);
  if (kind != "declared") return (kind == "optional" ? "2" : "3") + type_rank(type["of"]);
  std::string rank = "1" + type["name"].text();
  std::ranges::replace(rank, '.', '\1');
  return rank;
}

/// A plan has one node for each type that the walk meets before each segment of the path.
class Planner {
 public:
  Planner(const Lowering& lowering, const YamlNode& place, const Path& path)
      : lowering_(lowering), place_(place), path_(path) {}

  Projection plan(const Value& root) {
    const Key start = visit(root["type_ref"], 1, 0);
    const Node& first = nodes_.at(start);
    if (first.leaf.is_null())
      place_.refuse(excerpt(to_string(path_)) + " leads to no declared member");
    Projection projection{.type = first.may_miss ? optional_type(first.leaf) : first.leaf};
    Value nodes = Value::array();
    for (const auto& [key, node] : nodes_) {
      nodes.push(
          Value::object({{"source", type_as_written(node.source)},
                         {"shape", shape_of(node.source)},
                         {"position", key.second},
                         {"operation", operation_of(node)},
                         {"leaf", node.leaf.is_null() ? Value() : type_as_written(node.leaf)},
                         {"may_miss", node.may_miss},
                         {"depth", node.depth}}));
      const Value* type = &node.source;
      while (type->find("name") == nullptr)
        type = &(*type)[(*type)["kind"] == "map" ? "value" : "of"];
      if ((*type)["kind"] == "declared") projection.types.insert((*type)["name"].text());
    }
    projection.plan = Value::object({{"segments", Value::array({path_.begin(), path_.end()})},
                                     {"root", field_as_written(root)},
                                     {"start", number(start)},
                                     {"nodes", nodes}});
    return projection;
  }

 private:
  /// ESS's limit on the nodes along one walk.
  static constexpr int longest_walk = 128;

  using Key = std::pair<std::string, std::size_t>;
  struct Node {
    Value source;
    Value operation;
    std::vector<std::pair<std::string, Key>> next;  ///< for a union, by variant
    Value leaf;
    bool may_miss = false;
    int depth = 1;
  };

  [[nodiscard]] const Value& body_of(const Value& type) const {
    return type["kind"] == "declared" ? lowering_.types.at(type["name"].text()).ir["body"] : type;
  }

  Key visit(const Value& type, std::size_t position, int walked) {
    Key key(type_rank(type), position);
    if (nodes_.contains(key)) return key;
    if (walked == longest_walk) place_.refuse("the path passes through a type that wraps itself");
    const Value& body = body_of(type);
    Node node{type, keyed("kind", body["kind"]), {}, {}, body["kind"] == "optional"};
    const auto go_on = [&](const std::string& label, const Value& inner, std::size_t at) {
      const Node& next =
          nodes_.at(node.next.emplace_back(label, visit(inner, at, walked + 1)).second);
      if (!next.leaf.is_null()) node.leaf = next.leaf;
      node.may_miss |= next.may_miss;
      node.depth = std::max(node.depth, next.depth + 1);
    };
    if (position == path_.size()) {
      node = {type, keyed("kind", "leaf"), {}, type};
    } else if (body["kind"] == "optional" || body["kind"] == "newtype") {
      go_on("", body["of"], position);
    } else if (body["kind"] == "union") {
      node.operation.put("tag", body["tag"]);
      for (const auto& [label, variant] : body["variants"].members()) {
        if (!variant.is_null()) go_on(label, variant, position);
      }
    } else if (const Value* field = find_named(body["fields"], path_[position])) {
      node.operation = Value::object({{"kind", "field"}, {"field", field_as_written(*field)}});
      go_on("", (*field)["type_ref"], position + 1);
    } else {
      node = {type, keyed("kind", "missing"), {}, {}, true};
    }
    nodes_.emplace(key, std::move(node));
    return key;
  }

  [[nodiscard]] Value number(const Key& key) const {
    return std::distance(nodes_.begin(), nodes_.find(key));
  }

  [[nodiscard]] Value operation_of(const Node& node) const {
    Value operation = node.operation;
    Value next = Value::object();
    for (const auto& [label, key] : node.next) next.put(label, number(key));
    if (operation["kind"] == "union") {
      operation.put("variants", next);
    } else if (!node.next.empty()) {
      operation.put("next", next[""]);
    }
    return operation;
  }

  /// What a value of the type looks like as JSON.
  [[nodiscard]] Value shape_of(const Value& type) const {
    const Value& inner = underlying(lowering_, type);
    Value shape = keyed("kind", inner["kind"] == "list" ? "sequence" : "object");
    if (inner["kind"] == "primitive") shape = inner;
    if (inner["kind"] == "enum") shape = enum_shape(inner);
    if (!may_be_absent(lowering_, type)) return shape;
    return Value::object({{"kind", "optional"}, {"of", shape}});
  }

  const Lowering& lowering_;
  const YamlNode& place_;
  const Path& path_;
  std::map<Key, Node> nodes_;
};

}  // namespace

Projection project(const Lowering& lowering, const YamlNode& place, const Value& root,
                   const Path& path) {
  return Planner(lowering, place, path).plan(root);
}

std::string type_as_written(const Value& type) {
  const auto primitive = [](const Value& name) {
    return std::string(source_primitives[*enumerator<std::size_t>(name.text(), ir_primitives)]);
  };
  const std::string& kind = type["kind"].text();
  if (kind == "primitive") return primitive(type["name"]);
  if (kind == "declared") return type["name"].text();
  if (kind == "map")
    return "Map<" + primitive(type["key"]) + ", " + type_as_written(type["value"]) + ">";
  return (kind == "list" ? "List<" : "Optional<") + type_as_written(type["of"]) + ">";
}

Value field_as_written(const Value& field) {
  Value written =
      Value::object({{"name", field["name"]}, {"type", type_as_written(field["type_ref"])}});
  for (const auto& [key, value] : field["naming"].members()) written.put(key, value);
  return written;
}

Value enum_shape(const Value& body) {
  const std::vector<std::string> names = names_in(body["variants"]);
  return Value::object(
      {{"kind", "enum"}, {"variants", Value::array({names.begin(), names.end()})}});
}

}  // namespace plumbline::ess
