// A model of your own with the whole command. This program takes the flags of `plumbline`:
//
//     stock check stock.jsonl
//     stock check --format junit --out reports nightly/
//     stock web --history stock.jsonl --out page

#include <plumbline/plumbline.hpp>

// A shelf of goods. `restock n` adds n, and `take n` answers whether there were n to take.
struct Stock {
  using State = long;
  struct Input {
    bool takes;
    long count;
  };
  using Output = bool;
  static constexpr const char* name = "stock";

  State initial() const { return 0; }

  plumbline::Next<State> step(State held, Input call, const Output* taken) const {
    if (!call.takes) return held + call.count;
    const bool enough = held >= call.count;
    return plumbline::legal_if(taken == nullptr || *taken == enough,
                               enough ? held - call.count : held);
  }

  plumbline::Spelling spell(Input call, const Output* taken) const {
    if (call.takes && taken != nullptr) return {"take", *taken};
    return {call.takes ? "take" : "restock", call.count};
  }

  // The inverse of spell(). A call for which these give nothing is refused with its line.
  std::optional<Input> parse_input(const plumbline::Call& call) const {
    const bool known = call.operation == "take" || call.operation == "restock";
    if (!known || !call.input.is(plumbline::Value::Type::integer)) return std::nullopt;
    return Input{call.operation == "take", call.input.integer()};
  }
  std::optional<Output> parse_output(const plumbline::Call& call) const {
    if (call.operation == "restock") return true;
    if (!call.output.is(plumbline::Value::Type::boolean)) return std::nullopt;
    return call.output.boolean();
  }

  // This is optional. It gives the command --initial, and lets a shrunk history start late.
  std::optional<State> parse_state(const plumbline::Value& state) const {
    if (!state.is(plumbline::Value::Type::integer)) return std::nullopt;
    return state.integer();
  }
};

int main(int argc, char** argv) { plumbline::run_command(Stock{}, argc, argv); }
