// Pairs each invocation with the next event of its process, and finds the key of each call.

#include "jepsen_calls.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "history/late_arguments.hpp"

namespace plumbline {
namespace {

constexpr ValueId most_numbered_processes = 1 << 16;

}  // namespace

JepsenCalls::JepsenCalls(const ReadOptions& options, Watch& watch)
    : options_(options),
      growing_(watch, options.keep != nullptr),
      compares_times_(!options.order),
      wrapping_(!options.independent   ? Wrapping::unclear
                : *options.independent ? Wrapping::pairs
                                       : Wrapping::plain) {
  for (const auto& [from, to] : options.rename) {
    if (options.rename.contains(to) && from != to) {
      throw Refusal("history.rename", fmt::format("{} is renamed to {}, which is itself renamed",
                                                  excerpt(from), excerpt(to)));
    }
    renamed_.emplace_back(history_.values.intern_string(from), history_.values.intern_string(to));
  }
}

void JepsenCalls::take_times_as_instants(const std::vector<std::string>& files) {
  timed_ = true;
  compares_times_ = false;
  history_.clock.emplace();
  for (const std::string& name : files) files_.push_back(history_.values.intern_string(name));
}

void JepsenCalls::add(const EventBatch& batch, const PieceStart& start) {
  if (is_due(batch, start)) pair(batch, start);
}

EventSink JepsenCalls::sink() {
  if (options_.keep) {
    return {.commit = [this](EventBatch& batch, const PieceStart& start) { add(batch, start); }};
  }
  return {.prepare = [this](EventBatch& batch) { batch.inner.find(batch, options_); },
          .commit =
              [this](EventBatch& batch, const PieceStart& start) {
                if (admits(batch.inner)) {
                  pair_outer(batch, start);
                } else {
                  batch.inner.calls.clear();
                  add(batch, start);
                }
                last_invoked_ = std::max(last_invoked_, batch.inner.last_invoked);
              },
          .complete = [this](EventBatch& batch) { store_inner(batch); }};
}

[[gnu::always_inline]] inline JepsenCalls::Outstanding& JepsenCalls::outstanding_of(
    ValueId process) {
  const ValueId number = process - small_integers;
  if (number >= most_numbered_processes) return others_[process];
  if (number >= numbered_.size()) numbered_.resize(number + 1);
  return numbered_[number];
}

[[gnu::always_inline]] inline ValueId JepsenCalls::whole_value(const Event& event) {
  if (event.second == absent) return growing_.own(event.value);
  const ValueId items[] = {growing_.own(event.value), growing_.own(event.second)};
  return history_.values.intern_items(Value::Type::array, items);
}

/// The key of an invocation or of an ok completion.
[[gnu::always_inline]] inline ValueId JepsenCalls::key_of(const Event& event) {
  const ValueId field = event.key == null_id ? absent : growing_.own(event.key);
  if (wrapping_ != Wrapping::pairs) return field;
  if (event.second == absent) {
    refuse("history.not-a-pair", fmt::format("the value {} is not a [key value] pair, {}",
                                             shown(growing_.own(event.value)), why_wrapped()));
  }
  ValueId key = growing_.own(event.value);
  if (key < small_integers && history_.values.type(key) == Value::Type::keyword) {
    key = history_.values.intern_string(history_.values.text(key));
  }
  if (field != absent && field != key) {
    refuse("history.not-a-pair",
           fmt::format("the event has the key {} and a value with the key {}, {}", shown(field),
                       shown(key), why_wrapped()));
  }
  return key;
}

/// A call that lost its key would otherwise be checked against an object of its own.
[[gnu::always_inline]] inline void JepsenCalls::note_key_field(bool present) {
  std::uint32_t& first = present ? keyed_line_ : keyless_line_;
  if (first == 0) first = line_;
  if (keyed_line_ == 0 || keyless_line_ == 0) return;
  refuse("history.missing-key",
         fmt::format("the invocation on line {} has a key, but the one on line {} has none; give "
                     "every invocation its key, or the key nil for an object apart from the others",
                     keyed_line_, keyless_line_));
}

[[gnu::always_inline]] inline ValueId JepsenCalls::renamed(ValueId operation) const {
  for (const auto& [from, to] : renamed_) {
    if (operation == from) return to;
  }
  return operation;
}

/// Elle's histories may leave `f` out, since their every call is a transaction.
ValueId JepsenCalls::unnamed_operation(const Event& event, const Outstanding& outstanding) {
  const ValuePool& values = history_.values;
  if (event.type != EventType::invoke) {
    return outstanding.operation != absent ? outstanding.operation : null_id;
  }
  const auto is_array = [&](ValueId id) { return values.type(id) == Value::Type::array; };
  const ValueId steps =
      wrapping_ == Wrapping::pairs ? growing_.own(event.second) : whole_value(event);
  if (!is_array(steps) || !std::ranges::all_of(values.items(steps), is_array)) {
    refuse("history.malformed",
           "the event has no `f`, the name of its operation, and its value is no transaction");
  }
  return history_.values.intern_string("txn");
}

[[gnu::always_inline]] inline void JepsenCalls::invoke(const Event& event, ValueId operation,
                                                       Outstanding& outstanding) {
  if (outstanding.operation != absent) {
    refuse("history.busy-process",
           fmt::format("process {} invokes again while its invocation on line {} is open; "
                       "complete that one first, or use a new process number",
                       shown(growing_.own(event.process)), outstanding.line));
  }
  if (history_.values.type(operation) != Value::Type::string) {
    refuse("history.malformed", "`f` must be a keyword or a string, not " + shown(operation));
  }
  if (event.second == null_id && wrapping_ == Wrapping::plain && !options_.independent &&
      wrapping_shown_by(history_.values, history_.values.text(operation), event.value, null_id) ==
          Wrapping::pairs) {
    refuse(
        "history.ambiguous-pairs",
        fmt::format("the value looks like a [key nil] pair, but the one on line {} is not "
                    "[key value]; mend that one, or pass --no-independent if values are no pairs",
                    wrapping_line_));
  }
  const ValueId key = key_of(event);
  if (wrapping_ != Wrapping::pairs && event.key != null_id) note_key_field(event.key != absent);
  outstanding = {no_call, operation, key, line_};
  if (compares_times_) outstanding.timing = times_.invoke(event.time, line_);
  if (options_.keep && !keeps(key)) return;

  const CallId call = outstanding.call = calls_++;
  history_.client[call] = growing_.own(event.process);
  history_.operation[call] = operation;
  history_.key[call] = key;
  history_.input[call] =
      wrapping_ == Wrapping::pairs ? growing_.own(event.second) : whole_value(event);
  history_.output[call] = absent;
  history_.invoked[call] = now_;
  history_.returned[call] = never;
  history_.status[call] = Status::unanswered;
  history_.invoked_line[call] = line_;
  history_.returned_line[call] = 0;
  if (!files_.empty()) history_.file.push_back(files_[file_]);
  if (event.nil_means != NilMeans::unsaid) [[unlikely]]
    mark(event, call);
}

/// Leaves the output as take_late_arguments() expects it.
void JepsenCalls::mark(const Event& event, CallId call) {
  ValuePool& values = history_.values;
  ValueId& output = history_.output[call];
  if (event.type == EventType::fail) {
    output = intern_mark(values, event.error);
    return;
  }
  if (history_.input[call] != null_id ||
      !may_have_late_argument(values.text(history_.operation[call]))) {
    return;
  }
  if (event.type == EventType::invoke) {
    output =
        event.nil_means == NilMeans::nil ? null_id : intern_mark(values, Mark::unknown_argument);
    return;
  }
  const ValueId value =
      wrapping_ == Wrapping::pairs ? growing_.own(event.second) : whole_value(event);
  if (value > null_id) output = value;
}

[[gnu::always_inline]] inline void JepsenCalls::complete(const Event& event, ValueId operation,
                                                         Outstanding& outstanding) {
  if (outstanding.operation == absent) {
    refuse("history.completion-without-invocation",
           fmt::format("process {} completes a call, but has no open invocation; is the start of "
                       "the history missing?",
                       shown(growing_.own(event.process))));
  }
  const auto require_same = [&](const char* what, ValueId invoked, ValueId completed) {
    if (invoked == completed) return;
    refuse("history.completion-mismatch",
           fmt::format("process {} completes with the {} {}, but invoked with {} on line {}",
                       shown(growing_.own(event.process)), what, shown(completed), shown(invoked),
                       outstanding.line));
  };
  require_same("operation", outstanding.operation, operation);
  outstanding.operation = absent;
  const bool ok = event.type == EventType::ok;
  if (const ValueId key = ok ? key_of(event) : absent; key != absent) {
    require_same("key", outstanding.key, key);
  }
  if (compares_times_) {
    times_.complete(outstanding.timing, outstanding.line, event.time);
  }
  const CallId call = outstanding.call;
  if (call == no_call) {
    history_.ok_call_left_out |= ok;
    return;
  }

  history_.returned[call] = now_;
  history_.returned_line[call] = line_;
  if (ok) {
    history_.status[call] = Status::ok;
    history_.output[call] =
        wrapping_ == Wrapping::pairs ? growing_.own(event.second) : whole_value(event);
  } else if (event.type == EventType::fail) {
    history_.status[call] = Status::failed;
    history_.output[call] = absent;
    if (event.error != Mark::none) mark(event, call);
  } else {
    mark(event, call);
  }
}

[[gnu::always_inline]] inline void JepsenCalls::take(const Event& event, const ValuePool& values,
                                                     const PieceStart& start) {
  line_ = static_cast<std::uint32_t>(start.position.line + event.line);
  if (event.type == EventType::stray) {
    if (after_error_) return;
    refuse("history.malformed",
           "this line is not an event: a process, a type such as :invoke, a function and a value");
  }
  now_ = timed_ ? event.time.whole : events_;
  file_ = event.file;
  const ValueId process = growing_.own(event.process);
  Outstanding& outstanding = outstanding_of(process);
  const bool of_nemesis = is_nemesis(history_.values, process);
  ValueId operation = renamed(growing_.own(event.operation));
  if (operation == absent) [[unlikely]]
    operation = of_nemesis ? null_id : unnamed_operation(event, outstanding);
  // An info that completes no call is a remark, which is drawn as the nemesis's events are.
  if (of_nemesis || (event.type == EventType::info && operation != outstanding.operation))
      [[unlikely]] {
    history_.nemesis.push_back({now_, operation, whole_value(event)});
  } else {
    if (event.type <= EventType::ok) value_fields_.see(event, values, line_);
    event.type == EventType::invoke ? invoke(event, operation, outstanding)
                                    : complete(event, operation, outstanding);
    if (event.node > null_id && outstanding.call != no_call) [[unlikely]] {
      history_.node.resize(std::max<std::size_t>(history_.node.size(), outstanding.call + 1),
                           absent);
      history_.node[outstanding.call] = growing_.own(event.node);
    }
  }
  after_error_ = event.may_run_on;
  ++events_;
}

void JepsenCalls::pair(const EventBatch& batch, const PieceStart& start) {
  std::size_t invocations = 0;
  for (const Event& event : batch.events) invocations += event.type == EventType::invoke ? 1 : 0;
  growing_.begin_piece(batch.values);
  growing_.resize(calls_ + invocations, start.scale);
  for (const Event& event : batch.events) take(event, batch.values, start);
  growing_.resize(calls_);
}

/// Whether the pieces so far bear out all that was assumed of them.
bool JepsenCalls::admits(const InnerCalls& inner) const {
  return !inner.calls.empty() && inner.wrapping == wrapping_ && value_fields_.has_seen_values() &&
         (!inner.any_keyed || keyed_line_ != 0) && (!inner.any_keyless || keyless_line_ != 0) &&
         (!compares_times_ || last_invoked_ <= inner.first_invoked);
}

void JepsenCalls::pair_outer(EventBatch& batch, const PieceStart& start) {
  InnerCalls& inner = batch.inner;
  inner.first_call = calls_;
  inner.first_event = events_;
  inner.first_line = static_cast<std::uint32_t>(start.position.line);
  growing_.begin_piece(batch.values);
  growing_.resize(calls_ + inner.outer.back().calls_before);
  for (const InnerCalls::Outer& outer : inner.outer) {
    calls_ = inner.first_call + outer.calls_before;
    events_ = inner.first_event + outer.event;
    if (outer.latest != 0) {
      const Event& latest = batch.events[outer.latest];
      times_.note({latest.time, inner.first_line + latest.line});
    }
    if (outer.event < batch.events.size()) take(batch.events[outer.event], batch.values, start);
  }
  after_error_ = batch.events.back().may_run_on;
  inner.copier = growing_.end_piece();
}

void JepsenCalls::store_inner(const EventBatch& batch) {
  const InnerCalls& inner = batch.inner;
  growing_.fill([&, first = inner.first_call, line = inner.first_line](const CallColumns columns) {
    for (const InnerCalls::Call& call : inner.calls) {
      const Event& invocation = batch.events[call.invocation];
      const Event& completion = batch.events[call.completion];
      const CallId row = first + call.calls_before;
      columns.client[row] = inner.copier->copied(invocation.process);
      columns.operation[row] = renamed(inner.copier->copied(invocation.operation));
      columns.key[row] = inner.copier->copied(call.key);
      columns.input[row] = inner.copier->copied(call.input);
      columns.output[row] = inner.copier->copied(call.output);
      columns.invoked[row] = inner.first_event + call.invocation;
      columns.returned[row] = inner.first_event + call.completion;
      columns.status[row] = completion.type == EventType::ok ? Status::ok : Status::failed;
      columns.invoked_line[row] = line + invocation.line;
      columns.returned_line[row] = line + completion.line;
    }
  });
}

bool JepsenCalls::keeps(ValueId key) const {
  const ValuePool& values = history_.values;
  if (key == absent || values.type(key) == Value::Type::string) {
    return options_.keep({.key = values.text(key)});
  }
  return options_.keep({.key = to_edn(values.value(key))});
}

History JepsenCalls::finish() {
  close();
  screen_values();
  screen_keys();
  annotate(history_);
  take_late_arguments(history_);
  return std::move(history_);
}

template <class Visit>
void JepsenCalls::for_each_outstanding(Visit visit) {
  std::erase_if(others_, [](const auto& process) { return process.second.operation == absent; });
  for (auto& [process, outstanding] : others_) visit(outstanding);
  for (Outstanding& outstanding : numbered_) {
    if (outstanding.operation != absent) visit(outstanding);
  }
}

void JepsenCalls::keep(const std::vector<CallId>& kept) {
  calls_ = static_cast<CallId>(kept.size());
  for_each_outstanding([&](Outstanding& open) { open.call = live::id_among(kept, open.call); });
}

void JepsenCalls::move_values(PoolCopier& copier) {
  for_each_outstanding([&](Outstanding& open) {
    open.operation = copier(open.operation);
    open.key = copier(open.key);
  });
  for (const auto& [process, open] : std::exchange(others_, {})) others_[copier(process)] = open;
  for (auto& [from, to] : renamed_) {
    from = copier(from);
    to = copier(to);
  }
}

std::string JepsenCalls::shown(ValueId id) const {
  if (id == absent) return "none";
  const Value value = history_.values.value(id);
  return excerpt(value.is(Value::Type::string) ? value.text() : to_edn(value));
}

/// The number of the event helps where a whole history stands on one line.
void JepsenCalls::refuse(const char* code, const std::string& fault) const {
  const std::string file =
      files_.empty() ? "" : " of " + std::string(history_.values.text(files_[file_]));
  const std::string event = timed_ ? "in order of time" : fmt::format("event {}", events_ + 1);
  throw Refusal(code, fmt::format("line {}{} ({}): {}", line_, file, event, fault));
}

void refuse_for_no_events(const std::string& cause) {
  throw Refusal("history.no-events", cause +
                                         "; a history is an ess-history document, or Jepsen events "
                                         "as EDN, JSON, history.txt or a log");
}

}  // namespace plumbline
