#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/options.hpp>

#include "search/tuning.hpp"

namespace plumbline::testing {

/// A model given by its transition table. A call's `input` is its row when it is open, and its
/// `output` is its row otherwise.
struct Table {
  std::vector<std::vector<Successors>> rows;  ///< by kind, then by state
  std::vector<Kind> facts;
  Successors starts;
};

/// Row `from * states + to` is a swap, or with `from` equal to `states` a write.
Table register_table(StateId states);

std::unique_ptr<BoundModel> bind_table(const Table& table, const History& history);

/// Adds a call of a row, which is unanswered if it returns `never`.
Entry add_step(History& history, const Value& key, unsigned row, Instant invoked, Instant returned);

/// Calls with every role on a random table, made by running it and then spoiling some of them.
struct TableCase {
  Table table;
  History history;
  std::vector<Entry> entries;
};

enum class Family : std::uint8_t {
  any,   ///< any relation, with steps that are only possible
  cell,  ///< writes, reads and swaps
  log,   ///< writes, reads, and total calls that often lead to a state that nothing reads
};
/// Each family in turn, as the seed counts up.
inline Family family_for(unsigned seed) { return static_cast<Family>(seed % 3); }

struct TableShape {
  unsigned calls = 10;
  Family family = Family::any;
  unsigned subjects = 1;
};

TableCase random_table_case(std::mt19937_64& random, const TableShape& shape);

/// A run of a register with every write, read and swap of a few states, so it has a witness. Long
/// intervals and scarce writes leave it few others.
TableCase tight_register_run(std::mt19937_64& random);

/// Each technique is on more often than not, and the quotas are small enough for every strategy to
/// get a turn on a few calls.
Techniques random_techniques(std::mt19937_64& random);

}  // namespace plumbline::testing
