#pragma once

// Every switch and every tuned number of the search. None of them changes a verdict.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <plumbline/detail/bound_model.hpp>

namespace plumbline {

/// The heuristics of the search, which docs/search.md explains. Tests and benchmarks switch them
/// off, singly and in mixes.
struct Techniques {
  bool deadline_order = true;
  bool eager_reads = true;
  bool symmetry = true;
  bool dominance = true;
  bool lazy_overwrites = true;
  bool deferred_open_calls = true;
  bool lookahead = true;
  bool distant_lookahead = true;
  bool screening = true;
  bool bounded_runs = true;
  bool unobserved_moves = true;
  bool producers = true;
  bool distances = true;
  bool merging = true;
  bool tabulation = true;
  bool fact_inference = true;
  bool under_approximation = true;
  bool over_approximation = true;
  bool windows = true;
  bool abstraction = true;
  bool state_bound = true;
  bool monitors = true;
  bool stretches = true;
  // For models on cells; docs/cells-internals.md explains these.
  bool ordering = true;
  bool reads_from = true;
  bool awaited = true;
  bool zones = true;
  bool slots = true;
  bool projections = true;
  /// The first quota. An easy history never goes this long without getting further, so it meets no
  /// strategy but the first. Tests lower it, so that every strategy gets a turn on a few calls.
  std::uint32_t head_start = 1024;
  /// A search forgets what lies more than this many returns from where it is. Only a long backtrack
  /// comes there again, and then explores it just once more.
  std::uint32_t remembered_returns = 1 << 14;
  /// A long subject is searched in stretches of about this many calls. The tables of one fit a
  /// core's own cache, and its seams add a few per cent. Tests lower it.
  std::uint32_t stretch_calls = 1 << 13;
  /// With fewer stretches, one that must be searched again costs more than the others gain.
  std::uint32_t fewest_stretches = 4;
};

struct Switch {
  const char* name;
  bool Techniques::* on;
};

/// Every switch of Techniques. The tests against brute force and the benchmarks go through these.
inline constexpr std::array switches = {
    Switch{"deadline_order", &Techniques::deadline_order},
    Switch{"eager_reads", &Techniques::eager_reads},
    Switch{"symmetry", &Techniques::symmetry},
    Switch{"dominance", &Techniques::dominance},
    Switch{"lazy_overwrites", &Techniques::lazy_overwrites},
    Switch{"deferred_open_calls", &Techniques::deferred_open_calls},
    Switch{"lookahead", &Techniques::lookahead},
    Switch{"distant_lookahead", &Techniques::distant_lookahead},
    Switch{"screening", &Techniques::screening},
    Switch{"bounded_runs", &Techniques::bounded_runs},
    Switch{"unobserved_moves", &Techniques::unobserved_moves},
    Switch{"producers", &Techniques::producers},
    Switch{"distances", &Techniques::distances},
    Switch{"merging", &Techniques::merging},
    Switch{"tabulation", &Techniques::tabulation},
    Switch{"fact_inference", &Techniques::fact_inference},
    Switch{"under_approximation", &Techniques::under_approximation},
    Switch{"over_approximation", &Techniques::over_approximation},
    Switch{"windows", &Techniques::windows},
    Switch{"abstraction", &Techniques::abstraction},
    Switch{"state_bound", &Techniques::state_bound},
    Switch{"monitors", &Techniques::monitors},
    Switch{"stretches", &Techniques::stretches},
    Switch{"ordering", &Techniques::ordering},
    Switch{"reads_from", &Techniques::reads_from},
    Switch{"awaited", &Techniques::awaited},
    Switch{"zones", &Techniques::zones},
    Switch{"slots", &Techniques::slots},
    Switch{"projections", &Techniques::projections},
};

inline void use_techniques(BoundModel& model, const Techniques& techniques) {
  model.techniques = std::make_shared<const Techniques>(techniques);
}

inline const Techniques& techniques_of(const BoundModel& model) {
  static constexpr Techniques all;
  return model.techniques ? *model.techniques : all;
}

namespace tuning {

// Rounds of partitions.

/// The first round allows a partition these steps, within which nearly every easy one is decided.
inline constexpr std::uint64_t first_steps_a_call = 128;
inline constexpr std::uint64_t first_steps_a_partition = 4096;
/// Fewer calls are checked in less time than it takes to wake the pool.
inline constexpr std::size_t calls_worth_a_thread = 4096;
/// A paused solver that has done less is cheaper to run again than to keep.
inline constexpr std::uint64_t steps_worth_keeping = 1 << 14;

// Turns of strategies.

/// A strategy gives the thread back after about this effort, which takes some microseconds.
inline constexpr std::uint64_t slice = 512;
/// An easy history takes less effort than this a call. Beyond it, a witness search that only crawls
/// on ends its turn after so many quotas, although it still gets further.
inline constexpr std::uint64_t usual_effort_a_call = 8;
inline constexpr std::uint64_t quotas_to_crawl = 32;
/// A second thread needs the calls loaded again, which pays once a turn is longer than this many
/// head starts, and than this effort a call.
inline constexpr std::uint64_t head_starts_for_a_thread = 16;
inline constexpr std::uint64_t effort_a_call_for_a_thread = 2;
/// A search that has had to forget everything this often goes round in circles. The strategies in
/// reserve are given up half way there.
inline constexpr unsigned most_full_evictions = 8;
/// Ranking a call and searching past it take about this much, which is charged beforehand.
inline constexpr std::size_t bytes_a_call = 96;

// Stretches.

/// The margin of a window is this fraction of a stretch, where each overwrite forgets the past.
inline constexpr std::size_t margins_a_stretch = 128;
/// A window that is to prove a violation goes this fraction of a stretch beyond it on each side.
inline constexpr std::size_t proof_margins_a_stretch = 4;
/// A window has this fraction of a stretch's patience.
inline constexpr std::uint64_t window_patiences_a_stretch = 4;
/// The search of a stretch ends after this many steps without getting further, or this many times
/// as many in all. When it is searched again, it gets one more for each call of the subject.
inline constexpr std::uint64_t least_patience = 4096;
inline constexpr std::uint64_t patience_a_call = 8;
inline constexpr std::uint64_t patiences_a_stretch = 32;
/// If more windows than this in a row give no seam, the subject is unlikely to have any.
inline constexpr unsigned most_missing_seams = 2;
/// After two tries, stretches are searched again only while they are this fraction of the subject.
inline constexpr std::size_t stretches_a_widening = 16;
/// In all, this many may be searched again, and that fraction, and one for so many that are joined.
/// Where seams fail more often than that, the whole subject is searched sooner as one.
inline constexpr std::size_t stretches_searched_again = 4;
inline constexpr std::size_t joins_for_another_search = 3;
/// Slow calls make windows long. Stretches are lengthened until they are this many times as long as
/// a usual window, unless that has fewer calls than this.
inline constexpr std::size_t windows_a_stretch = 8;
inline constexpr std::size_t calls_of_a_short_window = 1024;

// The order of moves. Open calls are scarce, so they cost more than any run of calls in flight is
// likely to. An overwrite is of use in more places than any other call, and the last of a class
// cannot be replaced.
inline constexpr std::uint32_t timed_cost = 1;
inline constexpr std::uint32_t open_cost = 16;
inline constexpr std::uint32_t open_overwrite_cost = 20;
inline constexpr std::uint32_t last_of_class_cost = 3;

// Lookahead.

/// Nearly every rejection comes from one of the next few observers, and each costs a question to
/// the model in every configuration.
inline constexpr unsigned observers_tested = 3;
/// They are looked for among a few generations of the calls in flight.
constexpr std::size_t lookahead_span(std::size_t slots) {
  return slots < 124 ? 4 * slots + 16 : 512;
}

/// So many observers that have rejected a state are remembered. All are asked after an open call.
inline constexpr std::size_t most_culprits = 256;

// Bounded runs of open calls.

/// It waits for a quota of this many head starts, since most searches that are stuck get on sooner.
/// It starts from the first call, so it also waits for a quota of one step a call.
inline constexpr std::uint64_t head_starts_to_bound = 4;
/// At level 0 a run has at most this many calls, invoked within this many generations of the calls
/// in flight. Nearly every call that times out takes effect as soon as an answered one would, or
/// never. Both double with each level, and the first call of a run may be far older.
inline constexpr unsigned first_run_length = 2;
inline constexpr std::size_t first_generations = 4;
/// At level 0 the search is widened after this many head starts of effort behind the stretch in
/// which it is stuck. That backs up over about a thousand calls of a log. It doubles with each
/// level.
inline constexpr std::uint64_t head_starts_of_patience = 16;
/// Runs of 64 calls are no easier than the complete search.
inline constexpr unsigned last_level = 5;

// Tabulation.

/// A step of a table is cheaper than one of a search, and pays for all that follow.
inline constexpr std::uint64_t tabulation_quotas = 4;
/// A window that starts from more states than this is seldom refuted, and more cells than this take
/// over a tenth of a second.
inline constexpr std::size_t most_tabulated_states = 1024;
inline constexpr std::size_t most_tabulated_cells = std::size_t{1} << 22;

// Abstraction refinement.

/// With open calls reusable at will, a run this long is tested for divergence. Any length is sound.
inline constexpr std::size_t longest_run_of_open_calls = 32;
/// Each window is this much wider than the last, so that all the narrower ones cost less than it.
inline constexpr std::uint64_t window_growth = 4;
/// The two-state abstraction is given up at a margin this many times the first. What it refutes, a
/// stale or repeated value, shows within a few generations of the calls in flight.
inline constexpr std::uint64_t widest_abstraction = 16;
/// A register needs one state for each write in flight or open. A counter or a queue soon has more.
inline constexpr std::size_t most_bounded_states = 128;

// Fact inference.

/// It takes a pass over all calls, so it waits until a quota is this fraction of their number.
inline constexpr std::uint64_t calls_a_quota_to_infer = 32;
/// A register whose facts are known is searched in fewer steps than this a call, or is hard anyway.
/// The guessing may take four times as many.
inline constexpr std::uint64_t inferred_steps_a_call = 256;
/// How far from a call, in calls, each pass looks for the one that made the state that it needs.
/// A pass can use what the one before has found, so distances repeat. Open calls, which are many
/// and mostly took no effect, are tried as sources and as consumers only in some passes.
inline constexpr std::array<std::size_t, 8> probe_distances = {16,  64,  64,   256,
                                                               256, 256, 4096, 4096};
inline constexpr std::size_t first_pass_over_open_calls = 3;
inline constexpr std::size_t last_pass_for_open_calls = 5;
/// The turn at a call that the inferred facts reject must cover a StateBound from the start.
inline constexpr std::uint64_t effort_a_call_at_suspect = 128;

}  // namespace tuning
}  // namespace plumbline
