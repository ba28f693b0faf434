#include "support/table_model.hpp"

#include <algorithm>
#include <set>

namespace plumbline::testing {
namespace {

class TableMachine final : public Machine {
 public:
  TableMachine(const Table& table, const History& history) : table_(table), history_(history) {}

  Numbering load(std::span<const Entry> entries, Fidelity /*fidelity*/,
                 std::span<KindId> kinds) override {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto& column = entries[i].role == Role::open ? history_.input : history_.output;
      kinds[i] = column[entries[i].call] - small_integers;
    }
    return Numbering::kept;
  }
  [[nodiscard]] std::span<const Kind> kinds() const override { return table_.facts; }
  void start(Successors& out) override {
    out.insert(out.end(), table_.starts.begin(), table_.starts.end());
  }
  void step(StateId state, KindId kind, Successors& out) override {
    const Successors& cell = table_.rows[kind][state];
    out.insert(out.end(), cell.begin(), cell.end());
  }
  bool may_explain(StateId state, KindId kind) override {
    std::vector<StateId> reached = {state};
    for (std::size_t i = 0; i < reached.size(); ++i) {
      if (!table_.rows[kind][reached[i]].empty()) return true;
      for (KindId other = 0; other < table_.rows.size(); ++other) {
        if (table_.facts[other].overwrites) continue;
        for (const Successor& next : table_.rows[other][reached[i]]) {
          if (std::count(reached.begin(), reached.end(), next.state) == 0) {
            reached.push_back(next.state);
          }
        }
      }
    }
    return false;
  }
  std::string describe(StateId state) override { return std::to_string(state); }
  [[nodiscard]] std::size_t bytes() const override { return 0; }

 private:
  const Table& table_;
  const History& history_;
};

class TableModel final : public BoundModel {
 public:
  TableModel(const Table& table, const History& history) : BoundModel(history), table_(table) {}
  [[nodiscard]] std::string name() const override { return "table"; }
  [[nodiscard]] std::string initial() const override { return "0"; }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<TableMachine>(table_, history());
  }

 private:
  const Table& table_;
};

unsigned below(std::mt19937_64& random, std::size_t end) {
  return static_cast<unsigned>(random() % end);
}

void add_random_row(std::mt19937_64& random, StateId states, Family family, Table& table) {
  std::vector<Successors> row(states);
  const StateId sink = states - 1;
  const StateId a = below(random, family == Family::log ? sink : states);
  const StateId b = below(random, states);
  Kind facts;
  const unsigned shape = below(random, family == Family::any ? 10 : 7);
  if (family == Family::log && shape >= 4 && below(random, 8) > 0) {
    facts.always_legal = true;
    for (Successors& cell : row) cell = {{sink}};
    row[a] = {{b}};
  } else if (shape < 2) {
    facts = Kind::writing(a);
    for (Successors& cell : row) cell = {{a}};
  } else if (shape < 6 || family != Family::any) {
    facts = shape < 4 ? Kind::reading(a) : Kind::changing(a, b);
    row[a] = {{facts.leaves}};
  } else {
    facts.read_only = shape == 6;
    const bool doubtful = below(random, 6) == 0;
    for (StateId state = 0; state < states; ++state) {
      for (unsigned count = below(random, facts.read_only ? 2 : 3); count > 0; --count) {
        row[state].push_back(
            {facts.read_only ? state : below(random, states), !doubtful || below(random, 2) == 0});
      }
    }
  }
  table.rows.push_back(row);
  table.facts.push_back(facts);
}

Table random_table(std::mt19937_64& random, Family family) {
  Table table;
  const StateId states = 2 + below(random, 4) + (family == Family::log ? 2 : 0);
  for (unsigned kinds = 3 + below(random, 10); kinds > 0; --kinds) {
    add_random_row(random, states, family, table);
  }
  const unsigned silence = below(random, 4);
  const bool selective = family == Family::log || below(random, 3) == 0;
  for (Kind& facts : table.facts) {
    if (silence == 0 && below(random, 2) == 0) facts = {};
    if (silence == 1 && below(random, 2) == 0) facts.needs = facts.leaves = no_state;
    facts.selective = selective && !facts.overwrites;
  }
  table.starts = {{0}};
  if (family == Family::any && below(random, 8) == 0)
    table.starts.push_back({1, below(random, 2) == 0});
  return table;
}

}  // namespace

std::unique_ptr<BoundModel> bind_table(const Table& table, const History& history) {
  return std::make_unique<TableModel>(table, history);
}

TableCase random_table_case(std::mt19937_64& random, const TableShape& shape) {
  TableCase made{.table = random_table(random, shape.family)};
  const auto& rows = made.table.rows;
  const unsigned spread = 1 + below(random, 12);
  const unsigned open_in_ten = below(random, 5);
  const unsigned optional_in_ten = below(random, 3) == 0 ? below(random, 4) : 0;
  const unsigned spoil_one_in = 2 + below(random, shape.calls);
  std::vector<StateId> states(shape.subjects, 0);
  for (unsigned i = 0; i < shape.calls; ++i) {
    const unsigned subject = below(random, shape.subjects);
    StateId& state = states[subject];
    KindId kind = below(random, rows.size());
    for (unsigned tries = 0; tries < 20 && rows[kind][state].empty(); ++tries) {
      kind = below(random, rows.size());
    }
    const unsigned roll = below(random, 10);
    const Role role = roll < open_in_ten           ? Role::open
                      : 9 - roll < optional_in_ten ? Role::optional
                                                   : Role::mandatory;
    const Successors& cell = rows[kind][state];
    if (!cell.empty() && (role == Role::mandatory || below(random, 4) > 0)) {
      state = cell[below(random, cell.size())].state;
    }
    if (below(random, spoil_one_in) == 0) kind = below(random, rows.size());
    const auto lag = [&] { return below(random, below(random, 8) == 0 ? 4 * spread : spread); };
    const Instant point = 100 + 2 * static_cast<Instant>(i);
    const CallId call =
        made.history.add({.client = i,
                          .operation = "step",
                          .key = subject,
                          .input = kind,
                          .output = kind,
                          .invoked = point - lag(),
                          .returned = point + lag(),
                          .status = role == Role::open ? Status::unanswered : Status::ok});
    made.entries.push_back({call, role});
  }
  return made;
}

Table register_table(StateId states) {
  Table table{.starts = {{0}}};
  for (StateId from = 0; from <= states; ++from) {
    for (StateId to = 0; to < states; ++to) {
      table.facts.push_back(from == states ? Kind::writing(to) : Kind::changing(from, to));
      table.rows.emplace_back(states, from == states ? Successors{{to}} : Successors{});
      if (from < states) table.rows.back()[from] = {{to}};
    }
  }
  return table;
}

Entry add_step(History& history, const Value& key, unsigned row, Instant invoked,
               Instant returned) {
  const Status status = returned == never ? Status::unanswered : Status::ok;
  return entry_of(history, history.add({.operation = "step",
                                        .key = key,
                                        .input = row,
                                        .output = row,
                                        .invoked = invoked,
                                        .returned = returned,
                                        .status = status}));
}

TableCase tight_register_run(std::mt19937_64& random) {
  const StateId states = 3 + below(random, 3);
  TableCase made{.table = register_table(states)};
  const unsigned calls = 6 + below(random, 14);
  const unsigned write_in_ten = 2 + below(random, 3);
  const unsigned open_in_ten = below(random, 6);
  const unsigned slow_in_ten = 2 + below(random, 4);
  const auto lag = [&] { return below(random, 10) < slow_in_ten ? below(random, 2 * calls) : 0; };
  StateId state = 0;
  for (Instant point = 0; point < 2 * Instant{calls}; point += 2) {
    const StateId from = below(random, 10) < write_in_ten ? states : state;
    if (from == states || below(random, 4) > 0) state = below(random, states);
    const Instant invoked = point - lag();
    const Instant returned = below(random, 10) < open_in_ten ? never : point + lag();
    made.entries.push_back(add_step(made.history, 0, from * states + state, invoked, returned));
  }
  return made;
}

Techniques random_techniques(std::mt19937_64& random) {
  Techniques techniques;
  const unsigned off_one_in = 2 + below(random, 20);
  for (const Switch each : switches) techniques.*each.on = below(random, off_one_in) != 0;
  techniques.head_start = 1U << (2 * below(random, 6));
  return techniques;
}

}  // namespace plumbline::testing
