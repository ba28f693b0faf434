#pragma once

// A compare-and-set register written as a user would, with more and more of the optional facts.

#include <cstdint>
#include <optional>
#include <string>

#include <plumbline/plumbline.hpp>

namespace plumbline::bench {

struct PlainRegister {
  using State = std::optional<std::int64_t>;
  enum Operation : std::uint8_t { read, write, cas };
  struct Input {
    Operation operation = read;
    State value;
    State expected;
    std::uint32_t key = 0;
  };
  using Output = State;

  static State initial() { return std::nullopt; }
  static Next<State> step(const State& state, const Input& input, const Output* output) {
    if (input.operation == read) return legal_if(output == nullptr || *output == state, state);
    return legal_if(input.operation == write || input.expected == state, input.value);
  }
  static std::uint32_t key(const Input& input) { return input.key; }
};

struct ReadOnlyRegister : PlainRegister {
  static bool read_only(const Input& input) { return input.operation == read; }
};

struct OverwritingRegister : ReadOnlyRegister {
  static bool overwrites(const Input& input) { return input.operation == write; }
};

struct FullRegister : OverwritingRegister {
  static std::optional<State> needs(const Input& input, const Output* output) {
    if (input.operation == cas) return std::make_optional(input.expected);
    if (input.operation == read && output != nullptr) return std::make_optional(*output);
    return std::nullopt;
  }
};

inline PlainRegister::State register_value(const Value& value) {
  if (value.is_null()) return std::nullopt;
  if (value.is(Value::Type::integer)) return value.integer();
  throw Refusal("model.value", "this register holds integers, not " + to_edn(value));
}

/// The calls of a Jepsen history of reads, writes and compare-and-sets.
inline HistoryOf<PlainRegister> register_calls(const History& history) {
  HistoryOf<PlainRegister> calls;
  for (CallId id = 0; id < history.size(); ++id) {
    const Call call = history.call(id);
    PlainRegister::Input input{.key = history.key[id]};
    PlainRegister::Output output;
    if (call.operation == "read") {
      output = register_value(call.output);
    } else if (call.operation == "write") {
      input.operation = PlainRegister::write;
      input.value = register_value(call.input);
    } else if (call.operation == "cas" && call.input.items().size() == 2) {
      input.operation = PlainRegister::cas;
      input.expected = register_value(call.input.items()[0]);
      input.value = register_value(call.input.items()[1]);
    } else {
      throw Refusal("model.operation", history.place(id) + " is no read, write or cas [old new]");
    }
    const std::int64_t client = call.client.integer();
    if (call.status == Status::ok) {
      calls.add(client, input, output, {call.invoked, call.returned});
    } else if (call.status == Status::failed) {
      calls.add_failed(client, input, {call.invoked, call.returned});
    } else {
      calls.add_indeterminate(client, input, call.invoked, call.returned);
    }
  }
  return calls;
}

}  // namespace plumbline::bench
