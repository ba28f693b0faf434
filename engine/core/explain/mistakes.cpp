// A mistake is named only after a search has shown that mending it removes the failure.

#include "explain/mistakes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "explain/weakening.hpp"
#include "explain/words.hpp"

namespace plumbline::explaining {
namespace {

constexpr std::size_t most_failed_calls = 8;

/// The latest calls recorded as failed that alone produce something that the failing call saw.
Entries failed_producers(const Evidence& evidence) {
  const History& history = evidence.model.history();
  const CallId failing = evidence.failure.call;
  const auto also_succeeded = [&](CallId failed) {
    return std::any_of(evidence.producers.begin(), evidence.producers.end(), [&](CallId call) {
      return history.operation[call] == history.operation[failed] &&
             history.input[call] == history.input[failed] &&
             history.invoked[call] <= history.returned[failing];
    });
  };
  Entries found;
  for (auto call = static_cast<CallId>(history.size());
       call-- > 0 && found.size() < most_failed_calls;) {
    if (history.status[call] == Status::failed && history.key[call] == history.key[failing] &&
        history.invoked[call] <= history.returned[failing] &&
        evidence.model.produces(call, failing).value_or(false) && !also_succeeded(call)) {
      found.push_back({call, Role::open});
    }
  }
  return found;
}

std::string failure_that_took_effect(const Evidence& evidence, Trials& trials) {
  if (evidence.replay != nullptr && evidence.replay->last_chance()) return {};
  const Entries failed = failed_producers(evidence);
  if (failed.empty()) return {};
  const Entries mended = merged(evidence.prefix, Entries(failed.rbegin(), failed.rend()));
  const Decision decision = trials.run(evidence.model, mended, true);
  if (decision.verdict != Verdict::linearizable) return {};
  const auto used = std::find_if(decision.order.rbegin(), decision.order.rend(), [&](CallId call) {
    return evidence.model.history().status[call] == Status::failed;
  });
  if (used == decision.order.rend()) return {};
  return fmt::format(
      "What the failing call saw was written only by {}, which is recorded as failed. A call that "
      "may have taken effect, as after a timeout, must be recorded as unanswered (:info).",
      mention(evidence.model, *used));
}

/// Whether the initial state is out of sight by the time that the failing call begins.
bool start_is_overwritten(const Evidence& evidence) {
  const RefutedWindow& window = evidence.failure.window;
  if (!window.entries.empty() && !window.from_initial) return true;
  if (evidence.replay == nullptr) return false;
  const Replay& replay = *evidence.replay;
  const std::size_t earliest = replay.earliest(evidence.failure.call);
  for (std::size_t p = 0; p < earliest; ++p) {
    if (replay.facts(replay.kind(p)).overwrites) return true;
  }
  return false;
}

std::string other_initial_value(const Evidence& evidence, Trials& trials) {
  if (start_is_overwritten(evidence)) return {};
  const auto seen = evidence.model.state_seen_by(evidence.failure.call);
  const auto model = seen ? evidence.model.starting_from(*seen) : nullptr;
  if (!model) return {};
  const Decision decision =
      trials.run(*model, entries_of(model->history(), evidence.violation.subject_calls));
  if (decision.verdict != Verdict::linearizable) return {};
  return fmt::format(
      "These calls pass from the initial value {}, and were checked from {}. If the object really "
      "starts there, say so (--initial).",
      abridged(model->initial()), abridged(evidence.model.initial()));
}

}  // namespace

void find_mistakes(const Evidence& evidence, Trials& trials, std::vector<std::string>& mistakes) {
  const auto note = [&](std::string mistake) {
    if (!mistake.empty()) mistakes.push_back(std::move(mistake));
  };
  note(evidence.model.mistake(evidence.failure.call, evidence.violation.subject_calls));
  note(failure_that_took_effect(evidence, trials));
  note(other_initial_value(evidence, trials));
}

}  // namespace plumbline::explaining
