// Reads the reason for a violation off one replayed order.

#include "explain/reason.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "explain/words.hpp"

namespace plumbline::explaining {
namespace {

constexpr std::size_t most_states = 6;
constexpr std::size_t evident_difference = 30;
constexpr std::size_t longest_state = 400;

class Narrator {
 public:
  Narrator(const BoundModel& model, Replay& replay, Explanation& explanation)
      : model_(model),
        history_(model.history()),
        replay_(replay),
        explanation_(explanation),
        failing_(explanation.failing.call) {}

  void narrate(std::span<const CallId> producers) {
    const auto order = replay_.order();
    const std::size_t placed = std::find(order.begin(), order.end(), failing_) - order.begin();
    const auto chance = replay_.last_chance();
    const std::string call = mention(model_, failing_);
    if (placed < order.size()) {
      explanation_.reason =
          fmt::format("{} must have taken effect before {}, but not with the answer that it gave.",
                      call, mention(model_, order.back()));
      if (allows(replay_.state(placed))) return;
      explanation_.reason += " It " + objection(replay_.state(placed)) + ".";
    } else if (chance && *chance < order.size()) {
      explanation_.reason =
          fmt::format("{} {}. {}", call,
                      objection(replay_.state(std::max(*chance + 1, replay_.earliest(failing_)))),
                      what_went_between(*chance));
    } else {
      explanation_.reason = fmt::format("{} {}. {}", call, objection(replay_.state(order.size())),
                                        what_never_came(producers));
    }
  }

 private:
  bool allows(StateId state) { return !replay_.step(state, replay_.failing_kind()).empty(); }
  std::string name(StateId state, std::size_t most = 90) {
    return abridged(replay_.machine().describe(state), most);
  }

  std::string objection(StateId state) {
    const std::string need = replay_.machine().objection(state, replay_.failing_kind());
    if (need.empty()) return fmt::format("is not possible in the state {}", name(state));
    return fmt::format("{}, but the state was {}{}", abridged(need, 110), name(state),
                       first_difference(state));
  }

  /// Two long states can look alike once they are abridged.
  std::string first_difference(StateId state) {
    const StateId needed = replay_.facts(replay_.failing_kind()).needs;
    if (needed == no_state) return {};
    const std::string want = replay_.machine().describe(needed);
    const std::string have = replay_.machine().describe(state);
    const std::size_t same =
        std::mismatch(want.begin(), want.end(), have.begin(), have.end()).first - want.begin();
    if (same < evident_difference || (want == name(needed) && have == name(state))) return {};
    return fmt::format(" (they first differ where it needs {} and finds {})", around(want, same),
                       around(have, same));
  }

  /// The call at `position` ended the last state that allows the failing call.
  std::string what_went_between(std::size_t position) {
    const CallId other = replay_.order()[position];
    const KindId other_kind = replay_.kind(position);
    const StateId before = replay_.state(position);
    const StateId after = replay_.state(position + 1);
    const auto next = replay_.step(before, replay_.failing_kind());
    const Successors left(next.begin(), next.end());
    const bool mutual = std::all_of(left.begin(), left.end(), [&](Successor one) {
      return replay_.step(one.state, other_kind).empty();
    });

    Conflict& conflict = explanation_.conflict.emplace();
    conflict.other = cite(model_, entry_of(history_, other));
    conflict.failing_required = {name(before, longest_state)};
    conflict.failing_supplied = {name(after, longest_state)};
    if (mutual || replay_.facts(other_kind).needs != no_state) {
      conflict.other_required = conflict.failing_required;
      for (const Successor one : left)
        conflict.other_supplied.push_back(name(one.state, longest_state));
      std::sort(conflict.other_supplied.begin(), conflict.other_supplied.end());
    }
    if (mutual) {
      return fmt::format(
          "It and {} are each possible in the state {}, but whichever goes first rules the other "
          "out.",
          mention(model_, other), name(before));
    }
    const auto source = replay_.source();
    const CallId origin = source ? replay_.order()[*source] : no_call;
    const bool forced = !source || precedes(origin, other);
    return fmt::format("{} {}, but {} changed it to {}{}.{}",
                       source ? mention(model_, origin) + " had made it" : "It began as",
                       name(before), mention(model_, other), name(after), proof_of_order(position),
                       forced ? "" : " The other calls allow no better order.");
  }

  [[nodiscard]] bool precedes(CallId earlier, CallId later) const {
    return history_.status[earlier] == Status::ok &&
           history_.returned[earlier] < history_.invoked[later];
  }

  /// Why the failing call cannot be placed before the call at `position`.
  [[nodiscard]] std::string proof_of_order(std::size_t position) const {
    const auto later = replay_.order().subspan(position);
    const auto proof = std::find_if(later.begin(), later.end(),
                                    [&](CallId call) { return precedes(call, failing_); });
    if (proof == later.end()) return ", and the failing call fits nowhere in between";
    if (proof == later.begin()) return " and returned before the failing call began";
    return fmt::format("; {} came after that and returned before the failing call began",
                       mention(model_, *proof));
  }

  [[nodiscard]] std::string what_never_came(std::span<const CallId> producers) const {
    const bool saw_a_value = replay_.facts(replay_.failing_kind()).needs != no_state ||
                             model_.element({failing_, Role::mandatory}) != absent;
    if (producers.empty() && saw_a_value && model_.produces(failing_, failing_).has_value()) {
      return "No call that may have taken effect produces what it saw.";
    }
    if (producers.size() != 1) return "No order of the calls before it leads to a state that fits.";
    const std::string producer = mention(model_, producers[0]);
    if (history_.invoked[producers[0]] > history_.returned[failing_]) {
      return fmt::format("What it saw comes from {}, which began only after it returned.",
                         producer);
    }
    return fmt::format("It saw the effect of {}, but no order leads to a state that fits.",
                       producer);
  }

  const BoundModel& model_;
  const History& history_;
  Replay& replay_;
  Explanation& explanation_;
  CallId failing_;
};

}  // namespace

std::vector<std::string> possible_states(Replay& replay, CallId failing) {
  std::vector<StateId> states;
  const auto note = [&](StateId state) {
    if (states.size() < most_states && std::count(states.begin(), states.end(), state) == 0) {
      states.push_back(state);
    }
  };
  const std::size_t earliest = replay.earliest(failing);
  for (std::size_t p = replay.size() + 1; p-- > earliest;) note(replay.state(p));
  for (const KindId kind : replay.unused_kinds()) {
    for (const Successor next : replay.step(replay.state(replay.size()), kind)) note(next.state);
  }
  std::vector<std::string> names;
  names.reserve(states.size());
  for (const StateId state : states) {
    names.push_back(abridged(replay.machine().describe(state), longest_state));
  }
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

void give_reason(const BoundModel& model, Replay& replay, std::span<const CallId> producers,
                 Explanation& explanation) {
  Narrator(model, replay, explanation).narrate(producers);
}

}  // namespace plumbline::explaining
