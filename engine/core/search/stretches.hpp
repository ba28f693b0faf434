#pragma once

// Decides a long subject in stretches of time, on all threads.
//
//     calls, by invocation   |--- stretch 0 ---|--- stretch 1 ---|--- stretch 2 ---|
//     windows                               [--+--]           [--+--]
//
// First a short window around each boundary is searched from an unknown start. Its witness is cut
// in the middle, which gives a *seam*: a guess at which calls in flight come before the boundary,
// and at the state there. The seams give each call to exactly one stretch. Each stretch is then
// searched from its seam, and the witnesses are joined in order.
//
// Nothing that is guessed bears on a verdict. A witness is joined only if it keeps real time and is
// legal from the state to which the earlier ones really lead. Where it is not, or where a stretch
// has none, the seams around it are dropped and it is searched again with its neighbours. A
// violation is a window around the stretch that fails from every start. If neither comes of it, the
// strategies for the whole subject take over.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "search/strategy.hpp"

namespace plumbline {

/// Some calls around a span of time. Those within it keep their roles, and those that may lie on
/// either side of an end are optional or open.
struct Excerpt {
  std::vector<Entry> entries;  ///< ascending
  Instant begins = 0;          ///< a call that was invoked earlier may be past already
};

/// The values of some parts of a state, in a Stretcher's own numbers.
using Guess = std::vector<std::pair<std::uint32_t, std::int64_t>>;

/// Where one stretch ends and the next begins. Each list is ascending.
struct Seam {
  std::vector<Entry> carried;     ///< invoked before the boundary, but of the later stretch
  std::vector<Entry> ahead;       ///< the window's calls after the cut, in their roles there
  std::vector<CallId> relied_on;  ///< open calls that took effect shortly before the cut
  Instant begins = 0;             ///< that of the window
  Guess state;
};

/// What came of searching some calls.
struct Attempt {
  enum class Outcome : std::uint8_t {
    found,
    stuck,  ///< other calls or another start may help
    hard,   ///< it took too many steps
  };
  /// A call, and a part of the state over which it is in conflict.
  using Suspects = std::vector<std::pair<CallId, std::uint32_t>>;

  Outcome outcome = Outcome::stuck;
  std::uint64_t steps = 0;
  std::string_view decided_by = "search";
  std::vector<CallId> order;        ///< the witness, or the order that came furthest
  std::vector<Suspects> conflicts;  ///< hints for Stretcher::refute()
  std::size_t cut = 0;              ///< for a window: how much of the order is before the seam
  Guess state;                      ///< for a window: the state at the cut
};

/// Searches and joins stretches, for one sort of model. One thread uses it at a time. What it
/// returns depends only on its arguments and on what it has joined. A search ends once it has taken
/// `patience` steps without getting further, or tuning::patiences_a_stretch times as many in all.
class Stretcher {
 public:
  Stretcher() = default;
  Stretcher(const Stretcher&) = delete;
  Stretcher& operator=(const Stretcher&) = delete;
  virtual ~Stretcher() = default;

  /// Finds a witness of a window from some start, and cuts it before every call that was invoked at
  /// `boundary` or later.
  virtual Attempt cut(const Excerpt& window, Instant boundary, std::uint64_t patience) = 0;
  /// Searches the calls of a stretch. Without `from`, it starts where the joined orders end.
  /// Without `to`, no stretch follows.
  virtual Attempt search(std::span<const Entry> entries, const Seam* from, const Seam* to,
                         std::uint64_t patience) = 0;
  /// Gives a violation only if the window fails from every start, and the limit `budget` if more
  /// patience might show that.
  virtual Decision refute(const Excerpt& window, const Attempt& failed, std::uint64_t patience) = 0;

  /// Takes an order that search() gave, if it is legal after those that are joined already.
  virtual bool join(std::span<const Entry> order) = 0;
  /// Undoes the last join that succeeded.
  virtual void take_back() = 0;
};

using MakeStretcher = std::function<std::unique_ptr<Stretcher>()>;

/// The strategy, with margins of this fraction of a stretch. The model and the watch must outlive
/// it.
std::unique_ptr<Strategy> make_stretches(const BoundModel& model, Watch& watch,
                                         std::size_t margins_a_stretch, MakeStretcher make);

/// The whole schedule for a model whose stretches can meet at overwrites: stretches, and then the
/// general strategies. Its machine must treat a call alike whichever others are loaded with it.
void add_strategies_with_stretches(const BoundModel& model, Watch& watch, Strategies& schedule);

}  // namespace plumbline
