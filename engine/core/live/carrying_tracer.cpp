#include "live/carrying_tracer.hpp"

#include <algorithm>

namespace plumbline::live {

using cells::CellId;
using cells::Term;

void CarryingTracer::start_unknown(CellId cell, bool is_list) {
  real_.start_within(cell, is_list ? 0 : cells::least_datum, cells::greatest_datum);
}

const CarryingTracer::Special* CarryingTracer::special(CellId cell) const {
  const auto found = std::ranges::find(specials_, cell, &Special::cell);
  return found != specials_.end() ? &*found : nullptr;
}

bool CarryingTracer::is_hidden(CellId cell) const {
  const Special* found = special(cell);
  return found != nullptr && found->list == nullptr;
}

/// What a carried list holds may rule out a way through the step, and hide what that way writes.
void CarryingTracer::note_branch(bool branched) {
  branched_ |= branched;
  if (branched_ && !specials_.empty()) {
    run_.carried.wrote_anywhere.store(true, std::memory_order_relaxed);
  }
}

std::size_t CarryingTracer::choose(std::size_t choices) {
  note_branch(true);
  return real_.choose(choices);
}

CellId CarryingTracer::cell(const cells::Declaration& family, Datum key) {
  const CellId id = real_.cell(family, key);
  if (run_.assuming == Assuming::nothing_at_all) start_unknown(id, family.lists);
  const CarriedFamily* carried = run_.carried.find(family);
  if (carried == nullptr) return id;
  const auto found = carried->cells.find(run_.carried.from(real_, carried->keys, key));
  const CarriedCell* held = found != carried->cells.end() ? &found->second : nullptr;
  // A pooled key may come back in another spelling, so its name is noted as soon as it is carried.
  if (held == nullptr &&
      ((carried->complete && !carried->keys.pooled) ||
       !run_.forgotten.may_hold(name_of_cell(run_.subject, family, key, real_, run_.pool)))) {
    return id;
  }

  if (run_.assuming != Assuming::carried_state) {
    start_unknown(id, family.lists);
  } else if (held == nullptr && !family.lists) {
    run_.miss();
    start_unknown(id, false);
  } else if (family.lists) {
    if (held == nullptr) run_.miss();
    if (special(id) == nullptr) specials_.push_back({id, held, carried->values});
    note_branch(false);
  } else if (held->value.known()) {
    const Datum value = run_.carried.to(real_, carried->values, held->value.lo);
    real_.start_within(id, value, value);
  } else {
    real_.start_within(id, held->value.lo, held->value.hi);
  }
  return id;
}

std::span<const Datum> CarryingTracer::keys(const cells::Declaration& family,
                                            const std::function<bool(Datum, Datum)>& less) {
  const CarriedFamily* carried = run_.carried.find(family);
  if ((carried != nullptr && !carried->complete) || run_.assuming == Assuming::nothing_at_all)
    run_.miss();
  if (carried != nullptr && run_.needs_keys(*carried)) {
    for (const auto& [key, held] : carried->cells) {
      cell(family, run_.carried.to(real_, carried->keys, key));
    }
  }
  return real_.keys(family, less);
}

Term CarryingTracer::read(CellId cell) {
  const Term term = real_.read(cell);
  const Special* found = special(cell);
  return found != nullptr && found->list != nullptr ? real_.plus(term, found->list->value.lo)
                                                    : term;
}

void CarryingTracer::write(CellId cell, Term value) {
  if (run_.early) start_unknown(cell, false);
  real_.write(cell, value);
}

void CarryingTracer::append(CellId list, Datum element) {
  if (run_.early) start_unknown(list, true);
  if (!is_hidden(list)) real_.append(list, element);
}

void CarryingTracer::expect(Term term, Datum value) {
  if (!is_hidden(term.cell)) real_.expect(term, value);
}

bool CarryingTracer::equals(Term term, Datum value) {
  note_branch(true);
  return is_hidden(term.cell) ? real_.choose(2) == 0 : real_.equals(term, value);
}

bool CarryingTracer::at_most(Term term, Datum bound) {
  note_branch(true);
  return is_hidden(term.cell) ? real_.choose(2) == 0 : real_.at_most(term, bound);
}

void CarryingTracer::expect_elements(CellId list, Datum position, std::span<const Datum> elements) {
  const Special* found = special(list);
  if (found == nullptr || position < 0) return real_.expect_elements(list, position, elements);
  if (found->list == nullptr) return;
  const CarriedCell& held = *found->list;
  const Datum length = held.value.lo;
  const Datum earlier = std::clamp<Datum>(length - position, 0, std::ssize(elements));
  if (earlier > 0) run_.carried.note_read(held, position);
  const Datum first_kept = length - std::ssize(held.elements);
  if (earlier > 0 && position < first_kept) run_.miss();
  bool agree = true;
  for (Datum i = std::max<Datum>(first_kept - position, 0); i < earlier; ++i) {
    const Datum kept = held.elements[position + i - first_kept];
    agree &=
        elements[i] ==
        (found->coding.numbering != nullptr ? run_.carried.to(real_, found->coding, kept) : kept);
  }
  if (!agree) real_.expect(Term{}, 1);
  real_.expect_elements(list, std::max<Datum>(position - length, 0), elements.subspan(earlier));
}

}  // namespace plumbline::live
