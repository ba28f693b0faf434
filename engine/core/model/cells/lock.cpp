// A lock with an owner and a fencing token. `acquire` needs it free, and answers a token greater
// than all before it. `release` needs its caller to be the owner. The caller is the call's process,
// or the one that its value names as {owner}.

#include <limits>

#include "model/cells/cell_builtin.hpp"

namespace plumbline::builtin {
namespace {

class Lock final : public CellBuiltin {
 public:
  using CellBuiltin::CellBuiltin;

  [[nodiscard]] std::string initial() const override { return "free"; }

 private:
  Legal step(Cells& cells, CallId call, CallValues asked) const override {
    ValueId caller = history().client[call];
    if (asked.input != null_id) caller = fields(call, asked.input, caller_, "nil or {owner}")[0];
    if (caller <= null_id) refuse(call, asked.input, "nil or {owner}");
    if (asked.verb == Verb::release) {
      cells.expect(owner_, Pooled{caller});
      cells.set(owner_, Pooled{null_id});
      return true;
    }

    cells.expect(owner_, Pooled{null_id});
    cells.set(owner_, Pooled{caller});
    if (asked.output == absent || asked.output == asked.input ||
        is_acknowledgement(pool(), asked.output)) {
      cells.set(token_, cells.get(token_) + 1);  // the least that it can have been given
      return true;
    }
    const std::int64_t token = integer(call, asked.output, asked.output, "a whole fencing token");
    if (cells.get(token_) >= token) return illegal("needs a token above all the earlier ones");
    cells.set(token_, token);
    return true;
  }

  Names<1> caller_{pool(), {"owner"}};
  Cell<Pooled> owner_{"owner", Pooled{null_id}};
  Cell<std::int64_t> token_{"token", std::numeric_limits<std::int64_t>::min()};
};

constexpr Operation lock_operations[] = {
    {"acquire", Verb::acquire, ValueShape::any, ValueShape::any},
    {"release", Verb::release, ValueShape::any, ValueShape::success},
};

}  // namespace

constinit const Definition lock_definition{
    .name = "lock",
    .operations = lock_operations,
    .usual_initial = [] { return Value(); },
    .is_state = [](const Value& state) { return state.is_null(); },
    .state_form = "none, since the lock starts free",
    .bind = bind_as<Lock>,
};

}  // namespace plumbline::builtin
