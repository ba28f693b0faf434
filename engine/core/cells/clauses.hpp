#pragma once

// What the ordering has learned from its conflicts: sets of precedences that lead to one when they
// all hold.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cells/trail.hpp"

namespace plumbline::cells {

/// `first` is placed, and `second` is not placed before it.
struct Precedence {
  Rank first;
  Rank second;
  auto operator<=>(const Precedence&) const = default;
};

/// Why some calls wait for each other.
struct Argument {
  std::vector<Precedence> precedences;  ///< the choices on which it rests
  std::vector<Citation> citations;
  std::vector<std::uint32_t> clauses;  ///< the earlier conflicts that it uses

  void clear() {
    precedences.clear();
    citations.clear();
    clauses.clear();
  }
};

class Clauses {
 public:
  void reset(std::size_t calls) {
    clear();
    first_watch_.assign(calls, nothing);
  }
  void clear() {
    for (const Precedence& precedence : all_.precedences) first_watch_[precedence.first] = nothing;
    all_.clear();
    ends_.assign(1, {});
    watches_.clear();
  }

  /// The precedences must be sorted.
  void learn(const Argument& conflict) {
    const auto clause = static_cast<std::uint32_t>(ends_.size() - 1);
    const auto append = [](auto& to, const auto& from) {
      to.insert(to.end(), from.begin(), from.end());
      return static_cast<std::uint32_t>(to.size());
    };
    ends_.push_back({append(all_.precedences, conflict.precedences),
                     append(all_.citations, conflict.citations),
                     append(all_.clauses, conflict.clauses)});
    for (const Precedence& precedence : conflict.precedences) {
      std::uint32_t& first = first_watch_[precedence.first];
      if (first != nothing && watches_[first].clause == clause) continue;
      watches_.push_back({clause, first, precedence});
      first = static_cast<std::uint32_t>(watches_.size() - 1);
    }
  }

  [[nodiscard]] bool mention(Rank call) const { return first_watch_[call] != nothing; }

  /// A clause whose precedences would all hold if the call were placed now, or `nothing`.
  std::uint32_t forbidding(Rank call, const Trail& trail, std::uint64_t& visited) {
    const auto holds = [&](Precedence precedence) {
      if (precedence.first == call) return !trail.placed(precedence.second);
      return trail.position(precedence.first) < trail.position(precedence.second);
    };
    for (std::uint32_t at = first_watch_[call]; at != nothing; at = watches_[at].next) {
      ++visited;
      Watch& watch = watches_[at];
      if (!holds(watch.blocker)) continue;
      const std::span<const Precedence> clause = precedences(watch.clause);
      const auto broken = std::ranges::find_if_not(clause, holds);
      if (broken == clause.end()) return watch.clause;
      watch.blocker = *broken;
    }
    return nothing;
  }

  [[nodiscard]] std::span<const Precedence> precedences(std::uint32_t clause) const {
    return part(all_.precedences, clause, &End::precedences);
  }

  /// Adds the citations of all the clauses that an argument uses, directly or through others.
  void cite_sources(Argument& argument, std::size_t most) const {
    std::vector<bool> seen(ends_.size());
    for (std::size_t i = 0; i < argument.clauses.size() && argument.citations.size() < most; ++i) {
      const std::uint32_t clause = argument.clauses[i];
      if (seen[clause]) continue;
      seen[clause] = true;
      for (const Citation cited : part(all_.citations, clause, &End::citations)) {
        argument.citations.push_back(cited);
      }
      for (const std::uint32_t used : part(all_.clauses, clause, &End::clauses)) {
        argument.clauses.push_back(used);
      }
    }
  }

  [[nodiscard]] std::size_t words() const {
    return all_.precedences.size() + all_.citations.size() + 2 * (watches_.size() + ends_.size());
  }
  [[nodiscard]] std::size_t bytes() const {
    return 2 * sizeof(Precedence) * words() + first_watch_.capacity() * sizeof(std::uint32_t);
  }

 private:
  struct End {
    std::uint32_t precedences = 0;
    std::uint32_t citations = 0;
    std::uint32_t clauses = 0;
  };
  struct Watch {
    std::uint32_t clause;
    std::uint32_t next;
    Precedence blocker;  ///< the one that did not hold last time, and so is tested first
  };

  template <class T>
  std::span<const T> part(const std::vector<T>& all, std::uint32_t clause,
                          std::uint32_t End::* end) const {
    return {all.data() + ends_[clause].*end, all.data() + ends_[clause + 1].*end};
  }

  Argument all_;  ///< the clauses, one after another
  std::vector<End> ends_;
  std::vector<Watch> watches_;
  Column<std::uint32_t> first_watch_;  ///< by call
};

}  // namespace plumbline::cells
