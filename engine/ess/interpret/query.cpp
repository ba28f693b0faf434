#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "interpret/interpreter.hpp"
#include "numbers/arithmetic.hpp"

namespace plumbline::ess {
namespace {

struct HashOfValue {
  std::size_t operator()(const Value& value) const { return value.hash(); }
};

using Group = std::vector<const Row*>;

/// The values that an aggregate covers; nothing if they are not all known.
std::optional<std::vector<Value>> aggregated_values(const ViewColumn& column, const Group& group,
                                                    Scope scope) {
  std::vector<Value> values;
  for (const Row* row : group) {
    scope.row = *row;
    if (evaluate(column.where, scope) != Truth::yes) continue;
    const Value& value = (*row)[column.source == none ? state_field : column.source];
    if (column.skip_absent && (value.is_null() || value == unwritten())) continue;
    if (!is_determined(value) || value.is_null()) return std::nullopt;
    values.push_back(value);
  }
  return values;
}

Value aggregate(const System& system, const ViewColumn& column, const Group& group,
                const Scope& scope) {
  using enum ViewColumn::Aggregate;
  const std::optional<std::vector<Value>> values = aggregated_values(column, group, scope);
  if (!values) return undetermined();
  if (column.aggregate == count) return values->size();
  if (column.aggregate == count_distinct) {
    return std::unordered_set<Value, HashOfValue>(values->begin(), values->end()).size();
  }
  if (values->empty()) return column.aggregate == sum && !column.skip_absent ? Value(0) : Value();
  if (column.aggregate == min || column.aggregate == max) {
    const auto [least, greatest] = std::minmax_element(
        values->begin(), values->end(),
        [&](const Value& a, const Value& b) { return compare(system, column.type, a, b) < 0; });
    return column.aggregate == min ? *least : *greatest;
  }
  Value total = 0;
  for (const Value& value : *values) total = add(total, value);
  return column.aggregate == sum ? total : average(total, std::ssize(*values));
}

std::vector<Group> groups_of(const View& view, const Group& rows) {
  std::vector<Index> keys;
  for (const ViewColumn& column : view.columns) {
    if (column.aggregate == ViewColumn::Aggregate::no) keys.push_back(column.source);
  }
  if (keys.empty()) return {rows};
  std::vector<Group> groups;
  std::unordered_map<Value, std::size_t, HashOfValue> positions;
  for (const Row* row : rows) {
    Value key = Value::array();
    for (const Index field : keys) key.push((*row)[field] == unwritten() ? Value() : (*row)[field]);
    const auto [position, is_new] = positions.try_emplace(std::move(key), groups.size());
    if (is_new) groups.emplace_back();
    groups[position->second].push_back(row);
  }
  return groups;
}

void sort_rows(const System& system, const View& view, std::vector<std::vector<Value>>& rows) {
  const Value lowest;
  const auto key = [&](const Value& value) -> const Value& {
    return is_determined(value) ? value : lowest;
  };
  std::stable_sort(rows.begin(), rows.end(), [&](const auto& a, const auto& b) {
    for (const auto [column, descending] : view.order) {
      const auto order = compare(system, view.columns[column].type, key(a[column]), key(b[column]));
      if (order < 0 || order > 0) return (order < 0) != descending;
    }
    return false;
  });
}

void keep_page(const View::Paging& paging, std::span<const Value> params,
               std::vector<std::vector<Value>>& rows) {
  if (params.empty() || params[paging.size].is_null()) return;
  const std::int64_t all = std::ssize(rows);
  const std::int64_t size = std::clamp<std::int64_t>(params[paging.size].integer(), 0, all);
  const std::int64_t page =
      std::clamp(params[paging.page].integer(), paging.first_page, paging.first_page + all);
  rows.erase(rows.begin(), rows.begin() + std::min((page - paging.first_page) * size, all));
  if (std::ssize(rows) > size) rows.erase(rows.begin() + size, rows.end());
}

}  // namespace

ViewAnswer query(const System& system, const Store& store, const View& view,
                 std::span<const Value> params) {
  ViewAnswer answer;
  Scope scope{.input = params};
  Group shown;
  for (const Row& row : store.rows(view.entity)) {
    scope.row = row;
    const Truth truth = evaluate(view.filter, scope);
    answer.undetermined |= truth == Truth::unknown;
    if (truth == Truth::yes) shown.push_back(&row);
  }
  const auto project = [&](const Row* row, const Group& group) {
    std::vector<Value>& values = answer.rows.emplace_back();
    values.reserve(view.columns.size());
    for (const ViewColumn& column : view.columns) {
      values.push_back(column.aggregate == ViewColumn::Aggregate::no
                           ? (*row)[column.source]
                           : aggregate(system, column, group, scope));
    }
  };
  if (view.aggregates) {
    for (const Group& group : groups_of(view, shown))
      project(group.empty() ? nullptr : group[0], group);
  } else {
    answer.rows.reserve(shown.size());
    for (const Row* row : shown) project(row, {});
  }
  if (!view.order.empty()) sort_rows(system, view, answer.rows);
  answer.total = answer.rows.size();
  if (view.paging) keep_page(*view.paging, params, answer.rows);
  return answer;
}

}  // namespace plumbline::ess
