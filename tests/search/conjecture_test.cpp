#include "search/conjecture.hpp"

#include <doctest/doctest.h>

#include "support/brute_force.hpp"
#include "support/paths.hpp"
#include "support/table_model.hpp"

namespace plumbline::testing {

TEST_CASE("a conjectured order is a real witness, however wrong the guesses") {
  unsigned found = 0;
  for (unsigned seed = 0; seed < scaled(20000); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const TableCase made =
        random_table_case(random, {.calls = 4 + seed % 23, .family = family_for(seed)});
    const auto model = bind_table(made.table, made.history);
    Watch watch(Options{});
    std::uint64_t steps = 0;
    const auto witness = conjecture(*model, made.entries, {}, watch, steps).witness;
    if (!witness) continue;
    ++found;
    REQUIRE(fault_in_order(*model, made.entries, *witness) == std::string());
  }
  CHECK(found > scaled(20000) / 100);
}

}  // namespace plumbline::testing
