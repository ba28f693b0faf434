#include "support/plain_stores.hpp"

#include <algorithm>
#include <vector>

namespace plumbline::testing {
namespace {

constexpr std::int64_t store_keys = 3;

std::string slot(const Value& key) { return std::to_string(key.integer()); }

/// An object with the same value for each key.
Value for_each_key(const Value& value) {
  Value all = Value::object();
  for (std::int64_t key = 0; key < store_keys; ++key) all.put(slot(key), value);
  return all;
}

Value serve_lists(Value& lists, const Call& call) {
  Value done = Value::array();
  for (const Value& step : call.input.items()) {
    const auto parts = step.items();
    Value list = lists[slot(parts[1])];
    if (parts[0].text() == "append") list.push(parts[2]);
    lists.put(slot(parts[1]), list);
    done.push(parts[0].text() == "append" ? step : Value::array({parts[0], parts[1], list}));
  }
  return done;
}

std::optional<Value> serve_bank(Value& balances, const Call& call, bool overdraft) {
  if (call.operation == "read") return balances;
  const std::int64_t amount = call.input["amount"].integer();
  const std::string from = slot(call.input["from"]);
  const std::string to = slot(call.input["to"]);
  if (!overdraft && balances[from].integer() < amount) return std::nullopt;
  balances.put(from, balances[from].integer() - amount);
  balances.put(to, balances[to].integer() + amount);
  return call.input;
}

std::int64_t changed_at(const Value& store, const Value& key) {
  return store[slot(key)].is_null() ? 0 : store[slot(key)].items()[2].integer();
}

Value serve_revisions(Value& store, const Call& call) {
  const std::string& f = call.operation;
  const Value& key = call.input["key"];
  if (f == "get" || f == "range") {
    Value rows = Value::array();
    const std::int64_t end = f == "get" ? key.integer() + 1 : call.input["end"].integer();
    for (std::int64_t at = key.integer(); at < end; ++at) {
      if (!store[slot(at)].is_null()) rows.push(store[slot(at)]);
    }
    return Value::object({{"rows", rows}, {"revision", store["revision"]}});
  }
  const std::int64_t last = changed_at(store, key);
  const bool changed = f == "delete" ? last != 0 : f == "put" || call.input["expect"] == last;
  if (changed) {
    const Value now = store["revision"].integer() + 1;
    store.put("revision", now);
    store.put(slot(key), f == "delete" ? Value() : Value::array({key, call.input["value"], now}));
  }
  return Value::object({{"changed", changed}, {"revision", store["revision"]}});
}

Value serve_log(Value& log, const Call& call, std::size_t page) {
  if (call.operation == "append") {
    log.push(call.input);
    return log.items().size() - 1;
  }
  const auto rest = log.items().subspan(
      std::min(log.items().size(), static_cast<std::size_t>(call.input.integer())));
  const auto records = rest.first(std::min(rest.size(), page));
  return Value::object({{"records", Value::array({records.begin(), records.end()})},
                        {"length", log.items().size()}});
}

std::optional<Value> serve_versions(Value& held, const Call& call) {
  if (call.operation == "read") return held;
  if (call.operation == "delete") {
    held = Value::array({0, nullptr});
    return Value();
  }
  const Value& expected = call.input.items()[0];
  const Value& argument = call.input.items()[1];
  const bool compares = call.operation == "cas";
  if (!expected.is_null() && expected != held.items()[0]) return std::nullopt;
  if (compares && argument.items()[0] != held.items()[1]) return std::nullopt;
  held = Value::array({held.items()[0].integer() + 1, compares ? argument.items()[1] : argument});
  return Value::array({held.items()[0], argument});
}

/// The state is [owner token].
std::optional<Value> serve_lock(Value& lock, const Call& call, std::int64_t token) {
  const bool acquires = call.operation == "acquire";
  if (lock.items()[0] != (acquires ? Value() : call.input["owner"])) return std::nullopt;
  if (acquires && token <= lock.items()[1].integer()) return std::nullopt;
  lock = acquires ? Value::array({call.input["owner"], token})
                  : Value::array({nullptr, lock.items()[1]});
  return acquires ? Value(token) : Value();
}

}  // namespace

bool is_store(std::string_view model) {
  return model == "list-append" || model.starts_with("bank") || model == "revisioned-kv" ||
         model == "log" || model == "versioned-register" || model == "lock";
}

std::optional<Value> PlainStore::initial() const {
  return model_.starts_with("bank") ? std::optional(first_state()) : std::nullopt;
}

Value PlainStore::first_state() const {
  if (model_ == "list-append") return for_each_key(Value::array());
  if (model_.starts_with("bank")) return for_each_key(3);
  if (model_ == "log") return Value::array();
  if (model_ == "versioned-register") return Value::array({0, nullptr});
  if (model_ == "lock") return Value::array({nullptr, -1000});
  Value store = for_each_key(nullptr);
  store.put("revision", 1);
  return store;
}

void PlainStore::invent(const Value& state, Call& call,
                        const std::function<std::size_t(std::size_t)>& below,
                        const std::function<std::int64_t()>& draw) const {
  const auto one_of = [&](std::vector<const char*> names) { return names[below(names.size())]; };
  const Value key = below(store_keys);
  if (model_ == "list-append") {
    call.operation = "txn";
    call.input = Value::array();
    for (std::size_t n = 1 + below(3) * below(2); n > 0; --n) {
      const bool appends = below(2) == 0;
      call.input.push(Value::array({Value::keyword(appends ? "append" : "r"), below(store_keys),
                                    appends ? draw() : Value()}));
    }
  } else if (model_.starts_with("bank")) {
    call.operation = one_of({"read", "transfer"});
    if (call.operation == "read") return;
    call.input =
        Value::object({{"from", key}, {"to", below(store_keys)}, {"amount", 1 + below(3)}});
  } else if (model_ == "revisioned-kv") {
    call.operation = one_of({"get", "get", "range", "put", "put", "delete", "cas"});
    call.input = Value::object({{"key", key}});
    if (call.operation == "range") call.input.put("end", key.integer() + 1 + below(3));
    if (call.operation == "put" || call.operation == "cas") call.input.put("value", draw());
    if (call.operation == "cas")
      call.input.put("expect", below(3) > 0 ? changed_at(state, key) : 2);
  } else if (model_ == "log") {
    call.operation = one_of({"read", "append"});
    const std::size_t length = state.items().size();
    call.input = call.operation == "append" ? Value(draw()) : length - std::min(length, below(5));
  } else if (model_ == "versioned-register") {
    call.operation = one_of({"read", "read", "read", "write", "write", "write", "cas", "delete"});
    if (call.operation == "read" || call.operation == "delete") return;
    const Value value = draw();
    call.input =
        Value::array({below(2) == 0 ? Value() : state.items()[0],
                      call.operation == "cas" ? Value::array({state.items()[1], value}) : value});
  } else {
    const bool held = !state.items()[0].is_null();
    call.operation = held == (below(8) > 0) ? "release" : "acquire";
    call.input = Value::object({{"owner", held ? state.items()[0] : key}});
  }
}

std::optional<Value> PlainStore::serve(Value& state, const Call& call) const {
  if (model_ == "list-append") return serve_lists(state, call);
  if (model_.starts_with("bank")) return serve_bank(state, call, model_ != "bank");
  if (model_ == "revisioned-kv") return serve_revisions(state, call);
  if (model_ == "log") return serve_log(state, call, 2);
  if (model_ == "versioned-register") return serve_versions(state, call);
  return serve_lock(state, call, state.items()[1].integer() + 2);
}

std::optional<Value> PlainStore::step(Value state, const Call& call, bool answered) const {
  std::optional<Value> answer;
  if (model_ == "lock") {
    answer =
        serve_lock(state, call, answered ? call.output.integer() : state.items()[1].integer() + 1);
  } else if (model_ == "log") {
    answer =
        serve_log(state, call, std::max<std::size_t>(1, call.output["records"].items().size()));
  } else {
    answer = serve(state, call);
  }
  if (!answer || (answered && *answer != call.output)) return std::nullopt;
  return state;
}

}  // namespace plumbline::testing
