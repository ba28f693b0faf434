// The hardest call is the witness search's if that ran, and otherwise the one at which the exact
// search stopped.

#include "check/impasses.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "explain/words.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

/// How far an order of some of a subject's calls comes.
Reach reach_of(const History& history, std::span<const CallId> calls, std::vector<CallId> order) {
  std::ranges::sort(order);
  Reach reach;
  Instant deadline = never;
  for (const CallId call : calls) {
    if (history.status[call] != Status::ok) continue;
    ++reach.calls;
    if (history.returned[call] >= deadline || std::ranges::binary_search(order, call)) continue;
    reach.deadline = call;
    deadline = history.returned[call];
  }
  for (const CallId call : calls) {
    if (history.invoked[call] > deadline) continue;
    ++(history.status[call] != Status::ok  ? reach.unanswered
       : history.returned[call] < deadline ? reach.calls_passed
                                           : reach.in_flight);
  }
  return reach;
}

std::string impasse_words(const Model& model, const witness::Impasse& impasse) {
  std::vector<std::string> rows;
  rows.reserve(impasse.rows.size());
  for (const auto& [entity, identity] : impasse.rows) {
    rows.push_back(model.system().entities[entity].name + " " +
                   excerpt(identity.is(Value::Type::string) ? identity.text() : to_json(identity)));
  }
  return fmt::format(
      "The hardest call to explain was {}.{}{}", explaining::mention(model, impasse.call),
      rows.empty() ? "" : fmt::format(" The rows at stake there: {}.", fmt::join(rows, ", ")),
      impasse.guesses ? " Recording inputs, in ess-history/3, leaves less to guess." : "");
}

}  // namespace

void explain_unknown(const Model& model, std::span<const witness::Impasse> impasses,
                     Result& result) {
  auto hardest = std::ranges::find_if(impasses, [&](const witness::Impasse& one) {
    return model.subject(one.key) == result.subject;
  });
  if (hardest != impasses.end()) {
    const Reach reach = reach_of(model.history(), result.subject_calls, hardest->order);
    if (reach.deadline != no_call && reach.calls_passed > result.reach.calls_passed) {
      result.reach = reach;
      result.order = hardest->order;
    }
  } else {
    // A limit may end the exact search at a subject that it had no time to begin.
    hardest = std::ranges::find_if(impasses, &witness::Impasse::is_large);
  }
  if (hardest != impasses.end()) result.notes.push_back(impasse_words(model, *hardest));
  if (std::string advice = model.missing_creation(no_call); !advice.empty())
    result.notes.push_back(std::move(advice));
}

}  // namespace plumbline::ess
