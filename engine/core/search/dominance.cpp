// What the search keeps in its memo, and when one configuration makes another needless.
//
// Two configurations with the same deadline, states and pending mandatory changes differ only in
// their debts: reads still to place, optional and open calls spent, and how early their gap is. One
// that owes no more in any of these can make every move that the other can. So the other is pruned,
// whether the first has failed or is still being explored: if a witness exists, the expanded
// configuration that is nearest to one would have a nearer successor. This is the antichain method
// (De Wulf, Doyen, Henzinger and Raskin, "Antichains: a new algorithm for checking universality of
// finite automata", 2006).

#include "search/search.hpp"

namespace plumbline {
namespace {

using Word = Memo::Word;

Word pack(std::uint32_t high, std::uint32_t low) { return (Word{high} << 32) | low; }

std::uint32_t high(Word word) { return static_cast<std::uint32_t>(word >> 32); }
std::uint32_t low(Word word) { return static_cast<std::uint32_t>(word); }

}  // namespace

/// The key is: place, states, pending changes. The debts are: gap and open calls, other calls.
void Search::encode() {
  const std::span<const Frontier::Word> words = frontier_.words();
  Word* const key = encoded_.data();
  Word* const debts = key + words.size() + 2;
  key[0] =
      pack(frontier_.deadline(), static_cast<unsigned>(at_.mode) * 2 + (at_.defers_open ? 1 : 0));
  key[1] = pack(at_.state, at_.resumed);
  debts[0] = pack(at_.gap + 1, at_.used);  // no gap wraps round to the lowest
  for (std::size_t i = 0; i < words.size(); ++i) {
    key[i + 2] = words[i].pending & ~words[i].reads & ~words[i].optional;
    debts[i + 1] = (words[i].pending & words[i].reads) | (~words[i].pending & words[i].optional);
  }
  overhead_ += words.size() / 2;
}

bool Search::dominates(const Word* a, const Word* b) {
  ++overhead_;
  const bool strict = !plan_.techniques->dominance;
  if (strict ? high(a[0]) != high(b[0]) : high(a[0]) < high(b[0])) return false;
  for (std::size_t i = 1; i <= frontier_.words().size(); ++i) {
    if (strict ? a[i] != b[i] : (a[i] & ~b[i]) != 0) return false;
  }
  if (plan_.counting == Counting::under) return true;
  return uses_.within(low(a[0]), low(b[0]), overhead_) &&
         (!strict || uses_.within(low(b[0]), low(a[0]), overhead_));
}

bool Search::dominated() {
  encode();
  const Word* const debts = encoded_.data() + frontier_.words().size() + 2;
  return memo_.any_of(frontier_.deadline(), encoded_.data(), [&](const Word* known) {
    if (!dominates(known, debts)) return false;
    if (plan_.counting == Counting::under && !pruned_inexactly_) {
      pruned_inexactly_ = !uses_.within(low(known[0]), at_.used, overhead_);
    }
    return true;
  });
}

void Search::remember() {
  encode();
  const Word* const debts = encoded_.data() + frontier_.words().size() + 2;
  memo_.insert(frontier_.deadline(), encoded_.data(),
               [&](const Word* known) { return dominates(debts, known); });
}

}  // namespace plumbline
