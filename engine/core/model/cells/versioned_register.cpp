// A register with a version, which is 0 while it is missing and grows by 1 with each write. Values
// are [version value] or {version, value}.
//
//   read                        -> [version value]
//   write [expected value]      -> the new version, or an acknowledgement
//   cas [expected [old new]]    -> the same
//   delete
//
// An expected version of nil is any version.

#include <array>

#include "model/cells/cell_builtin.hpp"

namespace plumbline::builtin {
namespace {

constexpr std::string_view versioned_form = "[version value] or {version, value}";

class VersionedRegister final : public CellBuiltin {
 public:
  using CellBuiltin::CellBuiltin;

 private:
  Legal step(Cells& cells, CallId call, CallValues asked) const override {
    if (asked.verb == Verb::clear) {
      cells.set(version_, 0);
      cells.set(value_, Pooled{null_id});
      return true;
    }
    if (asked.verb == Verb::read) {
      if (asked.output == absent) return true;
      const auto [version, value] = versioned(call, asked.output);
      cells.expect(value_, Pooled{value});
      if (version == null_id && value != null_id) refuse(call, asked.output, versioned_form);
      cells.expect(version_, pool().integer(version));
      return true;
    }

    const auto [expected, argument] = versioned(call, asked.input);
    const std::span<const ValueId> old_and_new = pool().items(argument);
    if (asked.verb == Verb::cas) {
      if (old_and_new.size() != 2) refuse(call, asked.input, "[version [old new]]");
      cells.expect(value_, Pooled{old_and_new[0]});
    }
    if (expected != null_id) cells.expect(version_, pool().integer(expected));
    cells.set(version_, cells.get(version_) + 1);
    cells.set(value_, Pooled{asked.verb == Verb::cas ? old_and_new[1] : argument});

    if (asked.output == absent || asked.output == asked.input ||
        is_acknowledgement(pool(), asked.output)) {
      return true;
    }
    const bool bare = pool().type(asked.output) == Value::Type::integer;
    const auto [made, echo] =
        bare ? std::array{asked.output, argument} : versioned(call, asked.output);
    if (made != null_id) cells.expect(version_, pool().integer(made));
    return echo == argument ? Legal(true) : illegal("answers another value than it wrote");
  }

  /// The version is an integer or nil.
  [[nodiscard]] std::array<ValueId, 2> versioned(CallId call, ValueId whole) const {
    std::array parts{null_id, null_id};
    if (is_map(whole)) {
      parts = fields(call, whole, fields_, versioned_form);
      if (parts[1] == absent) refuse(call, whole, versioned_form);
      parts[0] = std::max(parts[0], null_id);
    } else if (whole != null_id) {
      const std::span<const ValueId> pair = list(call, whole, whole, versioned_form);
      if (pair.size() != 2) refuse(call, whole, versioned_form);
      parts = {pair[0], pair[1]};
    }
    if (parts[0] != null_id && pool().type(parts[0]) != Value::Type::integer) {
      refuse(call, whole, versioned_form);
    }
    return parts;
  }

  Names<2> fields_{pool(), {"version", "value"}};
  Cell<std::int64_t> version_{"version", initial_state().items()[0].integer()};
  Cell<Pooled> value_{"value", Pooled{adopt(initial_state().items()[1])}};
};

constexpr Operation versioned_register_operations[] = {
    {"read", Verb::read, ValueShape::ignored, ValueShape::any},
    {"get", Verb::read, ValueShape::ignored, ValueShape::any},
    {"write", Verb::write, ValueShape::not_nil, ValueShape::any},
    {"put", Verb::write, ValueShape::not_nil, ValueShape::any},
    {"cas", Verb::cas, ValueShape::not_nil, ValueShape::any},
    {"delete", Verb::clear, ValueShape::ignored, ValueShape::success},
};

}  // namespace

constinit const Definition versioned_register_definition{
    .name = "versioned-register",
    .operations = versioned_register_operations,
    .usual_initial = [] { return Value::array({0, nullptr}); },
    .is_state =
        [](const Value& state) {
          return state.is(Value::Type::array) && state.items().size() == 2 &&
                 state.items()[0].is(Value::Type::integer);
        },
    .state_form = R"(a version and a value, such as [1, "a"])",
    .bind = bind_as<VersionedRegister>,
};

}  // namespace plumbline::builtin
