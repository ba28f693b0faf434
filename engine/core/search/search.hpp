#pragma once

// The one search: just-in-time linearization (Lowe, "Testing for linearizability", 2017), which
// refines the depth-first search of Wing and Gong, "Testing and verifying concurrent objects",
// 1993.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/executor.hpp"
#include "search/distances.hpp"
#include "search/frontier.hpp"
#include "search/lookahead.hpp"
#include "search/memo.hpp"
#include "search/open_bounds.hpp"
#include "search/open_uses.hpp"
#include "search/producers.hpp"
#include "search/timeline.hpp"

namespace plumbline {

/// How a search accounts for the open calls of one class.
enum class Counting : std::uint8_t {
  exact,
  /// An under-approximation. Each is used at most once, but the memo does not tell configurations
  /// apart by which are left. A witness is real; a failure may prove nothing.
  under,
  /// An over-approximation. Each may be used again and again. A failure is real; a witness may not
  /// be.
  over,
};

/// What one search is to do. Everything that it points to must outlive the search.
struct Plan {
  const Timeline* timeline = nullptr;
  Executor* executor = nullptr;
  std::span<const Kind> kinds;
  std::span<const Successor> starts;
  const Techniques* techniques = nullptr;
  Counting counting = Counting::exact;
  /// With `over`: the open classes that are counted exactly all the same.
  std::span<const std::uint32_t> counted;
  /// If set, only some open calls are tried, so a failure proves nothing.
  const OpenBounds* bounds = nullptr;
  bool possible_steps = false;
  /// Tries calls in the order of their invocations, not of their returns.
  bool by_invocation = false;
};

/// A resumable depth-first search for a linearization, just in time: nothing is placed until the
/// return of an unplaced call, the deadline, forces it.
///
/// That loses no witness, because a call that takes effect earlier can be pushed later, in the same
/// order, until it meets a return.
///
/// search.cpp has the loop, moves.cpp the choice of moves, dominance.cpp the use of the memo, and
/// order.cpp the reading of results. lazy_overwrites.cpp lists the candidates, and explains the
/// words *block*, *gap* and *bury*.
///
/// Between moves, these hold:
///
/// 1. The trail lists the placed calls. The frontier, `used_` and `at_` are what it leads to.
/// 2. The deadline's call is unplaced, and every eager read that is legal here is placed.
/// 3. Each frame is a configuration on the trail, with the moves from it that are still untried.
/// 4. The memo holds only configurations whose moves have been listed, so each has either failed or
///    is a frame.
class Search {
 public:
  enum class Status : std::uint8_t {
    paused,
    found,
    exhausted,
    /// It went on placing unlimited open calls without passing a deadline, and might never stop.
    diverged,
  };

  void start(const Plan& plan);
  /// Turns on the lookahead that is worth its index only in a search that meets difficulty.
  void look_harder();
  /// Goes on until it ends, or steps() or effort() reaches its limit. Where it pauses on the way
  /// changes nothing.
  Status run(std::uint64_t step_limit, std::uint64_t effort_limit);

  /// Backs up to a deadline, unless it is there or earlier already, and forgets what it has tried
  /// from there on. It is for a search whose bounds have changed.
  void rewind(Deadline deadline);

  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  /// Steps and the other work that grows with the input, in about the same unit.
  [[nodiscard]] std::uint64_t effort() const { return steps_ + overhead_; }
  [[nodiscard]] Deadline furthest() const { return furthest_; }
  [[nodiscard]] Deadline deadline() const { return frontier_.deadline(); }
  /// The effort at which a turn ends: a quota after the search last got further, or sooner if it
  /// only crawls on. `calls` is the size of the subject.
  [[nodiscard]] std::uint64_t end_of_turn(std::uint64_t began, std::uint64_t quota,
                                          std::size_t calls) const;

  /// After `exhausted`: false if under-approximation may have hidden a witness. That takes two
  /// things. First, the memo must have pruned a configuration for one that had used other open
  /// calls; otherwise every prune was one that exact counting makes too. Second, some configuration
  /// must have lacked an open call because it had used it; otherwise each had all the moves that it
  /// would have with none used, and which ones it had used made no difference.
  [[nodiscard]] bool conclusive() const { return !(pruned_inexactly_ && ran_out_); }
  [[nodiscard]] bool left_out_possible_steps() const { return left_out_possible_; }

  /// The witness, or the first order that reached the furthest deadline.
  [[nodiscard]] std::vector<CallId> order() const;
  /// The open classes of which the current path uses calls that do not exist, or not in time.
  [[nodiscard]] std::vector<std::uint32_t> overused() const;

  [[nodiscard]] std::size_t bytes() const;
  /// Frees about half of what it remembers. False if it had to free all.
  bool forget();

 private:
  enum class Mode : std::uint8_t {
    free,
    block,     ///< in a block that was begun for the deadline's call
    gap,       ///< the same, in the gap
    gap_done,  ///< in the gap, with that call placed: the block may end
  };
  enum class Action : std::uint8_t { place, place_open, bury, skip, leave_gap };
  enum class Stage : std::uint8_t { deadline, timed, open, done };

  /// With the frontier, this is a configuration.
  struct Position {
    StateId state = no_state;
    StateId resumed = no_state;  ///< in the gap, the state to go back to
    Deadline gap = no_deadline;  ///< when the latest overwrite was placed, if that can still matter
    OpenUses::Set used = OpenUses::none;
    Mode mode = Mode::free;
    /// For OpenBounds: the length of the present run, and in how many deadlines it ends.
    std::uint8_t run = 0;
    std::uint8_t run_ends_in = 0;
    bool defers_open = false;  ///< open calls are not to be used before the deadline is passed
  };
  struct Move {
    std::uint32_t index;  ///< a timed call or an open class
    StateId to;
    Action action;
    bool in_gap;
    /// It is listed again with the open calls, and is not to cost one until then.
    bool defers_open;
  };
  struct Choice {
    Distances::Cost cost;
    Move move;
  };
  struct Placement {
    std::uint32_t index;
    Action action;
    bool in_gap;
  };
  struct Frame {
    Position position;
    Deadline deadline;
    std::uint32_t trail;
    std::uint32_t moves;  ///< where its untried moves begin
    Stage stage;
  };
  struct Candidate {
    std::uint32_t index;
    KindId kind;
    Effect effect;
    bool open;
    bool now;     ///< it may be placed at the end of the order
    bool in_gap;  ///< it may be placed in the gap
    bool late;    ///< it is a timed call, invoked after the gap
  };
  struct KindSeen {
    std::uint32_t listing = 0;
    std::uint8_t seen = 0;
  };
  struct Ordered {
    std::vector<CallId> calls;
    std::vector<std::uint32_t> overused;
  };

  // search.cpp
  [[nodiscard]] const Timeline& timeline() const { return *plan_.timeline; }
  [[nodiscard]] bool in_gap() const { return at_.mode >= Mode::gap; }
  [[nodiscard]] Counting counting(std::uint32_t open_class) const { return counting_[open_class]; }
  [[nodiscard]] bool open_calls_arrived() const {
    if (plan_.bounds != nullptr)
      return !plan_.bounds->allowed(frontier_.deadline(), at_.run).empty();
    const std::span<const OpenClass> classes = timeline().open_classes();
    return !classes.empty() && classes.front().from <= frontier_.deadline();
  }
  [[nodiscard]] bool defers_open_calls() const {
    return open_calls_arrived() && plan_.techniques->deferred_open_calls;
  }
  bool move_on();
  bool take_next_start();
  bool advance_directly();
  void apply(const Move& move);
  void use_open_call(const Move& move);
  void place_if_eager(Deadline read);
  void settle(bool state_changed);
  void return_to(Deadline deadline, std::uint32_t trail);
  void tidy_memo();
  void forget_down_to(std::size_t bytes);
  bool admits(const Successor& successor);
  bool starves_a_call();

  // lazy_overwrites.cpp
  void gather_timed_candidates();
  void gather_open_candidates();
  void gather_open_class(std::uint32_t index);
  void break_symmetry(Candidate& candidate, bool mandatory);

  // moves.cpp
  void list_moves(bool with_open_calls);
  bool add_edges(Distances& distances);
  void find_distances(bool with_open_calls);
  [[nodiscard]] Distances::Cost cost_of(const Candidate& candidate) const;
  void list_moves_of(const Candidate& candidate, bool with_open_calls);
  void list_move(const Candidate& candidate, StateId to, bool into_gap, bool with_open_calls);

  // dominance.cpp
  void encode();
  bool dominated();
  bool dominates(const Memo::Word* a, const Memo::Word* b);

  void remember();

  // order.cpp
  void keep_furthest_order();
  [[nodiscard]] Ordered arrange(std::span<const Placement> trail, Deadline deadline) const;

  Plan plan_;
  Frontier frontier_;
  Position at_;
  Column<Frame> frames_;
  Column<Placement> trail_;
  std::vector<Move> moves_;
  std::size_t next_start_ = 0;

  std::vector<Counting> counting_;
  std::vector<std::uint32_t> used_;  ///< by open class
  OpenUses uses_;
  Memo memo_;
  std::vector<Memo::Word> encoded_;
  Lookahead lookahead_;
  Observers observers_;
  Producers producers_;
  bool looks_harder_ = false;
  /// Of the latest move: the states before and after it, and whether it was defers_open.
  std::array<StateId, 2> passed_{};
  bool moved_deferring_ = false;

  std::vector<Candidate> candidates_;
  std::vector<Choice> choices_;
  std::vector<KindSeen> kinds_seen_;  ///< by kind
  std::uint32_t listing_ = 0;
  Distances to_due_;
  Distances to_pending_;
  bool measured_to_due_ = false;
  bool measured_to_pending_ = false;

  std::uint64_t steps_ = 0;
  std::uint64_t overhead_ = 0;
  Deadline furthest_ = 0;
  std::uint64_t effort_at_furthest_ = 0;
  Column<Placement> furthest_trail_;
  std::size_t shared_with_furthest_ = 0;  ///< how much of the trail furthest_trail_ has too
  std::size_t furthest_length_ = 0;  ///< if not 0, the furthest order is this much of the trail

  bool found_ = false;
  bool diverged_ = false;
  bool pruned_inexactly_ = false;
  bool ran_out_ = false;
  bool left_out_possible_ = false;
};

}  // namespace plumbline
