// Finds the arguments of updates that were invoked with nil.

#include "history/late_arguments.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <span>
#include <string>
#include <vector>

#include "history/marks.hpp"
#include "search/in_parallel.hpp"

namespace plumbline {
namespace {

constexpr std::string_view late_updates[] = {"write",   "put",  "append", "cas",
                                             "enqueue", "push", "add",    "remove"};

/// Whether a keyword or a string is one of `words`, in any letter case and with `_` for `-`.
bool is_one_of(const ValuePool& values, ValueId id, std::span<const std::string_view> words) {
  const Value::Type type = values.type(id);
  if (type != Value::Type::string && type != Value::Type::keyword) return false;
  const auto alike = [](unsigned char c, char wanted) {
    return (c == '_' ? '-' : std::tolower(c)) == wanted;
  };
  return std::ranges::any_of(words, [&](std::string_view word) {
    return std::ranges::equal(values.text(id), word, alike);
  });
}

/// Old logs put such a word where the value of an info event belongs.
bool names_a_timeout(const ValuePool& values, ValueId id) {
  constexpr std::string_view words[] = {"timed-out", "timeout", "error", "indeterminate",
                                        "unknown"};
  return is_one_of(values, id, words);
}

/// Settles the calls of one operation. Returns whether any took its argument from its completion.
bool take_late_arguments_of(History& history, ValueId operation, LateHabit& habit) {
  std::vector<std::vector<CallId>> blocks(blocks_in(history.size()));
  std::atomic<std::size_t> calls = 0;
  for_each_block(history.size(), [&](std::size_t from, std::size_t to) {
    std::size_t count = 0;
    for (std::size_t call = from; call < to; ++call) {
      // One test for both, since operations alternate unpredictably.
      const ValueId other = history.operation[call] ^ operation;
      count += other == 0 ? 1 : 0;
      if ((other | (history.input[call] ^ null_id)) == 0)
        blocks[from / calls_a_block].push_back(static_cast<CallId>(call));
    }
    calls += count;
  });
  std::vector<CallId> bare;
  for (const std::vector<CallId>& block : blocks)
    bare.insert(bare.end(), block.begin(), block.end());
  habit.has_bare_calls |= !bare.empty();
  habit.has_arguments |= bare.size() < calls;
  ValuePool& values = history.values;
  const Marks marks(values);
  // The ok of an add or a remove may hold a total or say whether it changed a set. An
  // acknowledgement could as well be an argument, and is if no invocation has one.
  const bool answers = values.text(operation) == "add" || values.text(operation) == "remove";
  const auto is_argument = [&](ValueId id) {
    return !answers && (!is_acknowledgement(values, id) || (id != null_id && !habit.has_arguments));
  };

  std::vector<CallId> unknown;
  for (const CallId call : bare) {
    ValueId& output = history.output[call];
    if (history.status[call] == Status::failed || marks.of(output) != Mark::none) continue;
    const bool ok = history.status[call] == Status::ok;
    if (!ok && (output == absent || names_a_timeout(values, output))) {
      unknown.push_back(call);
    } else if (ok ? is_argument(output) : output != null_id) {
      history.input[call] = output;
      if (ok) history.late_arguments.push_back(call);
      habit.late = true;
      habit.takes_acknowledgements |= ok && is_acknowledgement(values, output);
    } else {
      habit.nil_is_written = true;
    }
    if (!ok) output = absent;
  }
  if (habit.recorded && habit.has_arguments && !habit.late) return false;
  const Mark mark =
      habit.late && !habit.nil_is_written ? Mark::unknown_argument : Mark::unknown_or_nil;
  for (const CallId call : unknown) history.output[call] = intern_mark(values, mark);
  return habit.late;
}

}  // namespace

bool may_have_late_argument(std::string_view operation) {
  return std::ranges::find(late_updates, operation) != std::end(late_updates);
}

bool is_acknowledgement(const ValuePool& values, ValueId id) {
  constexpr std::string_view words[] = {
      "",       "ok",       "done",     "success",  "ack",    "acknowledged", "written",
      "stored", "acquired", "released", "write-ok", "cas-ok", "add-ok"};
  return id == null_id || id == true_id || is_one_of(values, id, words);
}

void take_late_arguments(History& history) {
  LateHabits none{};
  take_late_arguments(history, none);
}

void take_late_arguments(History& history, LateHabits& habits) {
  static_assert(std::size(late_updates) == std::tuple_size_v<LateHabits>);
  bool any = false;
  for (std::size_t i = 0; i < habits.size(); ++i) {
    const std::optional<ValueId> operation = history.values.find(Value(late_updates[i]));
    if (operation && take_late_arguments_of(history, *operation, habits[i])) any = true;
  }
  if (!any) return;
  std::ranges::sort(history.late_arguments);
  history.notes.emplace_back(
      "Updates that were invoked with nil took their argument from their completion.");
}

}  // namespace plumbline
