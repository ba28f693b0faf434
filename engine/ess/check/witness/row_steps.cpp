// The kinds of call, and the cache of steps.
//
// Calls that differ only in their names mostly behave alike. So a step is first interpreted with a
// distinct unknown for each name, and is cached under the pattern of which names are equal. If the
// interpreter learnt anything of those unknowns, the step depends on what the names are, and is
// interpreted with the real ones each time.

#include "check/witness/row_steps.hpp"

#include <algorithm>

#include <boost/container/static_vector.hpp>

#include "interpret/unknowns.hpp"

namespace plumbline::ess::witness {
namespace {

/// What partitions share is dropped once it takes this many bytes.
constexpr std::size_t most_shared_step_bytes = std::size_t{16} << 20;
constexpr std::size_t many_names = 1024;
/// The unknowns for n names need n^2 / 2 relations that keep them apart.
constexpr std::size_t most_numbered_names = 8;

/// Numbers the names of one step from `small_integers`, in the order in which they come.
class NameNumbers {
 public:
  explicit NameNumbers(const ValuePool& pool) : pool_(pool) {}

  Name number(Name name) {
    if (name <= null_id) return name;
    const auto place =
        static_cast<Name>(std::find(names_.begin(), names_.end(), name) - names_.begin());
    if (place == names_.size()) {
      usable_ &= place < most_numbered_names && pool_.type(name) == Value::Type::string;
      if (usable_) names_.push_back(name);
    }
    return small_integers + place;
  }
  /// Appends four bits to a pattern.
  std::uint32_t extend(std::uint32_t pattern, Name name) {
    return pattern << 4 | (name <= null_id ? name : number(name) - small_integers + 2);
  }
  [[nodiscard]] Name name(Name number) const {
    return number <= null_id ? number : names_[number - small_integers];
  }
  [[nodiscard]] Index size() const { return static_cast<Index>(names_.size()); }
  [[nodiscard]] bool usable() const { return usable_; }

 private:
  const ValuePool& pool_;
  boost::container::static_vector<Name, most_numbered_names> names_;
  bool usable_ = true;
};

}  // namespace

RowSteps::RowSteps(const Analysis& analysis, const Accesses& accesses, Watch& watch)
    : analysis_(analysis),
      accesses_(accesses),
      meter_(watch, unlimited_steps, [this] { return bytes(); }) {}

std::size_t RowSteps::bytes() const {
  return held_bytes_ + names_.bytes() + kind_numbers_.bytes() + cached_kinds_.bytes() +
         state_numbers_.bytes() + questions_.bytes() + answers_.capacity() * sizeof(Answer) +
         answered_cells_.capacity() * sizeof(Cell);
}

void RowSteps::begin() {
  // Clearing takes time in proportion to the most that the pool has held.
  if (names_.size() > many_names) names_ = {};
  names_.clear();
  missed_.clear();
  if (!states_.empty() && bytes() < most_shared_step_bytes) return;
  kinds_.clear();
  kind_numbers_.clear();
  cached_kinds_ = {};
  state_numbers_.clear();
  questions_ = {};
  answers_ = std::vector<Answer>();
  answered_cells_ = std::vector<Cell>();
  held_bytes_ = 0;
  states_.assign(no_row + 1, {});
  for (const RowAccess& entity : accesses_.entities) kinds_.push_back({{}, &entity.opening, false});
}

Name RowSteps::name_of(ValueId recorded) {
  const ValuePool& values = analysis_.calls.history().values;
  return values.type(recorded) == Value::Type::string ? names_.intern_string(values.text(recorded))
                                                      : names_.intern(values.value(recorded));
}

Index RowSteps::number(CallKind call, const CallAccess& access) {
  std::vector<bool> unknown = analysis_.read.inputs[call.shape.command];
  for (const Slot& slot : access.slots) {
    if (slot.input.field == none || !slot.input.members.empty()) continue;
    unknown[slot.input.field] = false;
    if (call.input && !(*call.input)[slot.input.field].is_null())
      (*call.input)[slot.input.field] = undetermined();
  }
  const auto known =
      static_cast<Index>(accesses_.entities.size() + kind_numbers_.number(call.key()));
  if (known < kinds_.size()) return known;
  held_bytes_ += sizeof(KnownKind) + 64 * (call.published.size() + unknown.size());
  const bool concrete = call.input || std::count(unknown.begin(), unknown.end(), true) == 0;
  kinds_.push_back({std::move(call), &access, concrete});
  return known;
}

Index RowSteps::read_call(CallId call, const CallAccess& access, Names& names) {
  meter_.step();
  const Calls& calls = analysis_.calls;
  const Entry entry = entry_of(calls.history(), call);
  const bool named = access.entity != none && !calls.shape(call).anonymous;
  std::uint64_t slots = 0;
  bool plain = true;
  for (const Slot& slot : access.slots) {
    plain &= slot.input.members.empty() && (slot.input.field == none || slot.input.field < 64);
    if (plain && slot.input.field != none) slots |= std::uint64_t{1} << slot.input.field;
  }
  Index* const cached =
      plain ? cached_kinds_.find(analysis_.kind_reader, entry, analysis_.read, slots, input_)
            : nullptr;
  // Equal structures and lists may be spelled differently, and one name must have one spelling.
  const auto is_scalar = [&](const Slot& slot) {
    return slot.input.field == none || input_.empty() ||
           calls.history().values.type(input_[slot.input.field]) < Value::Type::array;
  };
  if (cached != nullptr && std::ranges::all_of(access.slots, is_scalar)) {
    if (*cached == none)
      *cached = number(analysis_.kind_reader.kind_of(entry, analysis_.read), access);
    names.push_back(named ? name_of(calls.subjects()[call]) : absent);
    for (const Slot& slot : std::span(access.slots).subspan(1)) {
      names.push_back(slot.input.field == none ? names_.intern(slot.literal)
                      : input_.empty()         ? absent
                                               : name_of(input_[slot.input.field]));
    }
    return *cached;
  }
  const std::optional<std::vector<Value>> input = calls.input(call);
  names.push_back(named ? names_.intern(identity_of(calls.system(), access.entity,
                                                    calls.name_of(calls.subjects()[call])))
                        : absent);
  for (const Slot& slot : std::span(access.slots).subspan(1)) {
    names.push_back(
        slot.input.field == none ? names_.intern(slot.literal)
        : input ? names_.intern(follow((*input)[slot.input.field], slot.input.members, nullptr))
                : absent);
  }
  return number(analysis_.kind_reader.kind_of(entry, analysis_.read), access);
}

std::size_t RowSteps::step(Index kind, const Names& names, std::span<const HeldRow> rows,
                           std::vector<Cell>& out, Meter& budget) {
  const auto with_real_names = [&] {
    return interpret(kind, names, rows, none, out, budget).value_or(0);
  };
  if (accesses_.has_timestamp_names || std::max(names.size(), rows.size()) > most_numbered_names ||
      !kinds_[kind].call.published.empty() || kinds_[kind].access->opens) {
    return with_real_names();
  }
  NameNumbers numbers(names_);
  std::uint32_t pattern = 0;
  for (const Name name : names) pattern = numbers.extend(pattern, name);
  interning::Triple part{none, kind, pattern};
  for (const HeldRow& row : rows) {
    pattern = numbers.extend(row.entity, row.identity);
    for (const Name name : row.cell.names) pattern = numbers.extend(pattern, name);
    part = {questions_.number(part), row.cell.state, pattern};
  }
  if (!numbers.usable()) return with_real_names();
  const Index question = questions_.number(part);
  if (question >= answers_.size()) answers_.resize(questions_.size());
  if (answers_[question].status == Answer::Status::not_asked) {
    Names numbered;
    for (const Name name : names) numbered.push_back(numbers.number(name));
    std::vector<HeldRow> numbered_rows(rows.begin(), rows.end());
    for (HeldRow& row : numbered_rows) {
      row.identity = numbers.number(row.identity);
      for (Name& name : row.cell.names) name = numbers.number(name);
    }
    const std::size_t begin = answered_cells_.size();
    const auto count =
        interpret(kind, numbered, numbered_rows, numbers.size(), answered_cells_, meter_);
    answers_[question] = {count ? Answer::Status::known : Answer::Status::depends_on_names,
                          static_cast<std::uint32_t>(count.value_or(0)), begin};
  }
  const Answer& answer = answers_[question];
  if (answer.status == Answer::Status::depends_on_names) return with_real_names();
  for (Cell cell : std::span(answered_cells_).subspan(answer.begin, answer.count * rows.size())) {
    for (Name& name : cell.names) name = numbers.name(name);
    out.push_back(cell);
  }
  return answer.count;
}

Row RowSteps::row_of(const HeldRow& held) const {
  Row row = states_[held.cell.state].row;
  row[identity_field] = names_.value(held.identity);
  const std::vector<Index>& fields = accesses_.entities[held.entity].name_fields;
  for (std::size_t k = 0; k < fields.size(); ++k) row[fields[k]] = names_.value(held.cell.names[k]);
  return row;
}

}  // namespace plumbline::ess::witness
