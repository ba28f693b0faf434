#pragma once

// Rules for judging reads on a model that is a transition table.

#include "check/views/views.hpp"

namespace plumbline::ess {

/// Query 0 is read_your_writes, and query 1 eventual. A call names its key, unless that is empty,
/// and has the bearing `on_others` on the other rows.
template <class VisibilityOf>
ViewRules table_rules(const History& history, VisibilityOf visibility, Bearing on_others) {
  ViewRules rules{.queries = {{"Mine", true}, {"Later", false}}};
  rules.subject = [&history](CallId call) {
    return history.values.text(history.key[call]).empty() ? absent : history.key[call];
  };
  rules.bearing = [&history, on_others](CallId call, QueryId, ValueId row) {
    return history.key[call] == row ? Bearing::names : on_others;
  };
  rules.visibility = [=](Machine&, StateId state, QueryId query, ValueId row) {
    return visibility(state, query, row);
  };
  rules.candidates = [=](Machine&, StateId state, ValueId row, std::vector<QueryId>& out) {
    for (const QueryId query : {0U, 1U}) {
      if (visibility(state, query, row) != Visibility::hidden) out.push_back(query);
    }
  };
  rules.observe = [=](Machine&, StateId state, std::span<const Observation> all, Successors& out) {
    bool certain = true;
    for (const Observation& one : all) {
      const Visibility seen = visibility(state, one.query, one.row);
      if (seen == (one.shown ? Visibility::hidden : Visibility::shown)) return;
      certain &= seen != Visibility::unsure;
    }
    out.push_back({state, certain});
  };
  return rules;
}

}  // namespace plumbline::ess
