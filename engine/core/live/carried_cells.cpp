#include "live/carried_cells.hpp"

#include <algorithm>
#include <tuple>

#include "cells/words.hpp"

namespace plumbline::live {
namespace {

std::size_t bytes_of(const CarriedCell& cell) {
  return 3 * sizeof(std::pair<Datum, CarriedCell>) / 2 + cell.elements.capacity() * sizeof(Datum);
}

/// Keeps twice as much as calls have looked back, and at least `least` elements.
void trim(CarriedCell& list, std::size_t least) {
  const auto kept = std::max(least, 2 * static_cast<std::size_t>(std::exchange(list.lookback, 0)));
  if (list.elements.size() <= 2 * kept) return;
  list.elements = {list.elements.end() - static_cast<std::ptrdiff_t>(kept), list.elements.end()};
}

}  // namespace

const CarriedFamily* CarriedCells::find(const cells::Declaration& family) const {
  const auto found = std::ranges::find(families_, family.name, &CarriedFamily::name);
  return found != families_.end() ? &*found : nullptr;
}

CarriedFamily& CarriedCells::open(const cells::Declaration& family) {
  const auto found = std::ranges::find(families_, family.name, &CarriedFamily::name);
  if (found != families_.end()) return *found;
  return families_.emplace_back(
      CarriedFamily{family.name, family.lists, family.key_coding(), family.value_coding()});
}

std::unique_ptr<cells::Numbering>& CarriedCells::slot(Numberings& numberings, const void* tag) {
  const auto found = std::ranges::find(numberings, tag, &Numberings::value_type::first);
  return (found != numberings.end() ? *found : numberings.emplace_back(tag, nullptr)).second;
}

Datum CarriedCells::from(cells::Tracer& tracer, cells::Coding coding, Datum datum) const {
  if (coding.numbering == nullptr) return datum;
  const std::lock_guard lock(mutex_);
  if (!numberings_) numberings_ = std::make_unique<Numberings>();
  return tracer.numbering(coding.numbering)->copy(datum, slot(*numberings_, coding.numbering));
}

Datum CarriedCells::to(cells::Tracer& tracer, cells::Coding coding, Datum datum) const {
  if (coding.numbering == nullptr) return datum;
  const std::lock_guard lock(mutex_);
  return slot(*numberings_, coding.numbering)->copy(datum, tracer.numbering(coding.numbering));
}

void CarriedCells::note_read(const CarriedCell& list, Datum position) const {
  const std::lock_guard lock(mutex_);
  list.lookback = std::max(list.lookback, list.value.lo - position);
}

/// `renumbered` takes a Coding and a Datum, and gives the new Datum.
template <class Renumber>
void CarriedCells::renumber(Renumber renumbered) {
  for (CarriedFamily& family : families_) {
    decltype(family.cells) moved;
    moved.reserve(family.cells.size());
    for (auto& [key, cell] : family.cells) {
      for (Datum& element : cell.elements) element = renumbered(family.values, element);
      if (!family.lists && cell.value.known()) {
        cell.value = cells::Range::only(renumbered(family.values, cell.value.lo));
      }
      moved.emplace(renumbered(family.keys, key), std::move(cell));
    }
    family.cells = std::move(moved);
  }
}

void CarriedCells::move_values(PoolCopier& copier) {
  renumber([&](cells::Coding coding, Datum datum) -> Datum {
    return coding.pooled ? copier(static_cast<ValueId>(datum)) : datum;
  });
}

/// Drops the values that no cell holds any more, once they may be half of all. Returns the bytes.
std::size_t CarriedCells::collect_numberings() {
  const auto bytes = [&] {
    std::size_t total = 0;
    for (const auto& [tag, numbering] : *numberings_) total += numbering->bytes();
    return total;
  };
  if (!numberings_) return 0;
  if (bytes() <= 2 * live_numbering_bytes_) return bytes();
  const std::unique_ptr<Numberings> old =
      std::exchange(numberings_, std::make_unique<Numberings>());
  renumber([&](cells::Coding coding, Datum datum) {
    if (coding.numbering == nullptr) return datum;
    return slot(*old, coding.numbering)->copy(datum, slot(*numberings_, coding.numbering));
  });
  return live_numbering_bytes_ = bytes();
}

std::size_t CarriedCells::grow_older(std::size_t bytes, NameSet& forgotten) {
  std::size_t held = sizeof *this + families_.size() * 4 * sizeof(CarriedFamily);
  for (CarriedFamily& family : families_) {
    for (auto& [key, cell] : family.cells) {
      trim(cell, bytes / 4 / sizeof(Datum));
      held += bytes_of(cell);
    }
  }
  if (held > bytes) {
    std::vector<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, CarriedFamily*, Datum>>
        idle;
    for (CarriedFamily& family : families_) {
      for (const auto& [key, cell] : family.cells) {
        if (cell.used == age_) continue;
        idle.emplace_back(cell.used, cell.name.stem, cell.name.number, &family, key);
      }
    }
    std::ranges::sort(idle);
    for (const auto& [used, stem, number, family, key] : idle) {
      if (held <= bytes / 4 * 3) break;
      held -= bytes_of(family->cells[key]);
      forgotten.insert({stem, number});
      family->cells.erase(key);
      family->complete = false;
    }
  }
  ++age_;
  return held + collect_numberings();
}

Name name_of_cell(const SubjectPast& subject, const cells::Declaration& family, Datum key,
                  cells::Tracer& tracer, const ValuePool& pool) {
  const std::uint64_t scope = hash_bytes(family.name.data(), family.name.size(), subject.scope);
  const cells::Coding coding = family.key_coding();
  const auto id = static_cast<ValueId>(key);
  if (coding.pooled && (id < pool.size() || id >= small_integers)) return name_of(scope, pool, id);
  if (!coding.pooled && coding.numbering == nullptr) {
    return {scope, static_cast<std::uint64_t>(key)};
  }
  return name_of(scope, cells::key_text(family.show_key(tracer, key).value_or(Value())));
}

}  // namespace plumbline::live
