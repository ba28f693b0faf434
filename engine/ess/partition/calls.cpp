// Codes each call by its command and answer, in parallel, and then reads the details of the few
// that have any.

#include "partition/calls.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <plumbline/detail/partitions.hpp>
#include <plumbline/refusal.hpp>

#include "interpret/values.hpp"
#include "ir/guard.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

constexpr std::size_t calls_a_task = 1 << 15;

/// A number for each of a few names of a pool, and 0 for all its other values.
class NameTable {
 public:
  struct Lookup {
    const Index* numbers;
    ValueId last;
    Index operator()(ValueId id) const { return numbers[std::min(id, last)]; }
  };

  void set(std::optional<ValueId> id, Index number) {
    if (!id) return;
    if (*id + 1 >= numbers_.size()) numbers_.resize(*id + 2);
    numbers_[*id] = number;
  }
  [[nodiscard]] Lookup lookup() const {
    return {numbers_.data(), static_cast<ValueId>(numbers_.size() - 1)};
  }

 private:
  std::vector<Index> numbers_{0};
};

/// Whether an empty subject_key says that the subject was not recorded, rather than naming it.
bool empty_is_unrecorded(const System& system, const Command& command, const Naming& naming,
                         const CallShape& shape) {
  if (naming.addresses.empty() || naming.manifold) return true;
  const auto creates = [](const Outcome& outcome) {
    return outcome.subject.effect == Effect::creates;
  };
  if (shape.outcome == none) {
    return !naming.may_be_empty ||
           std::any_of(command.outcomes.begin(), command.outcomes.end(), creates);
  }
  if (command.subject) return !has_textual_identity(system, command.subject.entity);
  return !naming.may_be_empty || !creates(command.outcomes[shape.outcome]);
}

/// Refuses the parts of a record that the specification gives no meaning, and so nothing would
/// check.
void refuse_stray_details(const Calls& calls, const EssDetail& detail) {
  const ValuePool& values = calls.history().values;
  const auto refuse = [&](const std::string& fault) {
    throw Refusal("check.stray-detail", calls.history().place(detail.call) + " " + fault);
  };
  if (calls.codes()[detail.call] == Calls::view_read) {
    if (!values.items(detail.events).empty()) refuse("reads a view, and has `events`");
    return;
  }
  if (!values.items(detail.rows).empty()) refuse("calls a command, and has `rows`");
  const Command& command = calls.command(detail.call);
  for (const ValueId name : values.items(detail.arranged)) {
    if (index_of(command.outcomes, values.text(name)) == none)
      refuse("arranges " + excerpt(values.text(name)) + ", which is no outcome of its command");
  }
}

}  // namespace

Calls::Calls(const System& system, const History& history)
    : system_(system), history_(history), nobody_(history.values.find("").value_or(absent)) {
  list_shapes();
  code_calls();
  fold_uuids();
  read_details();
  for (Index shape = 0; shape < shapes_.size(); ++shape) {
    if (occurs(shape)) usage_.called[shapes_[shape].command] = true;
  }
  for (const View& view : system.views)
    usage_.read.push_back(has_reads() && history.values.find(view.name).has_value());
  mark_ill_typed_subjects();
}

void Calls::list_shapes() {
  for (const Command& command : system_.commands) {
    const Naming& naming = namings_.emplace_back(naming_of(system_, command));
    std::vector<InputField>& fields = inputs_.emplace_back();
    for (const Field& field :
         command.unsupported.empty() ? std::span(command.input) : std::span<const Field>())
      fields.push_back(
          {history_.values.find(field.name), field.type, admits_every_text(system_, field.type)});
    const auto first = static_cast<Index>(shapes_.size());
    first_shape_.push_back(first);
    // The unanswered call, an undeclared answer, and then each outcome.
    for (Index answer = 0; answer < command.outcomes.size() + 2; ++answer) {
      CallShape shape{.command = static_cast<Index>(namings_.size() - 1),
                      .outcome = answer < 2 ? none : answer - 2,
                      .undeclared = answer == 1,
                      .unanswered = first};
      shapes_.push_back(shape);
      shape.anonymous = empty_is_unrecorded(system_, command, naming, shape);
      if (shape.anonymous || answer == 0) ++shape.unanswered;
      shapes_.push_back(shape);
    }
  }
  occurs_.resize(shapes_.size() + 1);
  usage_.called.resize(system_.commands.size());
  usage_.publishes.resize(system_.commands.size());
}

void Calls::code_calls() {
  // A table with a row for each operation and a column for each answer that the history has.
  NameTable rows;
  NameTable columns;
  columns.set(absent, 1);
  std::map<std::string_view, Index> answers;
  for (const Command& command : system_.commands) {
    for (const Outcome& outcome : command.outcomes) {
      if (!history_.values.find(outcome.name)) continue;
      const auto column = answers.try_emplace(outcome.name, answers.size() + 2).first;
      columns.set(history_.values.find(outcome.name), column->second);
    }
  }
  const std::size_t width = answers.size() + 2;
  constexpr Code refused = view_read - 1;
  std::vector<Code> table(width, refused);
  table.resize(2 * width, view_read);
  for (const View& view : system_.views)
    rows.set(history_.values.find(view.name), static_cast<Index>(width));
  for (Index i = 0; i < system_.commands.size(); ++i) {
    const Command& command = system_.commands[i];
    if (!command.unsupported.empty() || !history_.values.find(command.name)) continue;
    const std::size_t row = table.size();
    rows.set(history_.values.find(command.name), static_cast<Index>(row));
    table.resize(row + width, first_shape_[i] + 2);
    table[row + 1] = first_shape_[i];
    for (Index outcome = 0; outcome < command.outcomes.size(); ++outcome) {
      const auto column = answers.find(command.outcomes[outcome].name);
      if (column != answers.end()) table[row + column->second] = first_shape_[i] + 2 * outcome + 4;
    }
  }

  codes_.resize(history_.size());
  std::atomic<bool> any_refused = false;
  std::atomic<bool> any_input = false;
  const auto code_range = [&](const tbb::blocked_range<std::size_t>& range) {
    // Copies, which the compiler can keep in registers.
    const NameTable::Lookup row_of = rows.lookup();
    const NameTable::Lookup column_of = columns.lookup();
    const Code* const cells = table.data();
    const ValueId* const operation = history_.operation.data();
    const ValueId* const output = history_.output.data();
    const ValueId* const key = history_.key.data();
    const ValueId* const input = history_.input.data();
    const ValueId nobody = nobody_;
    std::vector<std::size_t> seen(occurs_.size());
    ValueId inputs = absent;
    for (std::size_t call = range.begin(), end = range.end(); call < end; ++call) {
      Code code = cells[row_of(operation[call]) + column_of(output[call])];
      if (code >= refused) [[unlikely]] {
        if (code == refused) any_refused = true;
        seen.back() = 1;
      } else {
        code += static_cast<Code>((key[call] == nobody) | (key[call] == absent));
        seen[code] = 1;
        inputs |= input[call];
      }
      codes_[call] = code;
    }
    if (inputs != absent) any_input = true;
    for (std::size_t shape = 0; shape < seen.size(); ++shape) {
      if (seen[shape] != 0) std::atomic_ref(occurs_[shape]).store(1, std::memory_order_relaxed);
    }
  };
  const tbb::blocked_range<std::size_t> all(0, codes_.size(), calls_a_task);
  if (all.is_divisible()) {
    tbb::parallel_for(all, code_range);
  } else {
    code_range(all);
  }
  if (any_refused)
    refuse(static_cast<CallId>(std::find(codes_.begin(), codes_.end(), refused) - codes_.begin()));
  usage_.all_inputs = any_input;
}

void Calls::refuse(CallId call) const {
  const std::string name(history_.values.text(history_.operation[call]));
  const std::string start = history_.place(call) + " calls " + excerpt(name) + ", which ";
  if (const Index command = index_of(system_.commands, name); command != none) {
    throw Refusal("check.model-undetermined",
                  start + "cannot be executed: it " + system_.commands[command].unsupported);
  }
  std::string hint;
  for (const Command& command : system_.commands) {
    if (command.name.ends_with("." + name))
      hint = "; names are written in full, as `" + command.name + "`";
  }
  throw Refusal("check.unknown-operation",
                start + "is neither a command nor a view of the specification" + hint);
}

void Calls::read_details() {
  if (has_reads()) {
    Column<ValueId>& subjects = own_subjects();
    for (CallId call = 0; call < codes_.size(); ++call) {
      if (codes_[call] == view_read) subjects[call] = left_out;
    }
  }
  for (CallId call = 0, end = usage_.all_inputs ? static_cast<CallId>(codes_.size()) : 0;
       call < end; ++call) {
    if (codes_[call] == view_read) continue;
    if (history_.input[call] == absent || history_.input[call] == null_id) {
      usage_.all_inputs = false;
      continue;
    }
    if (codes_[call] % 2 == 1) name_from_input(call);
    codes_[call] |= detailed;
  }
  if (!history_.ess) return;
  std::map<CallId, CallId> firsts;
  for (const EssDetail& detail : history_.ess->details) {
    refuse_stray_details(*this, detail);
    if (codes_[detail.call] == view_read) continue;
    codes_[detail.call] |= detailed;
    if (detail.events != absent) {
      usage_.publishes[shape(detail.call).command] = true;
      if (shape(detail.call).anonymous) name_from_events(detail);
    }
    if (detail.retry_of == no_call || !naming(shape(detail.call).command).replays) continue;
    firsts[detail.call] = firsts.try_emplace(detail.retry_of, detail.retry_of).first->second;
  }
  requests_.assign(firsts.begin(), firsts.end());
}

const EssDetail* Calls::detail(CallId call) const {
  return history_.ess && (codes_[call] & detailed) != 0 ? history_.ess->detail(call) : nullptr;
}

std::optional<std::vector<Value>> Calls::input(CallId call) const {
  if (history_.input[call] == absent) return std::nullopt;
  return conform(system_, command(call).input, history_.values.value(history_.input[call]));
}

bool Calls::input_ids(CallId call, std::vector<ValueId>& ids) const {
  const ValuePool& values = history_.values;
  if (values.type(history_.input[call]) != Value::Type::object) return false;
  const std::span<const ValueId> members = values.items(history_.input[call]);
  std::size_t found = 0;
  ids.clear();
  for (const InputField& field : inputs_[shape(call).command]) {
    std::size_t at = 0;
    while (at < members.size() && members[at] != field.name) at += 2;
    found += at < members.size() ? 2 : 0;
    const ValueId id = ids.emplace_back(at < members.size() ? members[at + 1] : null_id);
    const Value::Type type = values.type(id);
    if (field.any_text && type == Value::Type::string) {
      if (is_capitalised_uuid(values.text(id))) return false;
    } else if (field.type != primitive_type(Type::Kind::integer) || type != Value::Type::integer) {
      const Value given = values.value(id);
      const std::optional<Value> fitting = conform(system_, field.type, given);
      if (!fitting || (type < Value::Type::array && *fitting != given)) return false;
    }
  }
  return found == members.size();
}

CallId Calls::request_of(CallId call) const {
  const auto member =
      std::lower_bound(requests_.begin(), requests_.end(), std::pair(call, CallId{0}));
  return member != requests_.end() && member->first == call ? member->second : no_call;
}

}  // namespace plumbline::ess
