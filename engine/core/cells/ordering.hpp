#pragma once

// Looks for a witness among calls on cells, and learns from its mistakes.
//
// Like the general search it places nothing until a deadline forces it. It then follows what the
// due call waits for (waits.hpp) until it comes to a call that can go. Calls that the due call does
// not depend on are never tried, so independent orders cost nothing.
//
// If the calls only wait for each other, that is a conflict. The ordering collects the precedences
// that led to it, learns them as a clause, and jumps back to the latest of them, as a SAT solver
// does (Marques-Silva and Sakallah, 1999). For example:
//
//     A: write x=1     B: write x=2, write y=1     C: read x=1, read y=1
//
// A is due and is placed. C waits for B, which makes y=1. B waits for C, since it would replace
// x=1. The one choice in this is that A came before B. That is learned, A is taken back and now
// waits for B, and the order becomes B, A, C.
//
// Every call is evaluated on the real state as it is placed, so an order that it finds is a
// witness. A conflict that rests on no choice is only a *suspicion*, for projection.hpp to prove.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <plumbline/result.hpp>

#include "cells/waits.hpp"

namespace plumbline::cells {

class Ordering {
 public:
  enum class Status : std::uint8_t {
    paused,
    found,
    suspicious,  ///< it has new suspects, and can go on
    given_up,
  };

  /// The arguments must outlive it.
  Ordering(const Inference& inference, const Techniques& techniques, Meter& meter)
      : inference_(inference),
        meter_(meter),
        waits_(inference, agenda_, trail_, clauses_, techniques, meter) {}

  /// Turns to the calls that the inference has loaded.
  void start();
  /// Goes on until steps() reaches the limit. Where it pauses on the way changes nothing.
  Status run(std::uint64_t step_limit);

  /// One for each call that is examined, and one for a few clauses that are looked at.
  [[nodiscard]] std::uint64_t steps() const {
    return steps_ + (waits_.clauses_visited() - clauses_visited_) / 8;
  }
  /// How many deadlines some order has got past.
  [[nodiscard]] Rank furthest() const { return furthest_; }
  [[nodiscard]] std::uint64_t steps_at_furthest() const { return steps_at_furthest_; }
  [[nodiscard]] std::uint32_t concurrency() const { return agenda_.concurrency(); }
  [[nodiscard]] Reach reach() const;
  /// The witness, or the first order that came furthest.
  [[nodiscard]] std::vector<CallId> order() const;
  /// The calls that the due one could not do without, at the first conflict where it came furthest.
  [[nodiscard]] std::span<const Citation> first_suspects() const { return first_suspects_; }
  /// The calls of the latest conflict that it could not resolve.
  [[nodiscard]] std::span<const Citation> suspects() const { return suspects_; }
  [[nodiscard]] std::size_t bytes() const;

  /// Takes back the calls from this position of the present order on.
  void take_back(std::uint32_t position);
  /// What a cell holds after the present order.
  Range value(CellId cell) { return trail_.value(cell); }

 private:
  /// A call that cannot be placed, among those that the goal waits for.
  struct Blocked {
    Rank call;
    std::uint32_t parent;
    std::uint32_t begin;  ///< in `awaited_`
    std::uint32_t end;
    std::uint32_t cited;  ///< where its citations end, if there is an argument
  };

  bool advance();
  bool find_move(Argument* argument);
  bool meet(Rank call, std::uint32_t parent, Argument* argument);
  [[nodiscard]] int merit(const Move& move, Rank goal);
  void note_first_suspects();
  bool resolve_conflict();
  Status start_again();
  [[nodiscard]] Rank horizon() const;

  const Inference& inference_;
  Meter& meter_;
  Agenda agenda_;
  Trail trail_;
  Clauses clauses_;
  Waits waits_;

  /// The due call, one that it waits for, one that that waits for, and so on.
  std::vector<Rank> goals_;
  std::vector<Blocked> blocked_;
  std::vector<Rank> awaited_;
  Column<std::uint32_t> met_;  ///< by call: the search for a move that last met it
  std::uint32_t round_ = 0;
  Move best_;
  Move tried_;
  Argument conflict_;
  std::vector<Citation> first_suspects_;
  std::vector<Citation> suspects_;

  std::uint64_t steps_ = 0;
  std::uint64_t steps_at_furthest_ = 0;
  std::uint64_t clauses_visited_ = 0;
  std::uint64_t conflicts_ = 0;  ///< since it last got further or started again
  unsigned restarts_ = 0;        ///< at the present obstacle
  Rank obstacle_ = 0;
  Rank furthest_ = 0;
  std::vector<Rank> furthest_order_;
  std::size_t shared_with_furthest_ = 0;  ///< how much of the trail that order has too
  std::size_t furthest_length_ = 0;  ///< if not 0, the furthest order is this much of the trail
};

}  // namespace plumbline::cells
