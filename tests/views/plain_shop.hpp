#pragma once

// The benchmark's shop, written by hand with no use of the engine, and a brute force for it.

#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <plumbline/history.hpp>

namespace plumbline::testing {

/// A command or a view read. Products are named `p...`, customers `c...` and orders `o...`.
struct ShopCall {
  int client = 0;
  std::string name;
  std::string subject;
  std::string outcome;  ///< empty if it never answered
  Value input;          ///< null if it was not recorded
  std::set<std::string> rows;
  Instant invoked = -1;  ///< by default, after all earlier calls
  Instant returned = -1;
};
using ShopCalls = std::vector<ShopCall>;

/// Views to be added to the shop's. `Actives` and `LaggingOrders` are eventual. `OrdersOf` has the
/// parameters `least`, a bound on the total, and perhaps `who`.
extern const char* const more_views;

/// A correct run of a few rows, with reads that may lag. The commands come in the order in which
/// they take effect, and the reads after them.
ShopCalls random_shop_run(int commands, int reads, std::mt19937& random);
/// Changes one answer, which some other order may still explain.
void spoil(ShopCalls& calls, std::mt19937& random);

/// Tries every order, every start, every input that is not recorded, and every identity for a
/// creation that never answered. Reads are held to the rule in docs/specifications.md, with no
/// reads to settle.
bool shop_explains(const ShopCalls& calls, bool open_start);

}  // namespace plumbline::testing
