#include "cells/step_tracer.hpp"

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "cells/tuning.hpp"

namespace plumbline::cells {
namespace {

/// Thrown through a step that cannot be followed any further.
struct EndOfRun {};

[[noreturn]] void refuse_unlisted_key(const Declaration& family) {
  throw Refusal("model.cells",
                fmt::format("the model lists the keys of `{}`, and also writes to one that depends "
                            "on the plain value of a cell. Name each key of that table before the "
                            "step takes any plain value",
                            family.name));
}

/// `a - b`, held within 64 bits, and whether that is exact.
std::pair<Datum, bool> difference(Datum a, Datum b) {
  Datum result = 0;
  if (!__builtin_sub_overflow(a, b, &result)) return {result, true};
  return {b > 0 ? least_datum : greatest_datum, false};
}

}  // namespace

std::uint32_t StepTracer::family_number(const Declaration& family) {
  for (std::uint32_t number = 0; number < families_.size(); ++number) {
    if (families_[number].declaration.get() == &family) return number;
  }
  for (const Family& other : families_) {
    if (other.declaration->name != family.name) continue;
    throw Refusal("model.cells", fmt::format("the model has two tables named `{}`. Declare each "
                                             "once, as a member of the model",
                                             family.name));
  }
  families_.push_back({.declaration = family.shared_from_this()});
  published_.push_back(0);
  return static_cast<std::uint32_t>(families_.size() - 1);
}

CellId StepTracer::cell(const Declaration& family, Datum key) {
  const std::uint32_t number = family_number(family);
  const std::pair name{std::uint64_t{subject_} << 32 | number, key};
  if (const auto found = numbers_.find(name); found != numbers_.end()) return found->second;
  const auto [least, greatest] = family.initial(*this, key);
  named_.push_back({key, {least, greatest}, number, subject_});
  if (!closed_at_) families_[number].keys.push_back(key);
  return numbers_[name] = static_cast<CellId>(named_.size() - 1);
}

std::span<const Datum> StepTracer::keys(const Declaration& family,
                                        const std::function<bool(Datum, Datum)>& less) {
  const std::uint32_t number = family_number(family);
  Family& listed = families_[number];
  listed.ranged = listed_keys_ = true;
  if (listed.has_unlisted_key) refuse_unlisted_key(family);
  if (listed.sorted < published_[number]) {
    const auto end = listed.keys.begin() + static_cast<std::ptrdiff_t>(published_[number]);
    std::sort(listed.keys.begin(), end, less);
    const auto distinct = listed.keys.erase(std::unique(listed.keys.begin(), end), end);
    listed.sorted = published_[number] = distinct - listed.keys.begin();
  }
  return {listed.keys.data(), listed.sorted};
}

std::vector<CellId> StepTracer::adopt(const StepTracer& other) {
  for (const Family& family : other.families_) {
    const std::uint32_t number = family_number(*family.declaration);
    families_[number].ranged |= family.ranged;
  }
  std::vector<CellId> numbers(other.size());
  for (CellId theirs = 0; theirs < other.size(); ++theirs) {
    const Named& name = other.named(theirs);
    subject_ = name.subject;
    numbers[theirs] = cell(other.declaration(theirs), name.key);
    named_[numbers[theirs]].initial = name.initial;
  }
  return numbers;
}

bool StepTracer::publish_keys() {
  bool news = false;
  for (std::size_t number = 0; number < families_.size(); ++number) {
    const std::size_t keys = families_[number].keys.size();
    news |= std::exchange(published_[number], keys) < keys && families_[number].ranged;
  }
  return news;
}

std::unique_ptr<Numbering>& StepTracer::numbering(const void* tag) {
  for (auto& [held, numbers] : numberings_) {
    if (held == tag) return numbers;
  }
  return numberings_.emplace_back(tag, nullptr).second;
}

StepTracer::Touch& StepTracer::touch(CellId cell) {
  const std::uint32_t at = named_[cell].touch;
  if (at < touches_.size() && touches_[at].cell == cell) return touches_[at];
  named_[cell].touch = static_cast<std::uint32_t>(touches_.size());
  const bool is_list = declaration(cell).lists;
  const Range start = seed_ != nullptr ? (*seed_)(cell) : is_list ? Range{.lo = 0} : Range{};
  return touches_.emplace_back(Touch{cell, false, false, start, {cell, 0}});
}

Term StepTracer::read(CellId cell) {
  Touch& touched = touch(cell);
  touched.read |= touched.now.cell == cell;
  return touched.now;
}

void StepTracer::write(CellId cell, Term value) {
  if (closed_at_ && cell >= *closed_at_) {
    Family& family = families_[named_[cell].family];
    if (!family.has_unlisted_key && std::ranges::count(family.keys, named_[cell].key) == 0) {
      family.has_unlisted_key = true;
    }
    if (family.ranged && family.has_unlisted_key) refuse_unlisted_key(*family.declaration);
  }
  Touch& touched = touch(cell);
  touched.written = true;
  touched.now = value;
}

Term StepTracer::plus(Term term, Datum amount) {
  return {term.cell, checked_sum(term.offset, amount)};
}

void StepTracer::append(CellId list, Datum element) {
  write(list, plus(read(list), 1));
  appends_.emplace_back(list, element);
}

bool StepTracer::excluded(CellId cell, Datum value) const {
  return std::ranges::count(exclusions_, std::pair{cell, value}) > 0;
}

/// A run that is dead goes on with the values that it had, and is then thrown away.
void StepTracer::narrow(Touch& touched, Range range) {
  const Range both{std::max(touched.start.lo, range.lo), std::min(touched.start.hi, range.hi)};
  if (both.lo > both.hi || (both.known() && excluded(touched.cell, both.lo))) {
    dead_ = true;
  } else {
    touched.start = both;
  }
}

void StepTracer::expect(Term term, Datum value) {
  const auto [start, exact] = difference(value, term.offset);
  if (term.cell == no_cell || !exact) {
    dead_ |= start != 0 || !exact;
  } else {
    narrow(touch(term.cell), Range::only(start));
  }
}

void StepTracer::expect_elements(CellId list, Datum position, std::span<const Datum> elements) {
  if (elements.empty()) return;
  dead_ |= position < 0;
  const Datum appended = read(list).offset;
  narrow(touch(list), {.lo = checked_sum(position, std::ssize(elements) - appended)});
  seen_.push_back({list, position, data_.size(), elements.size()});
  data_.insert(data_.end(), elements.begin(), elements.end());
}

std::size_t StepTracer::fork(std::size_t choices) {
  if (dead_ || !forking_) throw EndOfRun();
  if (depth_ == forks_.size()) forks_.push_back({0, choices});
  return forks_[depth_++].taken;
}

std::size_t StepTracer::choose(std::size_t choices) {
  dead_ |= choices == 0;
  return choices > 1 ? fork(choices) : 0;
}

bool StepTracer::equals(Term term, Datum value) {
  const auto [start, exact] = difference(value, term.offset);
  if (term.cell == no_cell || !exact) return exact && start == 0;
  Touch& touched = touch(term.cell);
  if (!touched.start.has(start) || excluded(term.cell, start)) return false;
  if (touched.start.known()) return true;
  if (++tests_ > most_tests_a_step) throw EndOfRun();
  if (fork(2) == 0) {
    narrow(touched, Range::only(start));
    return true;
  }
  exclusions_.emplace_back(term.cell, start);
  return false;
}

bool StepTracer::at_most(Term term, Datum bound) {
  if (term.cell == no_cell) return term.offset <= bound;
  const auto [most, exact] = difference(bound, term.offset);
  Touch& touched = touch(term.cell);
  if (!exact) return most == greatest_datum;
  if (touched.start.hi <= most || touched.start.lo > most) return touched.start.hi <= most;
  if (++tests_ > most_tests_a_step) throw EndOfRun();
  const bool above = fork(2) == 0;
  narrow(touched, above ? Range{.lo = most + 1} : Range{.hi = most});
  return !above;
}

Datum StepTracer::value(Term term) {
  if (term.cell == no_cell) return term.offset;
  const Range start = touch(term.cell).start;
  if (!start.known()) throw EndOfRun();
  return checked_sum(start.lo, term.offset);
}

/// Returns whether the run came to its end and is legal.
bool StepTracer::run(CallId call, bool answered) {
  touches_.clear();
  exclusions_.clear();
  appends_.clear();
  seen_.clear();
  data_.clear();
  depth_ = tests_ = 0;
  dead_ = opaque_ = false;
  try {
    Legal legal = program_.step(cells_, call, answered);
    // The model's reason is the cause only if every run ends with it.
    if (dead_ || (reason_ && *reason_ != legal.reason)) legal.reason.clear();
    reason_ = std::move(legal.reason);
    return legal.legal && !dead_;
  } catch (const EndOfRun&) {
    opaque_ = !dead_;
    reason_ = "";
    return false;
  }
}

void StepTracer::list_guards() {
  guards_.clear();
  for (const Touch& touched : touches_) {
    const bool is_list = declaration(touched.cell).lists;
    if (!touched.read || touched.start == (is_list ? Range{.lo = 0} : Range{})) continue;
    guards_.push_back({touched.cell, false, touched.start});
  }
  for (const auto& [cell, value] : exclusions_) {
    if (touch(cell).start.has(value)) guards_.push_back({cell, true, Range::only(value)});
  }
}

Path StepTracer::finish(Arena& arena) {
  list_guards();
  writes_.clear();
  for (const Touch& touched : touches_) {
    if (!touched.written) continue;
    Write made{touched.cell, touched.now.cell, touched.now.offset};
    if (!made.is_constant() && touch(made.source).start.known()) {
      made = {made.cell, no_cell, checked_sum(touch(made.source).start.lo, made.offset)};
    }
    const bool idle = made.is_constant() ? touched.read && touched.start == Range::only(made.offset)
                                         : made.source == made.cell && made.offset == 0;
    if (!idle) writes_.push_back(made);
  }

  lists_.clear();
  const std::size_t seen_data = data_.size();
  for (const Write& made : appends_.empty() ? std::span<const Write>() : writes_) {
    data_.resize(seen_data);
    for (const auto& [list, element] : appends_) {
      if (list == made.cell) data_.push_back(element);
    }
    const auto appended = std::span<const Datum>(data_).subspan(seen_data);
    if (!appended.empty()) lists_.push_back({made.cell, true, 0, arena.keep(appended)});
  }
  for (const Seen& seen : seen_) {
    const auto elements = std::span<const Datum>(data_).subspan(seen.begin, seen.size);
    lists_.push_back({seen.list, false, seen.position, arena.keep(elements)});
  }
  return {arena.keep(guards_), arena.keep(writes_), arena.keep(lists_)};
}

// What a step expects before its first fork, it expects on every path.
Action StepTracer::opaque_action(CallId call, bool answered, Arena& arena) {
  const bool read_only = program_.read_only(call, answered);
  forking_ = false;
  if (!forks_.empty()) run(call, answered);
  list_guards();
  paths_.assign(1, {.guards = arena.keep(guards_)});
  return {arena.keep(paths_), true, read_only};
}

Action StepTracer::trace(CallId call, bool answered, std::uint32_t subject, const Seed* seed,
                         Arena& arena, Meter& meter) {
  subject_ = subject;
  seed_ = seed;
  listed_keys_ = false;
  forking_ = true;
  reason_.reset();
  forks_.clear();
  paths_.clear();
  for (std::size_t runs = 1;; ++runs) {
    program_.is_foreign() ? meter.foreign_step() : meter.step();
    const bool legal = run(call, answered);
    if (opaque_ || (seed == nullptr && runs > most_runs_a_step)) {
      if (seed != nullptr) return {.opaque = true, .read_only = false};
      return opaque_action(call, answered, arena);
    }
    if (legal) {
      const Path path = finish(arena);
      // For a call that need not happen, doing nothing is the same as not happening.
      if (answered || !path.writes.empty()) paths_.push_back(path);
    }
    while (!forks_.empty() && ++forks_.back().taken == forks_.back().choices) forks_.pop_back();
    if (forks_.empty()) break;
  }
  const auto only_reads = [](const Path& path) { return path.writes.empty(); };
  return {arena.keep(paths_), false, std::ranges::all_of(paths_, only_reads)};
}

std::vector<CellId> StepTracer::touched() const {
  std::vector<CellId> cells;
  for (const Touch& each : touches_) {
    if (each.read) cells.push_back(each.cell);
  }
  return cells;
}

std::size_t StepTracer::bytes() const {
  std::size_t total = named_.capacity() * (sizeof(Named) + sizeof(Datum)) +
                      numbers_.bucket_count() * sizeof(decltype(numbers_)::value_type);
  for (const auto& [tag, numbers] : numberings_) total += numbers ? numbers->bytes() : 0;
  return total;
}

}  // namespace plumbline::cells
