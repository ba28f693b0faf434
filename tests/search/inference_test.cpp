#include "search/inference.hpp"

#include <doctest/doctest.h>

#include "run_alone.hpp"
#include "support/brute_force.hpp"
#include "support/paths.hpp"
#include "support/table_model.hpp"

namespace plumbline::testing {

TEST_CASE("an order found with inferred facts is a real witness, however wrong the guesses") {
  unsigned found = 0;
  for (unsigned seed = 0; seed < scaled(20000); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const TableCase made =
        random_table_case(random, {.calls = 4 + seed % 23, .family = family_for(seed)});
    const auto model = bind_table(made.table, made.history);
    Watch watch(Options{});
    FactInference inference(std::make_shared<Problem>(*model, watch));
    Subject subject{.entries = made.entries, .wants_witness = true};
    if (run_alone(inference, subject) != Finding::witness) continue;
    Decision decision;
    inference.report(Finding::witness, decision);
    ++found;
    REQUIRE(fault_in_order(*model, made.entries, decision.order) == std::string());
  }
  CHECK(found > scaled(20000) / 100);
}

}  // namespace plumbline::testing
