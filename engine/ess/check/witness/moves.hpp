#pragma once

// Proposes changes of plan that may mend a task which fails. They are only proposals: the timeline
// steps whatever is tried, so a bad or missing one costs time and never a verdict.

#include <map>
#include <optional>
#include <random>
#include <span>
#include <unordered_map>
#include <vector>

#include "check/witness/timeline.hpp"

namespace plumbline::ess::witness {

struct Replan {
  Index task;
  Plan plan;
  bool operator==(const Replan&) const = default;
};
/// New plans that only help together.
using Move = boost::container::small_vector<Replan, 2>;

class Proposer {
 public:
  /// In the order in which they are tried. Unanswered calls come last, since each serves only once.
  enum class Sort : std::uint8_t { order, names, open_calls };

  Proposer(Board& board, const Timeline& timeline, std::minstd_rand& random)
      : board_(board), timeline_(timeline), random_(random) {}

  /// Finds the tasks on which a failure depends, about `breadth` for each of its rows and keys.
  void turn_to(Index failure, std::size_t breadth);
  /// The likeliest come first. They are valid until the next call.
  std::span<Move> propose(Sort sort);
  /// Notes the names of a move that has worked, given the plans that it replaced.
  void learn(const Move& inverse);

 private:
  /// The tasks that may have given a row the cell that a task meets there, or a key its members.
  struct Trace {
    Index node;
    Index reader;
    std::vector<Index> tasks;  ///< by position, and with the reader
    std::vector<Index> keys;   ///< that a row has in those visits
  };
  /// Tasks by invocation.
  using Roster = std::vector<Index>;
  struct EntityRosters {
    Roster changers;             ///< they may change a row that they name
    Roster subjectless;          ///< they may change a row, and which is guessed
    Roster scanners;             ///< they may change the rows of a key
    Roster open;                 ///< the unanswered calls and the openings
    std::vector<Index> rows;     ///< by last use
    std::vector<Index> orphans;  ///< the rows that no answered call makes, by first use
  };

  // moves.cpp
  void trace_footprint(Index reader);
  void trace_row(Index row, Index reader);
  void trace_key(Index key, Index reader);
  template <class Test>
  void collect(Index node, Index reader, std::vector<Index>& tasks, Test test);
  void finish(Trace trace);
  void add(Move move);
  Plan placed_near(Index task, const Position& anchor, int side);
  void put_before(Replan first, Index second, const Move& with = {});
  void reorder();
  void place_open(Replan open, const Trace& trace, const Move& with = {});
  void use_open_calls(const Trace& trace);
  void give_row(Index task, Index row, const Trace& trace);
  void share_out_rows(const Trace& trace);

  // guesses.cpp
  void fill_rosters();
  std::span<const Index> invoked_by_now(const Roster& roster) const;
  Replan renamed(Index task, std::size_t slot, Name name);
  std::vector<Name> steady_names(Index task, std::size_t slot);
  void rename(Index task, std::size_t slot);
  void select_row(const Trace& trace);
  void guess_names();

  std::size_t below(std::size_t bound) { return random_() % bound; }

  Board& board_;
  const Timeline& timeline_;
  std::minstd_rand& random_;

  std::vector<EntityRosters> rosters_;  ///< empty until they are needed
  /// The unanswered calls that record a name, or under `absent` those that find rows without one.
  std::unordered_map<Name, Roster> open_with_;
  /// By Slot::likeness and the shape of a failure: names that have mended it, the latest first.
  std::map<std::pair<Index, const CallAccess*>, std::vector<Name>> proven_;

  Index failure_ = none;
  Instant now_ = 0;  ///< no task that is invoked later can help
  std::size_t breadth_ = 0;
  std::vector<Trace> traces_;
  std::vector<Move> moves_;
};

/// The breadth at which a failure is first looked at.
inline constexpr std::size_t first_breadth = 3;

template <class Item>
bool add_new(std::vector<Item>& items, const Item& item) {
  if (std::ranges::find(items, item) != items.end()) return false;
  items.push_back(item);
  return true;
}

}  // namespace plumbline::ess::witness
