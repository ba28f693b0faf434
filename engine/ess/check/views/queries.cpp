#include "check/views/queries.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "interpret/interpreter.hpp"
#include "ir/guard.hpp"
#include "symbolic/state.hpp"

namespace plumbline::ess {
namespace {

/// A field that must equal a parameter.
struct Equation {
  Index field;
  Index param;
};

/// Adds equations that every row satisfies which passes a filter with these parameters.
void add_equations(const GuardNode& node, const RowFilter& filter, std::vector<Equation>& out) {
  const auto is_whole = [](const Term& term, Root root) {
    return term.kind == Operand::Kind::path && term.root == root && term.accesses.empty() &&
           term.offset == 0;
  };
  if (node.kind == Predicate::Kind::compare && node.comparison == Comparison::eq &&
      !node.instants) {
    for (const auto& [a, b] :
         {std::pair(&node.left, &node.right), std::pair(&node.right, &node.left)}) {
      if (is_whole(*a, Root::row) && is_whole(*b, Root::input)) out.push_back({a->field, b->field});
    }
  } else if (node.kind == Predicate::Kind::all) {
    for (const GuardNode& child : node.children) add_equations(child, filter, out);
  } else if (node.kind == Predicate::Kind::any) {
    // An optional parameter is tested like this: either it is absent, or the field equals it.
    const auto may_hold = [&](const GuardNode& child) {
      return evaluate({.root = {filter.view->filter.root, &child}}, {.input = filter.params}) !=
             Truth::no;
    };
    if (std::ranges::count_if(node.children, may_hold) == 1)
      add_equations(*std::ranges::find_if(node.children, may_hold), filter, out);
  }
}

std::uint64_t hash_with(std::uint64_t hash, const Value& value) { return 31 * hash + value.hash(); }

}  // namespace

// As ESS's documentation says, a filter that reads an absent value hides the row.
Visibility RowFilter::of(std::span<const Value> row) const {
  for (const auto& [state, visibility] : by_state) {
    if (state == row[state_field]) return visibility;
  }
  // The rest of the filter often decides, whatever a field holds that is not known.
  Row blanked;
  for (const auto [root, field] : view->filter.reads) {
    if (root != Root::row || is_ground(row[field])) continue;
    if (blanked.empty()) blanked.assign(row.begin(), row.end());
    blanked[field] = undetermined();
  }
  Gaps gaps;
  const Truth passes =
      evaluate(view->filter, {.input = params, .row = blanked.empty() ? row : blanked}, &gaps);
  if (passes == Truth::no || (passes == Truth::unknown && !gaps.undetermined))
    return Visibility::hidden;
  if (partial) return Visibility::either;
  if (passes == Truth::yes || family) return Visibility::shown;
  return blanked.empty() ? Visibility::either : Visibility::depends;
}

Queries::Queries(const Calls& calls, ViewRules& rules) {
  const System& system = calls.system();
  const History& history = calls.history();
  std::map<std::pair<ValueId, ValueId>, QueryId> known;
  std::map<Index, QueryId> plain;
  for (CallId call = 0; call < history.size(); ++call) {
    if (calls.codes()[call] != Calls::view_read) continue;
    const auto [query, is_new] =
        known.try_emplace({history.operation[call], history.input[call]}, filters_.size());
    if (is_new) {
      const Index view = index_of(system.views, history.values.text(history.operation[call]));
      // What was recorded for a view without parameters makes no difference.
      if (system.views[view].params.empty())
        query->second = plain.try_emplace(view, query->second).first->second;
      if (query->second == filters_.size())
        add_query(system, view, history.values.value(history.input[call]), rules);
    }
    ViewRules::Read& read = rules.reads.emplace_back(ViewRules::Read{call, query->second});
    const EssDetail* detail = history.ess ? history.ess->detail(call) : nullptr;
    if (detail == nullptr || detail->rows == absent) continue;
    read.rows = history.values.items(detail->rows);
    if (!rules.queries[read.query].lists_rows) continue;
    const auto subject = [&](ValueId row) { return calls.subject_of(entity(read.query), row); };
    if (std::ranges::equal(*read.rows, *read.rows, {}, subject)) continue;
    std::vector<ValueId>& rows = respelled_.emplace_back();
    std::ranges::transform(*read.rows, std::back_inserter(rows), subject);
    read.rows = rows;
  }
}

void Queries::add_query(const System& system, Index number, const Value& input, ViewRules& rules) {
  const View& view = system.views[number];
  const auto id = static_cast<QueryId>(filters_.size());
  Query& query = rules.queries.emplace_back(Query{view.name, view.read_your_writes});
  RowFilter& filter = filters_.emplace_back(RowFilter{&view});
  if (!view.unsupported.empty() || view.aggregates) {
    query.lists_rows = false;
    query.shortfall =
        view.unsupported.empty() ? "the view is an aggregate" : "the view " + view.unsupported;
    return;
  }
  if (std::ranges::count(entities_, view.entity) == 0) entities_.push_back(view.entity);
  const auto params = conform(system, view.params, view.params.empty() ? Value::object() : input);
  filter.params = params.value_or(std::vector(view.params.size(), undetermined()));
  if (!params) {
    query.shortfall = input.is_null() ? "the view has parameters, and the read recorded no input"
                                      : "the read's input does not fit the view's parameters";
  } else if (view.paging && !(filter.params[view.paging->page].is_null() &&
                              filter.params[view.paging->size].is_null())) {
    query.shortfall = "the read is of one page";
  }
  filter.partial = !query.shortfall.empty();
  if (filter.partial) query.shortfall += ", so only the rows that it lists were judged";

  const Entity& entity = system.entities[view.entity];
  const auto is_state = [](const Guard::Read& read) {
    return read.root == Root::row && read.field == state_field;
  };
  for (std::size_t i = 0;
       i < entity.states.size() && std::ranges::all_of(view.filter.reads, is_state); ++i) {
    filter.by_state.emplace_back(entity.states[i], filter.of(Row{{}, entity.states[i]}));
  }
  // A row that a partial read leaves out needs no explaining.
  if (!filter.partial) add_to_family(number, id, rules);
}

void Queries::add_to_family(Index view, QueryId query, ViewRules& rules) {
  RowFilter wide = filters_[query];
  std::vector<Equation> equations;
  if (wide.view->filter) add_equations(*wide.view->filter.root, wide, equations);
  std::string kept;
  for (Index param = 0; param < wide.params.size(); ++param) {
    Value& value = wide.params[param];
    const bool keeps =
        value.is_null() || std::ranges::count(equations, param, &Equation::param) > 0;
    kept += (keeps ? to_json(value) : "") + ",";
    if (!keeps) value = undetermined();
    wide.family |= !keeps;
  }
  std::vector<Index> fields;
  std::uint64_t hash = 0;
  for (const auto [field, param] : equations) {
    fields.push_back(field);
    hash = hash_with(hash, wide.params[param]);
  }
  const Index entity = wide.view->entity;
  QueryId family = query;
  if (wide.family) {
    // Members agree in their equations too, since rows find the family by those.
    for (const auto [field, param] : equations) kept += fmt::format("{}={},", field, param);
    const auto [known, is_new] = families_.try_emplace({view, kept}, filters_.size());
    family = known->second;
    if (is_new) {
      filters_.push_back(std::move(wide));
      rules.queries.push_back(Query(rules.queries[query]));
    }
    rules.queries[query].family = family;
    if (!is_new) return;
  }
  auto lookup = std::ranges::find_if(
      lookups_, [&](const Lookup& one) { return one.entity == entity && one.fields == fields; });
  if (lookup == lookups_.end()) lookup = lookups_.insert(lookup, {entity, std::move(fields)});
  lookup->all.push_back(family);
  lookup->by_hash.emplace(hash, family);
}

void Queries::add_candidates(const std::function<Value(Index entity, Index field)>& stored,
                             std::vector<QueryId>& out) const {
  for (const Lookup& lookup : lookups_) {
    std::uint64_t hash = 0;
    bool known = !lookup.fields.empty();
    for (std::size_t i = 0; known && i < lookup.fields.size(); ++i) {
      const Value key = stored(lookup.entity, lookup.fields[i]);
      known = is_ground(key);
      hash = hash_with(hash, key);
    }
    if (known) {
      for (auto [at, end] = lookup.by_hash.equal_range(hash); at != end; ++at)
        out.push_back(at->second);
    } else {
      out.insert(out.end(), lookup.all.begin(), lookup.all.end());
    }
  }
}

}  // namespace plumbline::ess
