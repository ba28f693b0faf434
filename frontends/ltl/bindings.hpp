#pragma once

// The open obligations of `bind`, indexed so that a state visits only those that it concerns.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "valuation.hpp"

namespace plumbline::ltl {

/// The obligations that binds have left open, all of which must hold.
///
/// Those with the same residual form a group. A state is first tried on a representative: an
/// imagined member whose key the state does not mention and whose clocks are not due. If that
/// leaves it as it was, the same is true of every real member like it, and only the others are
/// stepped.
///
/// An atom with no key, such as `time <= t + 100`, may answer differently for each member, so the
/// representative is tried with both answers. In `F (id == v & time <= t + 100)` neither changes
/// it. In `(time <= t + 100) U (id == v)` one does, but the atom is monotone in `t`. The
/// representative then takes the answer for the greatest `t`, and the members that differ are those
/// with the least.
class Bindings {
 public:
  /// A captured value.
  struct Held {
    VariableId variable;
    Register held;
  };

  [[nodiscard]] std::size_t size() const { return members_.size() - vacant_.size(); }
  [[nodiscard]] bool empty() const { return groups_.empty(); }
  /// The distinct residuals.
  [[nodiscard]] std::vector<StateId> stages() const;
  [[nodiscard]] Validity validity(const Automaton& automaton) const;
  /// The captured values of the obligations that have a false validity, the earliest first.
  [[nodiscard]] std::vector<Held> blamed(const Automaton& automaton, Validity validity) const;

  /// Drops one that is satisfied or already here. Throws Refusal (`ltl.limit`) past 4,000,000.
  void add(const Automaton& automaton, Obligation obligation);
  void step(Automaton& automaton, Valuation& valuation);
  void move_to(Automaton& renewed, const Automaton& old);

 private:
  using MemberId = std::uint32_t;
  using Alarms = std::multimap<std::uint64_t, MemberId>;
  using Ranking = std::multimap<const void*, MemberId, decltype(Variable::less)>;

  struct Group {
    std::vector<MemberId> members;
    /// The members in the order of one of their captured values, if a monotone atom reads any.
    std::optional<Ranking> ranking;
    RegisterId ranked = 0;
  };
  /// Where a member stands in one of the lists of `by_key_`.
  struct Listing {
    std::uint64_t key;
    std::uint32_t place;
  };
  struct Member {
    Obligation obligation;
    std::uint64_t identity = 0;
    std::uint32_t place_in_group = 0;
    boost::container::small_vector<Listing, 1> listings;
    std::optional<Alarms::iterator> alarm;
    Ranking::iterator rank;
  };

  bool find_concerned(Automaton& automaton, Valuation& valuation, StateId stage, const Group& group,
                      bool by_rank);
  bool answer_by_rank(Valuation& valuation, const Question& question, const Ranking& ranking);
  void remove(MemberId id);

  std::vector<Member> members_;
  std::vector<MemberId> vacant_;
  std::map<StateId, Group> groups_;
  boost::unordered_flat_map<std::uint64_t, boost::container::small_vector<MemberId, 2>> by_key_;
  boost::unordered_flat_map<std::uint64_t, MemberId> by_identity_;
  Alarms alarms_;
  std::vector<MemberId> concerned_;
  std::vector<Obligation> successors_;
  std::vector<Held> broken_;  ///< of the obligations that have become definitely false
};

}  // namespace plumbline::ltl
