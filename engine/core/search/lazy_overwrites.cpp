// Lazy overwrites and symmetry: which calls are candidates for the next move, and where they may
// go.
//
// A *block* is an overwriting call with the calls that follow it, up to the next overwrite. The
// *gap* is the place just before the latest overwrite. A plain search must guess, at each write's
// return, which of the concurrent writes came before it. This one does not guess. It begins a block
// only for the call that is due, and puts that block either at the end of the order or into the
// gap.
//
//     write 1     |-----------------|
//     write 2       |-----|
//     read -> 1       |---------|
//     read -> 2                        |--|
//
// When `write 2` is due it is placed alone, although a witness needs `write 1` before it. When
// `read -> 1` is due, its block is `write 1, read -> 1`. At the end of the order that block would
// make the last read illegal. But both of its calls were invoked before `write 2` returned, so it
// may go into the gap, and the state stays 2. The witness is `write 1, read -> 1, write 2, read ->
// 2`. With k concurrent writes there are two choices for each, and not one for each subset of them.
//
// Why no witness is lost. A whole block can be moved to just before any other overwrite without
// changing what any call sees, since its own overwrite ignores the state before it and the next
// overwrite erases the state after it. Take a witness that goes on from some configuration, and the
// block in it that holds the due call. The calls of the blocks before that one were invoked by the
// deadline and return after it. So real time lets those blocks lie in the gap that the due block
// opens, and in any later gap until one of their calls is due. They can therefore wait until then.
//
// A call that is always legal, and that no call observes, waits in the same way. When it is due it
// is *buried*: it goes into the gap alone, where the overwrite erases its effect.

#include <algorithm>
#include <utility>

#include "search/search.hpp"

namespace plumbline {
namespace {

/// What earlier candidates of a kind there are. Shifted left by 2, those that are mandatory.
constexpr std::uint8_t early_one = 1;
constexpr std::uint8_t late_one = 2;

}  // namespace

// An overwrite is a candidate only where it can begin the block of the due call.
void Search::gather_timed_candidates() {
  const Timeline& calls = timeline();
  const Deadline deadline = frontier_.deadline();
  const bool has_gap = at_.gap != no_deadline;
  const bool free = at_.mode == Mode::free;
  const bool due_fits_gap = has_gap && calls[deadline].from <= at_.gap;
  const bool due_overwrites = calls[deadline].effect == Effect::overwrite;
  candidates_.clear();
  frontier_.for_each(
      [](const Frontier::Word& word) { return word.pending & ~word.reads; },
      [&](Deadline index) {
        ++overhead_;
        const TimedCall& call = calls[index];
        const bool overwrites = call.effect == Effect::overwrite;
        if (overwrites && (!free || (due_overwrites && index != deadline))) return;
        const bool early = has_gap && call.from <= at_.gap;
        if (in_gap() && !early) return;
        candidates_.push_back({.index = index,
                               .kind = call.kind,
                               .effect = call.effect,
                               .open = false,
                               .now = !in_gap(),
                               .in_gap = in_gap() || (overwrites && early && due_fits_gap),
                               .late = !early});
      });
  std::sort(candidates_.begin(), candidates_.end(),
            [](const Candidate& a, const Candidate& b) { return a.index < b.index; });
  for (Candidate& candidate : candidates_) {
    break_symmetry(candidate, !calls[candidate.index].optional);
  }
  if (plan_.by_invocation) {
    std::sort(candidates_.begin(), candidates_.end(), [&](const Candidate& a, const Candidate& b) {
      return std::pair(calls[a.index].from, calls[a.index].call) <
             std::pair(calls[b.index].from, calls[b.index].call);
    });
  }
}

// The members of an open class are used in the order of their invocations; see break_symmetry().
void Search::gather_open_candidates() {
  if (plan_.bounds != nullptr) {
    const auto allowed = plan_.bounds->allowed(frontier_.deadline(), at_.run);
    for (std::size_t i = allowed.size(); i-- > 0;) gather_open_class(allowed[i].open_class);
    overhead_ += allowed.size() / 2;
    return;
  }
  const std::span<const OpenClass> classes = timeline().open_classes();
  std::uint32_t index = 0;
  for (; index < classes.size() && classes[index].from <= frontier_.deadline(); ++index) {
    gather_open_class(index);
  }
  overhead_ += index / 2;
}

inline void Search::gather_open_class(std::uint32_t index) {
  const Timeline& calls = timeline();
  const TimedCall& due = calls[frontier_.deadline()];
  const OpenClass& open = calls.open_classes()[index];
  const bool overwrites = open.effect == Effect::overwrite;
  if (overwrites && (at_.mode != Mode::free || due.effect == Effect::overwrite)) return;

  const auto has_member = [&](Deadline by) {
    const bool has = calls.has_member(open, used_[index], by);
    ran_out_ |= !has && used_[index] > 0;
    return has;
  };
  if (!has_member(frontier_.deadline())) return;

  const bool wants_gap = in_gap() || (overwrites && at_.gap != no_deadline && due.from <= at_.gap);
  Candidate candidate{.index = index,
                      .kind = open.kind,
                      .effect = open.effect,
                      .open = true,
                      .now = !in_gap(),
                      .in_gap = wants_gap && has_member(at_.gap),
                      .late = false};
  break_symmetry(candidate, false);
  candidates_.push_back(candidate);
}

// Symmetry reduction (Ip and Dill, "Better verification through symmetry", 1996): of two candidates
// of one kind, only the one that returns first is tried, an open call returning last. A witness
// that takes the other can have the two swapped, provided that the one put off can do all that the
// first could. So a call that need not happen never stands in for a mandatory one.
//
// Of two such calls, one that fits the gap need not be saved for a block there: the rest of that
// block can follow it here, and the start of the block then leads to the other call. Only one that
// might have to be buried is saved.
void Search::break_symmetry(Candidate& candidate, bool mandatory) {
  if (!plan_.techniques->symmetry) return;
  KindSeen& kind = kinds_seen_[candidate.kind];
  if (kind.listing != listing_) kind = {.listing = listing_};
  const unsigned rivals = mandatory ? kind.seen >> 2 : kind.seen & (early_one | late_one);
  const unsigned mark = candidate.late ? late_one : early_one;
  kind.seen |= mandatory ? mark | mark << 2 : mark;

  const bool saves_early_one = candidate.late && mandatory &&
                               candidate.effect == Effect::conditional &&
                               plan_.kinds[candidate.kind].always_legal;
  if (saves_early_one ? (rivals & late_one) != 0 : rivals != 0) candidate.now = false;
  if ((rivals & early_one) != 0) candidate.in_gap = false;
}

}  // namespace plumbline
