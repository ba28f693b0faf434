#pragma once

// Random programs over a few cells, as a model on cells and as a plain model that does the same.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <plumbline/plumbline.hpp>

namespace plumbline::testing {

inline constexpr int program_cells = 4;

/// Reads add what they saw to the call's output. Cell 0 only grows.
struct Instruction {
  enum Code : std::int32_t {
    read,         ///< cell `a`
    write,        ///< `n` to `a`
    add,          ///< `n` to `a`
    copy,         ///< cell `b`, plus `n`, to `a`
    stamp,        ///< counts in cell 0, and stores `n` in cell 1 and the count in cell 2
    need,         ///< the call is illegal unless `a` is at least `n`
    skip_unless,  ///< leaves out the next instruction unless `a` is `n`
    append,       ///< `n` to list `a % 2`
    read_list,
    read_last,  ///< the list's length and last element
    count,      ///< how many of the cells from `a` on are not 0
    maybe,      ///< may leave out the next instruction
    multiply,   ///< `a` by `b`, modulo 3, for which the plain values are needed
  };
  Code code;
  std::int32_t a, b, n;
};
using Instructions = std::vector<Instruction>;
using Readings = std::vector<std::int64_t>;

struct PlainProgram {
  struct State {
    std::array<std::int64_t, program_cells> cells;
    std::array<Readings, 2> lists;
  };
  using Input = Instructions;
  using Output = Readings;

  [[nodiscard]] Next<State> initial() const;
  [[nodiscard]] Next<State> step(const State& state, const Input& input, const Output* seen) const;
  /// Runs one call, with a bit of `coins` for each `maybe`.
  static std::optional<Readings> run(State& state, const Input& input, unsigned coins);

  /// Cell 3 starts anywhere from -12 to 12, which for a few small calls is as good as anywhere.
  bool unknown_start = false;
};

struct CellProgram {
  using Input = Instructions;
  using Output = Readings;

  explicit CellProgram(bool unknown_start)
      : cell("cell", [=](int key) {
          return unknown_start && key == 3 ? std::nullopt : std::optional<std::int64_t>(0);
        }) {}

  Legal step(Cells& cells, const Input& input, const Output* seen) const;
  [[nodiscard]] bool read_only(const Input& input) const;

  Table<int, std::int64_t> cell;
  Lists<int, std::int64_t> list{"list"};
};

struct ProgramRecipe {
  std::uint64_t seed;
  std::size_t calls;
  bool unknown_start = false;
};

/// The calls of a correct store, of which a few are then spoiled. The seed chooses the instructions
/// in use, the clients and the timeouts.
HistoryOf<PlainProgram> random_programs(const ProgramRecipe& recipe);
std::string listing(const HistoryOf<PlainProgram>& history);

}  // namespace plumbline::testing
