// What the search keeps in its memo, and when one configuration makes another needless.
//
// Two configurations with the same deadline, states and pending mandatory changes differ only in
// their debts: reads still to place, optional and open calls spent, and how early their gap is. One
// that owes no more in any of these can make every move that the other can. So the other is pruned,
// whether the first has failed or is still being explored: if a witness exists, the expanded
// configuration that is nearest to one would have a nearer successor.

#include <algorithm>

#include "search/search.hpp"

namespace plumbline {
namespace {

using Word = Memo::Word;

Word pack(std::uint32_t high, std::uint32_t low) { return (Word{high} << 32) | low; }

OpenUses::Used unpack_used(Word word) {
  return {static_cast<OpenUses::Set>(word >> 32), static_cast<OpenUses::Set>(word)};
}

/// No gap ranks lowest.
Word gap_rank(Deadline gap) { return static_cast<Deadline>(gap + 1); }

}  // namespace

/// The key is: place, states, pending changes. The debts are: gap, open calls, other calls.
void Search::encode() {
  const std::span<const Frontier::Word> words = frontier_.words();
  Word* const key = encoded_.data();
  Word* const debts = key + words.size() + 2;
  key[0] = pack(frontier_.deadline(), static_cast<unsigned>(at_.mode) * 2 + (at_.thrifty ? 1 : 0));
  key[1] = pack(at_.state, at_.resumed);
  debts[0] = gap_rank(at_.gap);
  debts[1] = pack(at_.used.all, at_.used.late);
  for (std::size_t i = 0; i < words.size(); ++i) {
    key[i + 2] = words[i].pending & ~words[i].reads & ~words[i].optional;
    debts[i + 2] = (words[i].pending & words[i].reads) | (~words[i].pending & words[i].optional);
  }
  chores_ += words.size() / 2;
}

/// The earliest gap that would take the same unplaced calls as the real one.
Deadline Search::effective_gap() const {
  if (at_.gap == no_deadline) return no_deadline;
  Word rank = 0;
  frontier_.for_each([](const Frontier::Word& word) { return word.pending; },
                     [&](Deadline call) {
                       const Deadline from = timeline()[call].from;
                       if (from <= at_.gap) rank = std::max(rank, gap_rank(from));
                     });
  if (rank == 0 && !in_gap()) return no_deadline;
  return static_cast<Deadline>(std::max(rank, gap_rank(timeline().last_open_arrival(at_.gap))) - 1);
}

/// Compares debts other than the gap.
bool Search::dominates(const Word* a, const Word* b) {
  ++chores_;
  const bool strict = !plan_.techniques->dominance;
  for (std::size_t i = 2; i < frontier_.words().size() + 2; ++i) {
    if (strict ? a[i] != b[i] : (a[i] & ~b[i]) != 0) return false;
  }
  if (plan_.counting == Counting::hasty) return true;
  const OpenUses::Used a_used = unpack_used(a[1]);
  const OpenUses::Used b_used = unpack_used(b[1]);
  return uses_.leaves_as_much(a_used, b_used, chores_) &&
         (!strict || uses_.leaves_as_much(b_used, a_used, chores_));
}

bool Search::dominated() {
  encode();
  Word* const debts = encoded_.data() + encoded_.size() / 2;
  bool gap_reduced = false;
  return memo_.any_of(frontier_.deadline(), encoded_.data(), [&](const Word* known) {
    if (known[0] < debts[0] && !gap_reduced) {
      debts[0] = gap_rank(effective_gap());
      gap_reduced = true;
    }
    if (known[0] < debts[0] || !dominates(known, debts)) return false;
    if (plan_.counting == Counting::hasty && !pruned_hastily_) {
      pruned_hastily_ = !uses_.leaves_as_much(unpack_used(known[1]), at_.used, chores_);
    }
    return true;
  });
}

void Search::remember() {
  encode();
  const Word* const debts = encoded_.data() + encoded_.size() / 2;
  memo_.insert(frontier_.deadline(), encoded_.data(),
               [&](const Word* known) { return debts[0] >= known[0] && dominates(debts, known); });
}

}  // namespace plumbline
