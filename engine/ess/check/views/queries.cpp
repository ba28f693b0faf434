#include "check/views/queries.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "interpret/interpreter.hpp"
#include "ir/guard.hpp"
#include "symbolic/state.hpp"

namespace plumbline::ess {
namespace {

/// A field and a parameter that a filter needs to be equal, or `none` twice.
std::pair<Index, Index> equated_by(const GuardNode& node) {
  const auto is_whole = [](const Term& term, Root root) {
    return term.kind == Operand::Kind::path && term.root == root && term.accesses.empty() &&
           term.offset == 0;
  };
  if (node.kind == Predicate::Kind::compare && node.comparison == Comparison::eq &&
      !node.instants) {
    for (const auto& [a, b] :
         {std::pair(&node.left, &node.right), std::pair(&node.right, &node.left)}) {
      if (is_whole(*a, Root::row) && is_whole(*b, Root::input)) return {a->field, b->field};
    }
  }
  for (std::size_t i = 0; node.kind == Predicate::Kind::all && i < node.children.size(); ++i) {
    if (const auto found = equated_by(node.children[i]); found.first != none) return found;
  }
  return {none, none};
}

}  // namespace

// As ESS's documentation says, a filter that reads an absent value hides the row.
Visibility RowFilter::of(std::span<const Value> row) const {
  for (const auto& [state, visibility] : by_state) {
    if (state == row[state_field]) return visibility;
  }
  const bool known = std::ranges::all_of(view->filter.reads, [&](const Guard::Read& read) {
    return read.root != Root::row || is_ground(row[read.field]);
  });
  if (!known) return partial ? Visibility::either : Visibility::depends;
  Gaps gaps;
  const Truth passes = evaluate(view->filter, {.input = params, .row = row}, &gaps);
  if (passes == Truth::yes) return partial ? Visibility::either : Visibility::shown;
  return passes == Truth::unknown && gaps.undetermined ? Visibility::either : Visibility::hidden;
}

Queries::Queries(const Calls& calls, ViewRules& rules) : views_(calls.system().views.size()) {
  const System& system = calls.system();
  const History& history = calls.history();
  std::map<std::pair<ValueId, ValueId>, QueryId> known;
  for (CallId call = 0; call < history.size(); ++call) {
    if (calls.codes()[call] != Calls::view_read) continue;
    const auto [query, is_new] =
        known.try_emplace({history.operation[call], history.input[call]}, filters_.size());
    if (is_new) {
      const Index view = index_of(system.views, history.values.text(history.operation[call]));
      // What was recorded for a view without parameters makes no difference.
      if (system.views[view].params.empty() && !views_[view].all.empty()) {
        query->second = views_[view].all[0];
      } else {
        add_query(system, view, history.values.value(history.input[call]), rules);
      }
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
  OfView& queries = views_[number];
  if (filter.partial) return;
  queries.entity = view.entity;
  if (view.filter) std::tie(queries.field, queries.param) = equated_by(*view.filter.root);
  queries.all.push_back(id);
  if (queries.field != none) queries.by_hash.emplace(filter.params[queries.param].hash(), id);
}

void Queries::add_candidates(const std::function<Value(Index entity, Index field)>& stored,
                             std::vector<QueryId>& out) const {
  for (const OfView& view : views_) {
    const Value key = view.field == none ? undetermined() : stored(view.entity, view.field);
    if (is_ground(key)) {
      for (auto [at, end] = view.by_hash.equal_range(key.hash()); at != end; ++at)
        out.push_back(at->second);
    } else {
      out.insert(out.end(), view.all.begin(), view.all.end());
    }
  }
}

}  // namespace plumbline::ess
