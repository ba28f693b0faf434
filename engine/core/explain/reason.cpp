// Every sentence here is read off one replayed order, or off the intervals of its calls. The few
// that speak of all orders are said only if a search has refuted the calls.

#include "explain/reason.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cells/words.hpp"
#include "explain/differences.hpp"
#include "explain/weakening.hpp"
#include "explain/words.hpp"

namespace plumbline::explaining {
namespace {

constexpr std::size_t most_states = 6;
constexpr std::size_t longest_state = 400;
constexpr std::size_t longest_objection = 160;
/// How many states are compared with an answer, to find the most similar.
constexpr std::size_t most_states_compared = 16;

class Narrator {
 public:
  Narrator(const BoundModel& model, std::span<const Entry> entries, Replay& replay,
           const Premises& premises)
      : model_(model),
        history_(model.history()),
        entries_(entries),
        replay_(replay),
        premises_(premises),
        failing_(replay.failing()) {}

  Narration narrate() && {
    const auto order = replay_.order();
    const std::size_t placed = std::ranges::find(order, failing_) - order.begin();
    const auto chance = replay_.last_chance();
    told_.cites_order = placed < order.size() || chance;
    if (placed < order.size()) {
      told_.reason = fmt::format("{} has to take effect before {} in the order found, but ",
                                 name(failing_), name(order.back()));
      told_.reason += chance == placed ? "its answer then rules a later call out."
                                       : "there it " + objection(placed, seen_state());
    } else if (chance == order.size()) {
      told_.reason = fmt::format("{} is possible after the order found.", name(failing_));
    } else if (chance) {
      // Of long states, the two around the conflict differ the least.
      const std::string seen = words(*chance);
      const std::size_t earliest = seen.size() <= short_state ? replay_.earliest(failing_) : 0;
      const bool known = can_quote(seen);
      const std::string what =
          objection(std::max(*chance + 1, earliest), known ? seen : seen_state());
      told_.reason = fmt::format("{} {} {}", name(failing_), what, what_went_between(*chance));
    } else {
      const std::string seen = seen_state();
      const std::string what = objection(most_similar_position(seen), seen);
      told_.reason = fmt::format("{} {}{}", name(failing_), what, what_never_came());
    }
    return std::move(told_);
  }

 private:
  [[nodiscard]] Entry entry(CallId call) const {
    const auto found = std::ranges::lower_bound(entries_, Entry{call, Role::open}, by_call);
    return found != entries_.end() && found->call == call ? *found : entry_of(history_, call);
  }
  [[nodiscard]] std::string name(CallId call) const {
    return mention(model_, entry(call), told_.differences);
  }
  [[nodiscard]] std::string words(std::size_t position) const {
    return replay_.machine().describe(replay_.state(position));
  }
  /// Whether the words for the last state that allows the failing call say what that state is.
  [[nodiscard]] bool can_quote(const std::string& state) const {
    return (replay_.source() || premises_.known_start) && state != cells::unchanged_state;
  }
  [[nodiscard]] std::string if_refuted(std::string_view sentence) const {
    return std::string(premises_.refuted ? sentence : "");
  }

  /// The state that the failing call needs, or its answer if that reads as one; else empty.
  [[nodiscard]] std::string seen_state() const {
    const StateId needed = replay_.facts(replay_.failing_kind()).needs;
    if (needed != no_state) return replay_.machine().describe(needed);
    const std::string call = model_.describe(failing_, true);
    const std::size_t arrow = call.find(" -> ");
    const std::string answer = arrow == std::string::npos ? "" : call.substr(arrow + 4);
    return same_shape(answer, words(replay_.size())) ? answer : "";
  }

  /// Of the last positions at which the failing call may stand, the one that differs least.
  [[nodiscard]] std::size_t most_similar_position(const std::string& seen) const {
    std::size_t best = replay_.size();
    if (seen.size() <= short_state) return best;
    std::size_t fewest = differences_between(words(best), seen).size();
    const std::size_t first =
        std::max(replay_.earliest(failing_), best - std::min(best, most_states_compared));
    for (std::size_t p = replay_.size(); p-- > first && fewest > 1;) {
      if (!replay_.changes(p)) continue;
      const std::size_t count = differences_between(words(p), seen).size();
      if (count < fewest) std::tie(best, fewest) = std::pair{p, count};
    }
    return best;
  }

  /// The rest of a sentence on why the failing call is illegal at a position. `seen` is a state in
  /// which it would be legal, or empty.
  std::string objection(std::size_t position, const std::string& seen) {
    const std::string state = words(position);
    if (!seen.empty())
      told_.differences =
          named_in(differences_between(state, seen), model_.describe(failing_, true));
    // After an unknown start, a part that a state does not list is merely unknown.
    std::erase_if(told_.differences, [&](const Difference& one) {
      return !premises_.known_start && one.part.ends_with(']') &&
             (one.seen == "absent" || one.expected == "absent");
    });
    std::string found = "the state was ";
    if (told_.differences.empty() || std::max(state.size(), seen.size()) <= short_state) {
      found += abridged(parts_named_in(state, model_.describe(failing_, true)), longest_objection);
    } else {
      const auto& [part, expected, wanted] = told_.differences.front();
      const std::size_t more = told_.differences.size() - 1;
      found = fmt::format("{}the state was {} and not {}{}", part.empty() ? "" : part + " of ",
                          expected, wanted, more > 0 ? ", among other differences" : "");
    }
    std::string why = replay_.machine().objection(replay_.state(position), replay_.failing_kind());
    while (why.ends_with('.') || why.ends_with(' ')) why.pop_back();
    // A long need only spells the state out again.
    if (why.starts_with("needs ") && seen.size() > short_state && why.ends_with(seen)) why.clear();
    why = abridged(why, longest_objection);
    if (why.starts_with("needs ")) return fmt::format("{}, but {}.", why, found);
    return fmt::format("is not possible: {}.{}", found,
                       why.empty() ? "" : " The model says: \"" + why + "\".");
  }

  /// The call at `position` ended the last state that allows the failing call.
  std::string what_went_between(std::size_t position) {
    const CallId other = replay_.order()[position];
    const KindId other_kind = replay_.kind(position);
    const std::string before = words(position);
    const std::string after = words(position + 1);
    const auto next = replay_.step(replay_.state(position), replay_.failing_kind());
    const Successors left(next.begin(), next.end());
    const bool mutual = std::ranges::all_of(
        left, [&](Successor one) { return replay_.step(one.state, other_kind).empty(); });

    Conflict& conflict = told_.conflict.emplace();
    conflict.other = cite(model_, entry_of(history_, other));
    conflict.failing_required = {abridged(before, longest_state)};
    conflict.failing_supplied = {abridged(after, longest_state)};
    if (mutual || replay_.facts(other_kind).needs != no_state) {
      conflict.other_required = conflict.failing_required;
      for (const Successor one : left) {
        conflict.other_supplied.push_back(
            abridged(replay_.machine().describe(one.state), longest_state));
      }
      std::ranges::sort(conflict.other_supplied);
    }
    const auto source = replay_.source();
    const bool known = can_quote(before);
    if (!known) conflict = {.other = CitedCall(conflict.other)};
    const bool spelled_out = known && std::max(before.size(), after.size()) <= short_state;
    if (mutual) {
      return fmt::format(
          "It and {} are each possible in {}, but whichever goes first rules the other out.",
          name(other), spelled_out ? "the state " + before : "one state");
    }
    const CallId origin = source ? replay_.order()[*source] : no_call;
    const std::string change =
        !spelled_out ? fmt::format("It was possible until {} took effect", name(other))
                     : fmt::format("{} {}, but {} changed it to {}",
                                   source ? name(origin) + " had made it" : "It began as", before,
                                   name(other), after);
    const bool forced = !source || precedes(origin, other);
    return change + why_not_earlier(position) +
           (forced ? "" : if_refuted(" The other calls allow no better order."));
  }

  [[nodiscard]] bool precedes(CallId earlier, CallId later) const {
    return history_.status[earlier] == Status::ok &&
           history_.returned[earlier] < history_.invoked[later];
  }

  /// Why the failing call cannot be placed before the call at `position`.
  [[nodiscard]] std::string why_not_earlier(std::size_t position) const {
    const auto later = replay_.order().subspan(position);
    const auto proof =
        std::ranges::find_if(later, [&](CallId call) { return precedes(call, failing_); });
    if (proof == later.end()) {
      return "." + if_refuted(" If the failing call goes first, some later call does not fit.");
    }
    if (proof == later.begin()) return " and returned before the failing call began.";
    return fmt::format("; {} came after that and returned before the failing call began.",
                       name(*proof));
  }

  [[nodiscard]] std::string what_never_came() const {
    const auto producers = premises_.producers;
    // What a container held at its start is no element, and needs no producer.
    const bool traced = model_.produces(failing_, failing_).has_value() &&
                        (replay_.facts(replay_.failing_kind()).needs != no_state ||
                         model_.element({failing_, Role::mandatory}) != absent);
    if (traced && producers.empty()) {
      return " No call that may have taken effect produces what it saw.";
    }
    if (traced && history_.invoked[producers[0]] > history_.returned[failing_]) {
      return fmt::format(
          " The first call to produce what it saw is {}, which began only after it returned.",
          mention(model_, producers[0]));
    }
    const bool by_client = history_.clock && history_.clock->client_order;
    return if_refuted(
        fmt::format(" No order that explains the other calls{} gives it a state that fits.",
                    by_client ? ", and keeps each client's own order," : ""));
  }

  const BoundModel& model_;
  const History& history_;
  std::span<const Entry> entries_;
  Replay& replay_;
  const Premises& premises_;
  CallId failing_;
  Narration told_;
};

}  // namespace

Narration narrate(const BoundModel& model, std::span<const Entry> entries, Replay& replay,
                  const Premises& premises) {
  return Narrator(model, entries, replay, premises).narrate();
}

std::string state_after(const Replay& replay, std::size_t position) {
  std::string state = replay.machine().describe(replay.state(position));
  if (state.size() <= short_state) return state;
  if (!replay.changes(position - 1)) return "unchanged";
  std::string changes;
  for (const auto& [part, now, before] :
       differences_between(state, replay.machine().describe(replay.state(position - 1)))) {
    changes +=
        fmt::format("{}{}{}{}", changes.empty() ? "" : "; ", part, part.empty() ? "" : ": ", now);
  }
  return abridged(changes, longest_state);
}

std::vector<std::string> possible_states(Replay& replay) {
  std::vector<StateId> states;
  const auto note = [&](StateId state) {
    if (states.size() < most_states && std::ranges::count(states, state) == 0)
      states.push_back(state);
  };
  const std::size_t earliest = replay.earliest(replay.failing());
  for (std::size_t p = replay.size() + 1; p-- > earliest;) note(replay.state(p));
  for (const KindId kind : replay.unused_kinds()) {
    if (states.size() == most_states) break;
    for (const Successor next : replay.step(replay.state(replay.size()), kind)) note(next.state);
  }
  std::vector<std::string> names;
  names.reserve(states.size());
  for (const StateId state : states) {
    names.push_back(abridged(replay.machine().describe(state), longest_state));
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace plumbline::explaining
