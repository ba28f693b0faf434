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
/// Those with the same residual form a group. A state is first tried on a representative: a member
/// whose key the state does not mention and whose clocks are not due. If that leaves the
/// representative as it was, the same is true of every real one, and only the members that are
/// found by key or by deadline are stepped.
class Bindings {
 public:
  [[nodiscard]] std::size_t size() const { return members_.size() - vacant_.size(); }
  [[nodiscard]] bool empty() const { return groups_.empty(); }
  /// The distinct residuals.
  [[nodiscard]] std::vector<StateId> stages() const;
  [[nodiscard]] Validity validity(const Automaton& automaton) const;

  /// Drops one that is satisfied or already here. Throws Refusal (`ltl.limit`) past 4,000,000.
  void add(const Automaton& automaton, Obligation obligation);
  void step(Automaton& automaton, Valuation& valuation);
  void move_to(Automaton& renewed, const Automaton& old);

 private:
  using MemberId = std::uint32_t;
  using Alarms = std::multimap<std::uint64_t, MemberId>;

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
  };

  bool find_by_key(Automaton& automaton, Valuation& valuation, StateId stage);
  void remove(MemberId id);

  std::vector<Member> members_;
  std::vector<MemberId> vacant_;
  std::map<StateId, std::vector<MemberId>> groups_;
  boost::unordered_flat_map<std::uint64_t, boost::container::small_vector<MemberId, 2>> by_key_;
  boost::unordered_flat_map<std::uint64_t, MemberId> by_identity_;
  Alarms alarms_;
  std::vector<MemberId> concerned_;
  std::vector<Obligation> successors_;
};

}  // namespace plumbline::ltl
