#pragma once

// What a check finds. Most callers test a Result as a bool and print it; the other types here hold
// the parts of its explanation. A Result owns its text, and names calls by their CallId.

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/detail/machine.hpp>
#include <plumbline/detail/watch.hpp>
#include <plumbline/history.hpp>

namespace plumbline {

class BoundModel;

/// A history is linearizable if some order of its calls respects their times and explains every
/// answer, and a violation if none does. Both are proven. Anything else is unknown.
enum class Verdict : std::uint8_t { linearizable, violation, unknown };
/// Returns `Linearizable`, `Violation` or `Unknown`.
std::string_view to_string(Verdict verdict);

/// Says how far the search of one subject came.
struct Reach {
  /// The call whose return no order got past; `no_call` if no search ran.
  CallId deadline = no_call;
  std::size_t calls_passed = 0;  ///< answered calls that returned before it
  std::size_t calls = 0;         ///< answered calls in all
  std::size_t in_flight = 0;     ///< answered calls in flight there
  std::size_t unanswered = 0;    ///< unanswered calls invoked by then
};

/// Describes one call of an explanation, in words that need no History to print.
struct CitedCall {
  CallId call = no_call;
  Role role = Role::mandatory;
  std::string place;
  std::string client;
  std::string description;
  Instant invoked = 0;
  Instant returned = never;
};

/// Describes two calls that each prevent the other, with the states in words.
struct Conflict {
  CitedCall other;
  std::vector<std::string> failing_required;
  std::vector<std::string> failing_supplied;
  std::vector<std::string> other_required;
  std::vector<std::string> other_supplied;
};

/// Describes a part of the state on which the failing call and the calls before it disagree, in
/// words.
struct Difference {
  std::string part;      ///< a key, a field or a position; empty for the state as a whole
  std::string expected;  ///< what the calls before it leave there
  std::string seen;      ///< what its answer shows or needs
  bool operator==(const Difference&) const = default;
};

/// Holds a few calls that are a violation by themselves.
struct Shrunk {
  /// In the order of their invocations. An open one is to be written as unanswered.
  std::vector<CitedCall> calls;
  /// The state that stands for the earlier calls, if one does: as data, and as the model words it.
  std::optional<Value> initial;
  std::string initial_words;
  /// The calls fail whatever came before them, and so from every initial state.
  bool from_any_state = false;
  /// They are known to fail even if any of the calls that were dropped between them took effect.
  bool conclusive = true;
  /// No single call can go. It is false if the shrinker's own budget or a limit ended it.
  bool minimal = false;
  /// An order of the calls that explains all but the failing one, and the state after each, in
  /// words. Either may end early.
  std::vector<CallId> order;
  std::vector<std::string> states;
};

/// Says what is proven about the failing call. The history is cut where that call returns.
enum class Certainty : std::uint8_t {
  first,  ///< it fails when cut there, and passes when cut at any earlier return
  fails,  ///< it fails when cut there, and may fail earlier too
  guess,  ///< it is known to fail only when cut later
};

/// Says why a history is a violation.
struct Explanation {
  /// It ends the shortest prefix that is not linearizable, as far as `certainty` says.
  CitedCall failing;
  Certainty certainty = Certainty::first;
  std::string reason;
  std::vector<Difference> differences;
  std::vector<std::string> states;  ///< what the subject could be when the failing call ran
  std::optional<Conflict> conflict;
  std::vector<std::string> mistakes;  ///< usual mistakes of a harness that alone explain it
  std::optional<Shrunk> shrunk;
};

/// Holds some calls that a search found to fail whatever the other calls did, which proves a
/// violation. It stays a proof if it still fails when mandatory entries are made optional or open.
struct RefutedWindow {
  std::vector<Entry> entries;  ///< ascending; empty if the search found no such proof
  /// The model under which they fail, which may ignore a part of the state. Null for the same one.
  std::shared_ptr<const BoundModel> model;
  /// The model starts from the initial state. Otherwise it starts from any state.
  bool from_initial = false;
};

/// Describes an ESS view read that could not be held to its consistency, or not in full.
struct UnjudgedRead {
  CallId call = no_call;
  std::string view;
  std::string consistency;
  std::string reason;
};

/// Describes an ESS view read that no linearization explains.
struct ReadViolation {
  CallId call = no_call;
  std::string view;
  std::string consistency;
  std::string subject;
  bool shown = false;
  std::string anomaly;
};

/// Names an LTL formula that each subject's order had to keep.
struct KeptFormula {
  std::string text;
  /// The violation is the formula's: the history is linearizable, but by no order that keeps it.
  bool broken = false;
};

/// Holds the verdict on one history, with the evidence for it.
struct Result {
  Verdict verdict = Verdict::unknown;
  std::optional<Limit> limit;  ///< set exactly when the verdict is unknown

  std::string model;
  std::string initial;
  CallCounts counts;
  std::size_t partitions = 0;
  /// How many partitions were found to be violations, and how many were left undecided. The search
  /// ends soon after the first violation, so a hard partition may be left even without a limit.
  std::size_t subjects_failing = 0;
  std::size_t subjects_undecided = 0;
  std::optional<std::uint64_t> budget;
  std::uint64_t steps = 0;
  /// `search` and the names of monitors, sorted: all that decided a pass, or the one that refuted.
  std::vector<std::string> decided_by;
  std::vector<std::string> notes;

  /// For a pass, if asked for: one order of all subjects' calls that explains every answer. Calls
  /// that took no effect are left out. Otherwise the longest order found for the deciding subject.
  std::vector<CallId> order;

  /// The subject that decided a violation or was left unknown, with its calls.
  std::optional<std::string> subject;
  std::vector<CallId> subject_calls;
  Reach reach;
  /// Calls near which the violation lies, according to whatever found it.
  std::vector<CallId> suspects;
  /// Where the explanation starts from. It is empty again once the violation is explained.
  RefutedWindow window;
  std::optional<Explanation> explanation;

  std::size_t reads_judged = 0;
  std::vector<UnjudgedRead> not_judged;
  std::optional<ReadViolation> read;

  std::optional<KeptFormula> formula;

  /// Timings, which no report prints. Finding the failing call counts as shrinking.
  double search_seconds = 0;
  double shrink_seconds = 0;

  /// Is true only for a pass. Unknown is not one.
  explicit operator bool() const { return verdict == Verdict::linearizable; }
};

/// Prints the text report.
std::ostream& operator<<(std::ostream& out, const Result& result);

}  // namespace plumbline
