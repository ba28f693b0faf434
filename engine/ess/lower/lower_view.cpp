// Lowers a view: its columns, filter, aggregates, order and paging.

#include "ir/operand.hpp"
#include "lower/lowering.hpp"

namespace plumbline::ess {
namespace {

Value lower_aggregate(Lowering& lowering, const YamlNode& node, const Readable& readable) {
  lowering.allow_keys(
      node, {"count", "count_distinct", "sum", "min", "max", "avg", "skip_absent", "where"});
  lowering.unconfirm_keys(node, {"where"});
  Value function = Value::object();
  for (const YamlNode& member : node.members()) {
    if (member.key == "skip_absent" || member.key == "where") continue;
    if (!function.members().empty()) member.refuse("a column has one aggregate");
    function.put("function", member.key);
    if (member.key == "count") continue;
    Value input = named(readable.bare, member, member.text(), "field");
    if (input.find("naming") == nullptr) input.put("naming", Value::object());
    function.put("input", input);
  }
  if (function.members().empty()) node.refuse("name an aggregate, such as `count: {}`");
  put_some(function, "skip_absent", node.flag_at("skip_absent"));
  if (const YamlNode* where = node.find("where")) {
    function.put("where", lower_predicate(lowering, *where, readable));
  }
  return function;
}

/// Null unless some column is an aggregate. Any other must be a field of the source.
Value lower_aggregation(Lowering& lowering, const YamlNode& view, const Value& columns,
                        const Readable& readable) {
  Value functions = Value::object();
  for (const YamlNode& column : view.items_at("fields")) {
    if (const YamlNode* aggregate = column.find("aggregate")) {
      functions.put(column["name"].text(), lower_aggregate(lowering, *aggregate, readable));
    } else {
      named(readable.bare, column, column["name"].text(), "field of the source");
    }
  }
  if (functions.members().empty()) return {};
  Value groups = Value::array();
  for (const YamlNode& key : view.items_at("group_by")) groups.push(one_of(key, names_in(columns)));
  return Value::object({{"group_by", groups}, {"functions", sorted_by_key(functions)}});
}

Value lower_ranking(const YamlNode& entry, const Value& columns) {
  const std::string_view text = trim(entry.text());
  const std::string_view column = text.substr(0, text.find(' '));
  const std::string_view direction = trim(text.substr(column.size()));
  named(columns, entry, column, "column");
  const bool descending = direction == "desc" || direction == "descending";
  if (!descending && !direction.empty() && direction != "asc" && direction != "ascending") {
    entry.refuse("write `column asc` or `column desc`");
  }
  return std::string(column) + (descending ? " desc" : " asc");
}

Value lower_paging(Lowering& lowering, const YamlNode& node, const Value& params) {
  lowering.allow_keys(node, {"page", "size", "first_page", "total"});
  Value paging = Value::object({{"page", one_of(node["page"], names_in(params))},
                                {"size", one_of(node["size"], names_in(params))}});
  if (const YamlNode* first = node.find("first_page"); first != nullptr && first->integer() != 0) {
    paging.put("first_page", first->value);
  }
  put_some(paging, "total", node.flag_at("total"));
  return paging;
}

Value lower_columns(Lowering& lowering, const YamlNode& view) {
  const YamlNode* shape = view.find("shape");
  if (shape == nullptr) return lower_fields(lowering, view["fields"].items(), "aggregate");
  const Value& fields = resolve(lowering.types, *shape, "type")["body"]["fields"];
  if (fields.is_null()) shape->refuse("must name a struct");
  return fields;
}

}  // namespace

Value lower_view(Lowering& lowering, const YamlNode& node) {
  lowering.allow_keys(node, {"name", "source", "consistency", "shape", "fields", "params", "filter",
                             "group_by", "order_by", "paging", "naming", "summary"});
  const Value& entity = resolve(lowering.entities, node["source"], "entity");
  const Value columns = lower_columns(lowering, node);
  const Value params = lower_fields(lowering, node.items_at("params"));
  const Readable readable{.bare = row_fields(entity), .input = params, .input_prefix = "param"};

  Value view = Value::object({{"name", node["name"].text()},
                              {"domain", lowering.current->domain},
                              {"source", entity["name"]}});
  put_some(view, "shape", node.text_at("shape"));
  view.put("fields", columns);
  put_some(view, "params", params);
  if (const YamlNode* filter = node.find("filter")) {
    view.put("filter", lower_predicate(lowering, *filter, readable));
  }
  put_some(view, "aggregation", lower_aggregation(lowering, node, columns, readable));
  Value order = Value::array();
  for (const YamlNode& entry : node.items_at("order_by")) order.push(lower_ranking(entry, columns));
  put_some(view, "order_by", order);
  if (const YamlNode* paging = node.find("paging")) {
    view.put("paging", lower_paging(lowering, *paging, params));
  }
  const YamlNode* level = node.find("consistency");
  const bool eventual =
      level == nullptr || one_of(*level, {"read_your_writes", "eventual"}) == "eventual";
  view.put("consistency", eventual ? "eventual" : "read_your_writes");
  view.put("assertion_style", eventual ? "eventually" : "expect");
  view.put("naming", lower_naming(lowering, node));
  return view;
}

}  // namespace plumbline::ess
