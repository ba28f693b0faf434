#include "programs.hpp"

#include <algorithm>
#include <random>

#include <fmt/format.h>

namespace plumbline::testing {

std::optional<Readings> PlainProgram::run(State& state, const Input& input, unsigned coins) {
  Readings seen;
  auto& cells = state.cells;
  for (std::size_t at = 0; at < input.size(); ++at) {
    const auto [code, a, b, n] = input[at];
    Readings& list = state.lists[a % 2];
    if (code == Instruction::read) seen.push_back(cells[a]);
    if (code == Instruction::write) cells[a] = n;
    if (code == Instruction::add) cells[a] += n;
    if (code == Instruction::copy) cells[a] = cells[b] + n;
    if (code == Instruction::stamp) cells = {cells[0] + 1, n, cells[0] + 1, cells[3]};
    if (code == Instruction::need && cells[a] < n) return std::nullopt;
    if (code == Instruction::skip_unless && cells[a] != n) ++at;
    if (code == Instruction::append) list.push_back(n);
    if (code == Instruction::read_list || code == Instruction::read_last) {
      seen.push_back(std::ssize(list));
      const bool whole = code == Instruction::read_list || list.empty();
      seen.insert(seen.end(), whole ? list.begin() : list.end() - 1, list.end());
    }
    if (code == Instruction::count) {
      seen.push_back(program_cells - a - std::count(cells.begin() + a, cells.end(), 0));
    }
    if (code == Instruction::maybe) at += std::exchange(coins, coins / 2) % 2;
    if (code == Instruction::multiply) cells[a] = (cells[a] + 1) * (cells[b] + 1) % 3;
  }
  return seen;
}

Next<PlainProgram::State> PlainProgram::initial() const {
  Next<State> starts = illegal();
  for (int value = -12; value <= 12; ++value) {
    if (unknown_start || value == 0) starts.add({{0, 0, 0, value}, {}});
  }
  return starts;
}

Next<PlainProgram::State> PlainProgram::step(const State& state, const Input& input,
                                             const Output* seen) const {
  Next<State> next = illegal();
  const auto coins = std::ranges::count(input, Instruction::maybe, &Instruction::code);
  for (unsigned tossed = 0; tossed < 1U << coins; ++tossed) {
    State after = state;
    const std::optional<Readings> readings = run(after, input, tossed);
    if (readings && (seen == nullptr || *seen == *readings)) next.add(after);
  }
  return next;
}

Legal CellProgram::step(Cells& cells, const Input& input, const Output* seen) const {
  std::span<const std::int64_t> rest;
  if (seen != nullptr) rest = *seen;
  bool enough = true;
  const auto take = [&](std::int64_t count) {
    enough = enough && count >= 0 && count <= std::ssize(rest);
    const auto taken = rest.first(enough ? count : 0);
    rest = rest.subspan(taken.size());
    return taken;
  };
  for (std::size_t at = 0; at < input.size(); ++at) {
    const auto [code, a, b, n] = input[at];
    if (code == Instruction::write) cells.set(cell(a), n);
    if (code == Instruction::add) cells.set(cell(a), cells.get(cell(a)) + n);
    if (code == Instruction::copy) cells.set(cell(a), cells.get(cell(b)) + n);
    if (code == Instruction::stamp) {
      cells.set(cell(0), cells.get(cell(0)) + 1);
      cells.set(cell(1), n);
      cells.set(cell(2), cells.get(cell(0)));
    }
    if (code == Instruction::need && cells.get(cell(a)) < n) return illegal("needs more");
    if (code == Instruction::skip_unless && cells.get(cell(a)) != n) ++at;
    if (code == Instruction::append) cells.append(list(a % 2), n);
    if (code == Instruction::maybe) at += cells.choose(2);
    if (code == Instruction::multiply) {
      cells.set(cell(a), (*cells.get(cell(a)) + 1) * (*cells.get(cell(b)) + 1) % 3);
    }
    const bool of_list = code == Instruction::read_list || code == Instruction::read_last;
    if (seen == nullptr || !(of_list || code == Instruction::read || code == Instruction::count)) {
      continue;
    }
    const auto first = take(1);
    if (!enough) return false;
    if (code == Instruction::read) cells.expect(cell(a), first[0]);
    if (code == Instruction::read_list) cells.expect(list(a % 2), take(first[0]));
    if (code == Instruction::read_last) {
      cells.expect(cells.length(list(a % 2)), first[0]);
      cells.expect_from(list(a % 2), first[0] - 1, take(std::min<std::int64_t>(first[0], 1)));
    }
    if (code != Instruction::count) continue;
    std::int64_t counted = 0;
    // Cell 3 may start as other than 0, and later writes must be named before a plain value is
    // taken.
    cells.get(cell(3));
    for (const Instruction& each : input) cells.get(cell(each.a));
    for (const int key : cells.keys(cell, a, program_cells)) {
      counted += (b % 2 == 0 ? *cells.get(cell(key)) != 0 : cells.get(cell(key)) != 0) ? 1 : 0;
    }
    if (counted != first[0]) return false;
  }
  return enough && rest.empty();
}

bool CellProgram::read_only(const Input& input) const {
  return std::ranges::all_of(input, [](Instruction each) {
    return each.code == Instruction::read || each.code == Instruction::count;
  });
}

namespace {

using Code = Instruction::Code;

/// Each mix lets other inferences apply.
const std::vector<std::vector<Code>> mixes = {
    {Code::read, Code::write},
    {Code::read, Code::read, Code::write, Code::skip_unless},
    {Code::read, Code::add, Code::need},
    {Code::read, Code::read, Code::stamp},
    {Code::read, Code::read, Code::stamp, Code::skip_unless, Code::write},
    {Code::append, Code::read_list},
    {Code::append, Code::read_last, Code::read, Code::write, Code::skip_unless, Code::read_list},
    {Code::read, Code::write, Code::count},
    {Code::read, Code::read, Code::write, Code::write, Code::multiply},
    {Code::append, Code::append, Code::append, Code::read_list},
    {Code::read, Code::read, Code::write, Code::add, Code::copy, Code::need, Code::maybe,
     Code::append, Code::read_last},
    {Code::read, Code::read, Code::write, Code::add, Code::multiply},
};

}  // namespace

HistoryOf<PlainProgram> random_programs(const ProgramRecipe& recipe) {
  std::mt19937_64 dice(recipe.seed);
  const auto below = [&](std::size_t bound) { return static_cast<std::int32_t>(dice() % bound); };
  const std::vector<Code>& mix = mixes[recipe.seed % mixes.size()];
  const bool distinct = !recipe.unknown_start && below(3) > 0;
  const std::int32_t overlap = 1 + below(recipe.calls > 20 ? 12 : 24);
  const std::int32_t timeouts = below(3) * (recipe.calls > 20 ? 1 : 15);
  std::int32_t spoilers = below(4);
  std::int32_t serial = 0;

  HistoryOf<PlainProgram> history;
  PlainProgram::State state{{0, 0, 0, recipe.unknown_start ? below(5) - 2 : 0}, {}};
  PlainProgram::State earlier = state;
  for (std::size_t call = 0; call < recipe.calls; ++call) {
    Instructions input;
    for (int length = 1 + below(3); length > 0; --length) {
      Instruction next{mix[below(mix.size())], below(program_cells), below(program_cells),
                       below(3)};
      if (next.code == Code::write || next.code == Code::copy || next.code == Code::multiply) {
        next.a = 1 + below(program_cells - 1);
      }
      if (next.code == Code::add && next.a > 0) next.n -= 1;
      if (next.code == Code::skip_unless && below(2) == 0) next.n = state.cells[next.a];
      const bool stores =
          next.code == Code::write || next.code == Code::stamp || next.code == Code::append;
      if (distinct && stores) next.n = ++serial;
      input.push_back(next);
    }
    // A spoiled call sees an earlier state, has its effect lost, misreports a number or swaps two.
    const bool spoiled = below(recipe.calls - call) < spoilers;
    const std::int32_t how = spoiled ? below(4) : -1;
    spoilers -= spoiled ? 1 : 0;
    if (below(4) == 0) earlier = state;
    PlainProgram::State after = how == 0 ? earlier : state;
    std::optional<Readings> seen = PlainProgram::run(after, input, dice());
    if (seen && how == 2 && !seen->empty()) (*seen)[below(seen->size())] += 2 * below(2) - 1;
    if (seen && how == 3 && seen->size() > 2) std::swap((*seen)[1], (*seen)[2]);

    const auto moment = static_cast<Instant>(4 * call);
    const Span span{moment - below(overlap), moment + below(overlap)};
    const bool answered = below(100) >= timeouts;
    if (seen && how != 0 && how != 1 && (answered || below(2) == 0)) state = after;
    if (!answered) {
      history.add_indeterminate(call, input, span.invoked - below(overlap));
    } else if (seen) {
      history.add(call, input, *seen, span);
    }
  }
  return history;
}

std::string listing(const HistoryOf<PlainProgram>& history) {
  std::string text;
  for (CallId call = 0; call < history.size() && history.size() < 40; ++call) {
    const Readings* seen = history.output(call);
    text += fmt::format("\n{}: [{}, {}] {} -> {}", call, history.numbered().invoked[call],
                        history.numbered().returned[call], to_edn(as_value(history.input(call))),
                        seen != nullptr ? to_edn(as_value(*seen)) : "?");
  }
  return text;
}

}  // namespace plumbline::testing
