// A log of records. `append v` answers the offset of its record, from 0. `read offset` answers
// {records, length}: some records from that offset on, and how many the log has.

#include "model/cells/cell_builtin.hpp"

namespace plumbline::builtin {
namespace {

class Log final : public CellBuiltin {
 public:
  using CellBuiltin::CellBuiltin;

 private:
  Legal step(Cells& cells, CallId call, CallValues asked) const override {
    if (asked.verb == Verb::append) {
      if (asked.output != absent) cells.expect(cells.length(log_), pool().integer(asked.output));
      cells.append(log_, Pooled{asked.input});
      return true;
    }
    if (asked.output == absent) return true;
    constexpr std::string_view form = "an answer {records [...], length n}";
    const auto [records, length] = fields(call, asked.output, answer_, form);
    const std::span<const ValueId> seen = list(call, records, asked.output, form);
    const std::int64_t offset = pool().integer(asked.input);
    if (length != absent)
      cells.expect(cells.length(log_), integer(call, length, asked.output, form));
    cells.expect_from(log_, offset, as_pooled(seen));
    if (seen.empty() && cells.length(log_) > offset)
      return illegal("misses the record at its offset");
    return true;
  }

  Names<2> answer_{pool(), {"records", "length"}};
  List<Pooled> log_{"log"};
};

constexpr Operation log_operations[] = {
    {"append", Verb::append, ValueShape::any, ValueShape::integer},
    {"read", Verb::read, ValueShape::integer, ValueShape::any},
};

}  // namespace

constinit const Definition log_definition{
    .name = "log",
    .operations = log_operations,
    .usual_initial = [] { return Value::array(); },
    .is_state = [](const Value& state) { return state == Value::array(); },
    .state_form = "none, since the log starts empty",
    .bind = bind_as<Log>,
};

}  // namespace plumbline::builtin
