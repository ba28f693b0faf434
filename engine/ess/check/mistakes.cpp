// The usual mistakes of a harness that would explain a violation, in words.

#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "check/model.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

/// The letters and digits of a name's last segment, in lower case.
std::string skeleton(std::string_view name) {
  std::string letters;
  for (const char c : last_segment(name)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) letters += static_cast<char>(c | 0x20);
  }
  return letters;
}

/// The entity of the row that a call of this shape names and needs to exist, or `none`.
Index needed_entity(const Calls& calls, const CallShape& shape) {
  const Command& command = calls.system().commands[shape.command];
  if (shape.outcome == none || shape.anonymous || shape.outcome == command.missing_row) return none;
  if (shape.outcome == command.existing_instance) return command.creation.entity;
  const Outcome& outcome = command.outcomes[shape.outcome];
  const bool precedes_row = std::ranges::count(command.before_input, shape.outcome) > 0 ||
                            std::ranges::count(command.on_input, shape.outcome) > 0;
  const bool needs = outcome.subject.entity != none ? outcome.subject.effect != Effect::creates
                                                    : shape.outcome == command.wrong_state ||
                                                          (command.reads_subject && !precedes_row);
  return needs ? command.subject.entity : none;
}

/// Whether rows of an entity may come from something other than a call that creates them.
bool has_other_makers(const System& system, const Relevance& relevance, Index entity) {
  bool found = relevance.any_fires || !system.preconditions.empty();
  const auto is_key = [](const Assignment& set) { return set.field == identity_field; };
  for (Index command = 0; command < system.commands.size(); ++command) {
    for (const Outcome& outcome : system.commands[command].outcomes) {
      for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
        found |= relevance.runs[command] && effect.entity == entity &&
                 ((rows != nullptr && rows->each) ||
                  (effect.effect != Effect::creates && std::ranges::any_of(effect.sets, is_key)));
      });
    }
  }
  return found;
}

struct Shortage {
  CallId call = no_call;  ///< it needs a row that no call creates by name
  bool has_lost_creations = false;
};

/// Each creation that names no subject can have made one row, once it was invoked. The result has
/// no call if those are enough, and otherwise one on the preferred subject if that is short too.
Shortage find_shortage(const Calls& calls, Index entity, ValueId preferred) {
  const History& history = calls.history();
  std::unordered_set<ValueId> made;
  std::vector<Instant> lost;
  calls.for_each(
      [&](const CallShape& shape) {
        return may_answer(calls.system(), shape,
                          [&](const Outcome& one) { return creates(one, entity); });
      },
      [&](CallId call, const CallShape& shape) {
        if (shape.anonymous) return lost.push_back(history.invoked[call]);
        made.insert(calls.subjects()[call]);
      });
  std::vector<CallId> needs;
  calls.for_each([&](const CallShape& shape) { return needed_entity(calls, shape) == entity; },
                 [&](CallId call, const CallShape& /*shape*/) {
                   if (!made.contains(calls.subjects()[call])) needs.push_back(call);
                 });
  std::ranges::sort(lost);
  std::ranges::stable_sort(needs, {}, [&](CallId call) { return history.returned[call]; });
  std::erase_if(needs, [&](CallId call) { return !made.insert(calls.subjects()[call]).second; });
  std::size_t served = 0;
  while (served < std::min(needs.size(), lost.size()) &&
         lost[served] <= history.returned[needs[served]])
    ++served;
  const auto own =
      std::ranges::find(needs, preferred, [&](CallId call) { return calls.subjects()[call]; });
  if (served == needs.size()) return {};
  return {own != needs.end() ? *own : needs[served], !lost.empty()};
}

}  // namespace

std::string Model::undeclared_answer(CallId call) const {
  const Command& command = calls_.command(call);
  const std::string_view answer = history().values.text(history().output[call]);
  std::string words = "`" + command.name + "` declares no outcome " + excerpt(answer) + ". ";
  std::string names;
  for (const Outcome& outcome : command.outcomes) {
    if (skeleton(outcome.name) == skeleton(answer)) {
      return words + "An outcome is recorded by its short name, exactly as declared: `" +
             outcome.name + "`.";
    }
    names.append(names.empty() ? "`" : ", `").append(outcome.name).append("`");
  }
  return words + "It declares " + names + ".";
}

std::string Model::missing_creation(CallId near) const {
  const ValueId own = near == no_call ? absent : calls_.subjects()[near];
  Shortage found;
  for (Index entity = 0; entity < system().entities.size() && !open_start(); ++entity) {
    if (has_other_makers(system(), analysis_->read, entity)) continue;
    const Shortage one = find_shortage(calls_, entity, own);
    if (one.call != no_call && (found.call == no_call || calls_.subjects()[one.call] == own))
      found = one;
  }
  if (found.call == no_call) return {};
  return "No call creates the subject " + excerpt(subject(calls_.subjects()[found.call])) +
         (found.has_lost_creations
              ? ", and each creation that names no subject came too late or is needed by another"
              : "") +
         ". If the history begins in mid-life, say so (--open-start).";
}

std::string Model::mistake(CallId failing, std::span<const CallId> /*partition*/) const {
  if (!calls_.is_command(failing) || history().status[failing] != Status::ok) return {};
  const CallShape& shape = calls_.shape(failing);
  if (shape.undeclared) return undeclared_answer(failing);
  const CallKind kind = kind_reader().kind_of({failing, Role::mandatory}, analysis_->read);
  if (!kind.flaw.empty()) return "Whatever the state, the failing call " + kind.flaw + ".";
  if (calls_.command(failing).outcomes[shape.outcome].replays != none &&
      calls_.request_of(failing) == no_call) {
    return "A replay repeats the answer to an earlier call of the same request, and no retry_of "
           "links the "
           "failing call to one.";
  }
  if (!shape.anonymous && subject(calls_.subjects()[failing]).empty() &&
      needed_entity(calls_, shape) != none && !open_start() && !missing_creation(failing).empty())
    return "Its subject_key is empty, so it names no row. Record the identity that it addressed.";
  return missing_creation(failing);
}

}  // namespace plumbline::ess
