// Histories that are read from files, or made from columns of calls.

#include <algorithm>
#include <exception>
#include <span>
#include <vector>

#include <fmt/format.h>
#include <tbb/parallel_invoke.h>

#include "boundary.hpp"
#include "io/piece_values.hpp"
#include "value/json_reader.hpp"

using namespace plumbline;
using namespace plumbline::c;

namespace {

/// Interns the elements of JSON arrays, without making a Value of the usual ones.
class ColumnReader {
 public:
  explicit ColumnReader(std::size_t count) : count_(count) {}

  /// Without a text, every element is `usual`.
  Column<ValueId> read(const char* text, const char* name, ValueId usual) {
    if (text == nullptr) return Column<ValueId>(count_, usual);
    Column<ValueId> column;
    column.reserve(count_);
    text_.assign(text);
    try {
      json_.reset(text_);
      json_.items([&] { column.push_back(element(0)); });
      if (json_.more()) throw BadText(json_.at(), "text follows the end of the array");
    } catch (const std::runtime_error& fault) {
      throw Refusal("json.malformed",
                    fmt::format("{}, at call {}: {}", name, column.size(), fault.what()));
    }
    if (column.size() != count_) {
      throw Refusal("argument.calls", fmt::format("{} has {} elements, but there are {} calls",
                                                  name, column.size(), count_));
    }
    return column;
  }

  PieceValues values;

 private:
  ValueId element(int depth) {
    if (std::uint64_t whole = 0; json_.take_whole(whole)) {
      return values.intern_integer(static_cast<std::int64_t>(whole));
    }
    if (json_.peek() == '"') return values.intern_padded(json_.string());
    if (json_.take_null()) return null_id;
    if (json_.peek() != '[') return values.intern(read_json_value(json_, depth));
    require_nesting(depth, json_.at());
    const std::size_t first = items_.size();
    json_.items([&] { items_.push_back(element(depth + 1)); });
    const ValueId array = values.intern_items(Value::Type::array, std::span(items_).subspan(first));
    items_.resize(first);
    return array;
  }

  std::size_t count_;
  PaddedText text_;
  JsonReader json_;
  std::vector<ValueId> items_;  ///< of the arrays that are being read
};

/// Gives a call its status, and drops what does not count for that.
void settle(History& history, CallId call, std::uint8_t status) {
  const auto refuse = [&](const char* code, const char* fault) {
    throw Refusal(code, fmt::format("call {} {}", call, fault));
  };
  if (status > PLUMBLINE_INDETERMINATE) refuse("argument.calls", "has an unknown status");
  if (history.key[call] == null_id) history.key[call] = absent;
  Instant& returned = history.returned[call];
  if (status == PLUMBLINE_OK) {
    history.status[call] = Status::ok;
    if (returned == never) {
      refuse("history.returned-without-return-instant",
             "is ok but never returns; give it the instant of its return, or mark it unanswered");
    }
    if (returned < history.invoked[call]) {
      refuse("history.return-before-invoke",
             "returns before it is invoked; take both instants from one monotonic clock");
    }
    return;
  }
  const bool failed = status == PLUMBLINE_FAILED;
  history.status[call] = failed ? Status::failed : Status::unanswered;
  history.output[call] = absent;
  if (returned < history.invoked[call]) returned = failed ? history.invoked[call] : never;
}

History history_of(const plumbline_calls& calls) {
  if (calls.count > max_calls) {
    throw Refusal("history.too-large", fmt::format("a history may hold {} calls", max_calls));
  }
  const auto numbers = [&](const std::int64_t* column, const char* name) {
    return std::span(calls.count == 0 ? column : required(column, name), calls.count);
  };
  const auto clients = numbers(calls.clients, "clients");
  const auto invoked = numbers(calls.invoked, "invoked");
  const auto returned = numbers(calls.returned, "returned");

  // Inputs and outputs have most of the values. The other columns are read beside them, into a pool
  // that is merged afterwards.
  History history;
  ColumnReader values(calls.count);
  ColumnReader names(calls.count);
  std::exception_ptr failure;
  tbb::parallel_invoke(
      [&] {
        history.input = values.read(calls.inputs, "inputs", null_id);
        history.output = values.read(calls.outputs, "outputs", null_id);
      },
      [&] {
        try {
          history.invoked.assign(invoked.begin(), invoked.end());
          history.returned.assign(returned.begin(), returned.end());
          history.operation =
              names.read(calls.operations, "operations", names.values.intern_string("call"));
          history.key = names.read(calls.keys, "keys", absent);
        } catch (...) {
          failure = std::current_exception();  // so that the same fault is always named first
        }
      });
  if (failure) std::rethrow_exception(failure);
  history.values = std::move(static_cast<ValuePool&>(values.values));
  const std::vector<ValueId> merged = history.values.absorb(names.values);
  const auto merge = [&](ValueId& id) { id = id < small_integers ? merged[id] : id; };
  std::vector<bool> is_string;
  is_string.reserve(merged.size());
  for (const ValueId id : merged)
    is_string.push_back(history.values.type(id) == Value::Type::string);
  history.client.resize(calls.count);
  history.status.resize(calls.count);
  for (CallId call = 0; call < calls.count; ++call) {
    const ValueId operation = history.operation[call];
    if (operation >= small_integers || !is_string[operation]) {
      throw Refusal("argument.calls", fmt::format("call {} needs a string as its operation", call));
    }
    merge(history.operation[call]);
    merge(history.key[call]);
    history.client[call] = history.values.intern_integer(clients[call]);
    settle(history, call,
           calls.statuses != nullptr ? calls.statuses[call] : std::uint8_t{PLUMBLINE_OK});
  }
  if (calls.clock_skew != 0) history.allow_clock_skew(calls.clock_skew);
  return history;
}

}  // namespace

std::vector<std::string> c::paths_of(const char* const* paths, std::size_t count) {
  std::vector<std::string> files;
  for (const char* path : std::span(required(paths, "paths"), count)) {
    files.emplace_back(required(path, "path"));
  }
  return files;
}

ReadOptions c::reading_of(const plumbline_model& model, const plumbline_read_options* options) {
  const plumbline_read_options given = or_defaults(options);
  ReadOptions reading;
  if (model.specification) {
    reading.spec_digest = model.specification->digest();
    reading.digest_hint = model.specification->digest_hint();
  }
  if (given.pairs != PLUMBLINE_PAIRS_INFERRED) {
    reading.independent = given.pairs == PLUMBLINE_PAIRS_YES;
  }
  if (given.order != PLUMBLINE_ORDER_UNSTATED) {
    reading.order = given.order == PLUMBLINE_ORDER_FILE ? Order::file : Order::time;
  }
  if (given.clock_skew != 0) reading.clock_skew = given.clock_skew;
  if (given.adapter != nullptr) reading.adapter = given.adapter;
  const Value names = json_argument(given.rename, "rename").value_or(Value::object());
  const auto is_name = [](const Member& member) { return member.value.is(Value::Type::string); };
  if (!names.is(Value::Type::object) || !std::ranges::all_of(names.members(), is_name)) {
    throw Refusal("argument.rename", R"(rename must be an object such as {"fetch": "read"})");
  }
  for (const auto& [from, to] : names.members()) reading.rename[from] = to.text();
  return reading;
}

plumbline_history* plumbline_history_of(const plumbline_calls* calls, char** error) {
  return guarded(error, [&] {
    const auto history = std::make_shared<History>();
    with_threads(0, [&] { *history = history_of(*required(calls, "calls")); });
    return new plumbline_history{history};
  });
}

plumbline_history* plumbline_history_read(const char* path, const plumbline_model* model, int pairs,
                                          char** error) {
  const plumbline_read_options options{.pairs = pairs};
  return plumbline_history_read_with(&path, 1, model, &options, error);
}

plumbline_history* plumbline_history_read_with(const char* const* paths, size_t count,
                                               const plumbline_model* model,
                                               const plumbline_read_options* options,
                                               char** error) {
  return guarded(error, [&] {
    const ReadOptions reading = reading_of(*required(model, "model"), options);
    const std::vector<std::string> files = paths_of(paths, count);
    return new plumbline_history{std::make_shared<History>(
        count == 1 ? read_history(files[0], reading) : read_joined(files, reading))};
  });
}

int plumbline_history_save(const plumbline_history* history, const char* path, char** error) {
  return guarded(
      error, [&] { save_history(required(path, "path"), *required(history, "history")->calls); });
}

void plumbline_history_free(plumbline_history* history) { delete history; }
