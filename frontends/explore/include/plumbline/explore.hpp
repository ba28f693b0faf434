#pragma once

// Sends random commands to a live implementation and holds its answers to an ESS specification:
//
//   assert_explored(explore([] { return std::make_unique<MyTarget>(); }, {.path = "spec"}));

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <plumbline/ess.hpp>
#include <plumbline/explore/target.hpp>
#include <plumbline/result.hpp>
#include <plumbline/value.hpp>

namespace plumbline::exploring {

struct Options {
  /// An ESS directory, YAML file or ir.json. An ir.json must match a suite.json beside it.
  std::string path = ".";
  /// If set, it is explored and `path` is not read.
  std::optional<ess::Specification> specification;

  std::uint64_t seeds = 200;          ///< they run from 1 upward
  std::uint64_t steps = 60;           ///< commands in a sequence
  std::optional<std::uint64_t> seed;  ///< run this one only
  std::uint64_t restart_every = 0;    ///< commands between restarts; 0 for no restart
  /// What the explorer or the target had to leave out is no problem.
  bool allow_excluded = false;
  /// Draw exactly what ESS's own explorers draw, and leave out whatever they leave out.
  bool ess_subset = false;
  /// A formula that must never be definitely false along the states of any row.
  std::string ltl;
  /// The RFC 3339 instant that guards take for `now`, for a target whose clock stands still. By
  /// default each sequence or history reads the system's clock when it begins.
  std::string now;

  /// Targets share nothing and the factory is thread-safe, so sequences may run in parallel.
  bool independent_targets = false;
  /// The most threads for that; 0 for all of the caller's TBB arena.
  unsigned threads = 0;
  /// Set it to end the run with a Refusal (`explore.cancelled`), or to cut shrinking short.
  const std::atomic<bool>* cancel = nullptr;
  /// Called on the caller's thread with the seeds done and the seeds in all.
  std::function<void(std::uint64_t, std::uint64_t)> progress;
  /// Seconds for which an eventual view is polled before it must agree with the specification.
  double view_timeout = 2;
  /// The full name of the one entity whose rows `ltl` is about; empty for all entities.
  std::string ltl_entity;
};

struct Exclusion {
  std::string subject;  ///< a command or a view
  std::string reason;
};

/// A command that the target offers, but not in this state of its subject.
struct Refused {
  std::string command;
  std::string state;
  std::string reason;
  std::uint64_t count = 0;
};

struct External {
  std::string outcome;
  std::string cause;
  std::string reach;  ///< `excluded`, `reached`, `unarrangeable` or `unreached`
  std::string reason;
};

struct Restarts {
  std::uint64_t every = 0;
  std::uint64_t performed = 0;  ///< those that a command followed
  std::optional<std::string> unsupported;
};

struct Failure {
  std::uint64_t seed = 0;
  std::string kind;     ///< such as `outcome` or `view-rows`
  std::string message;  ///< `<kind>: <detail> (step <n>: <line>)`
  std::vector<std::string> trace;
  std::uint64_t original_length = 0;
  bool shrink_complete = false;
  /// For the kind `formula`: the report of <plumbline/ltl/report.hpp>, as a value and as text.
  Value formula;
  std::string formula_text;
};

/// Outcomes are named `<command>/<outcome>`, and every list but the trace is sorted.
struct Exploration {
  std::uint64_t sequences = 0;
  std::uint64_t steps = 0;
  std::uint64_t executed = 0;  ///< commands sent, without those of shrinking
  std::vector<std::string> reached;
  std::vector<std::string> unreached;
  std::vector<Exclusion> excluded;
  std::vector<std::string> excluded_outcomes;
  std::vector<Refused> refused;
  std::vector<std::string> undetermined;  ///< what the model could not evaluate
  std::vector<std::string> ambiguous;     ///< inputs to which the specification has no one answer
  std::vector<std::string> exhausted;     ///< draws and sequences that ran out of attempts
  std::vector<External> external;
  std::optional<Restarts> restarts;
  std::optional<Failure> failure;
  /// Why the run is not a pass; empty if it is.
  std::vector<std::string> problems;

  explicit operator bool() const { return problems.empty(); }
};

/// Runs sequences until the first disagreement, which it shrinks. The result does not depend on
/// threads. Throws Refusal if the run cannot be made.
Exploration explore(const MakeTarget& make_target, const Options& options);

struct Concurrency {
  unsigned clients = 0;  ///< 2 to 64, or 0 to draw 2 to 4 for each seed
  unsigned calls = 3;    ///< for each client
  /// Adds the retries, lost answers and redeliveries that the specification declares.
  bool inject = false;
  /// Each client is a thread, and the target must be thread-safe. A seed then fixes the calls but
  /// not their order. It cannot be combined with `inject`.
  bool real_threads = false;
  /// The directory for a failure's files; empty to write none.
  std::string out = "explore-failure";
};

struct ConcurrentFailure {
  std::uint64_t seed = 0;
  Verdict verdict = Verdict::violation;
  Value report;  ///< as json_report() gives it
  /// The paths of its files. Each is empty if there is no such file.
  std::string history;
  std::string shrunk;
  std::string page;
};

struct Injected {
  using Counts = std::map<std::string, std::uint64_t>;
  Counts redeliveries;  ///< by binding
  Counts refused;       ///< redeliveries, by event
  Counts retries;       ///< by command, as are the next two
  Counts delayed;
  Counts unanswered;
  Counts reached;  ///< the outcomes of retried and delayed calls
};

struct ConcurrentExploration {
  std::vector<Verdict> verdicts;    ///< one for each seed
  std::uint64_t calls = 0;          ///< in all histories
  std::uint64_t indeterminate = 0;  ///< of those
  std::vector<Exclusion> excluded;
  std::vector<Exclusion> unread;  ///< views that the explorer cannot read
  std::vector<std::string> exhausted;
  Injected injected;
  /// The first violation or, if there is none, the first unknown.
  std::optional<ConcurrentFailure> failure;
  std::vector<std::string> problems;

  explicit operator bool() const { return problems.empty(); }
};

/// Records and checks one history for every seed, one after another. `steps` plays no part. Throws
/// Refusal if the run cannot be made, as with `restart_every`, or if the target gives an error.
ConcurrentExploration explore_concurrently(const MakeTarget& make_target, const Options& options,
                                           const Concurrency& concurrency = {});

/// These return the JSON report, with the keys of ESS's explorers and ours.
Value to_value(const Exploration& result);
Value to_value(const ConcurrentExploration& result);
/// These return the report as lines that are safe for a terminal.
std::string to_text(const Exploration& result);
std::string to_text(const ConcurrentExploration& result);

/// Is thrown by assert_explored(). Its what() is the text report.
class ExplorationFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws ExplorationFailed, which any test framework reports, if the result has a problem.
void assert_explored(const Exploration& result);
void assert_explored(const ConcurrentExploration& result);

}  // namespace plumbline::exploring
