#pragma once

// The part of a configuration that says which calls are placed.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "search/timeline.hpp"

namespace plumbline {

/// The calls in flight at one deadline, and which of them are not yet placed. Every call that
/// returned earlier is placed and every call invoked later is not, so this is all that a
/// configuration must say about calls: a few words, however long the history is.
///
/// Every change flips bits, so changes can be taken back in any order.
class Frontier {
 public:
  /// For 64 slots. A free slot has no bit set.
  struct Word {
    std::uint64_t pending = 0;
    std::uint64_t reads = 0;
    std::uint64_t optional = 0;
  };

  /// Goes to the first deadline, with nothing placed.
  void reset(const Timeline& timeline) {
    timeline_ = &timeline;
    words_.assign((timeline.slots() + 63) / 64, {});
    occupant_.assign(timeline.first_in_slot().begin(), timeline.first_in_slot().end());
    deadline_ = 0;
    flip_arrivals([](Deadline) {});
  }

  /// The size of the timeline once every deadline is passed.
  [[nodiscard]] Deadline deadline() const { return deadline_; }
  [[nodiscard]] std::span<const Word> words() const { return words_; }

  /// For a call in flight.
  [[nodiscard]] bool pending(const TimedCall& call) const {
    return ((words_[call.slot / 64].pending >> (call.slot % 64)) & 1) != 0;
  }
  /// For any call.
  [[nodiscard]] bool unplaced(Deadline call) const {
    return call >= deadline_ &&
           ((*timeline_)[call].from > deadline_ || pending((*timeline_)[call]));
  }
  /// Places a call, or takes that back.
  void flip(const TimedCall& call) { words_[call.slot / 64].pending ^= bit(call, true); }

  /// Passes the deadline, whose call is placed, and tells `arrive` of each call that comes in
  /// flight.
  template <class Visit>
  void advance(Visit arrive) {
    const TimedCall& call = (*timeline_)[deadline_];
    flip_traits(call);
    occupant_[call.slot] = call.next_in_slot;
    ++deadline_;
    flip_arrivals(arrive);
  }
  void retreat_to(Deadline deadline) {
    while (deadline_ > deadline) {
      flip_arrivals([](Deadline) {});
      const TimedCall& call = (*timeline_)[--deadline_];
      flip_traits(call);
      occupant_[call.slot] = deadline_;
    }
  }

  /// Visits the calls whose bits `select` takes from each word. `visit` may place its call.
  template <class Select, class Visit>
  void for_each(Select select, Visit visit) const {
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t bits = select(words_[word]); bits != 0; bits &= bits - 1) {
        visit(occupant_[64 * word + std::countr_zero(bits)]);
      }
    }
  }

 private:
  static std::uint64_t bit(const TimedCall& call, bool set) {
    return static_cast<std::uint64_t>(set) << (call.slot % 64);
  }
  void flip_traits(const TimedCall& call) {
    Word& word = words_[call.slot / 64];
    word.reads ^= bit(call, call.effect == Effect::read);
    word.optional ^= bit(call, call.optional);
  }
  template <class Visit>
  void flip_arrivals(Visit visit) {
    const Timeline& timeline = *timeline_;
    if (deadline_ == timeline.size()) return;
    for (const Deadline call : timeline.arrivals(deadline_)) {
      flip(timeline[call]);
      flip_traits(timeline[call]);
      visit(call);
    }
  }

  const Timeline* timeline_ = nullptr;
  std::vector<Word> words_;
  std::vector<Deadline> occupant_;
  Deadline deadline_ = 0;
};

}  // namespace plumbline
