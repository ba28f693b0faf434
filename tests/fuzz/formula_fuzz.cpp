// Any text is a formula or is refused. A formula gives the same result on a trace each time, so
// that transitions which are cached agree with those that are computed.

#include <cstdint>
#include <cstdlib>

#include <plumbline/ltl/text.hpp>

namespace {

using namespace plumbline;

std::vector<Value> some_states() {
  std::vector<Value> states;
  for (const int n : {0, 1, 1, 2, 0, 3, 2}) {
    states.push_back(Value::object({{"a", n % 2 == 0},
                                    {"b", n > 1},
                                    {"n", n},
                                    {"u", ~std::uint64_t{0} - n},
                                    {"x", Value::number("0.5")},
                                    {"s", std::string(n, 's')},
                                    {"l", Value::array({n, Value::object({{"k", n}})})}}));
  }
  return states;
}

std::string outcome(ltl::Monitor<Value>& monitor) {
  static const std::vector<Value> states = some_states();
  monitor.reset();
  try {
    monitor.step_all(states);
    if (monitor.residual().empty()) std::abort();
    return std::string(to_string(monitor.validity())) + std::to_string(monitor.states());
  } catch (const Refusal& refusal) {
    return refusal.code();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    ltl::Monitor<Value> monitor(ltl::parse_formula({reinterpret_cast<const char*>(data), size}));
    const std::string first = outcome(monitor);
    for (int repeat = 0; repeat < 3; ++repeat) {
      if (outcome(monitor) != first) std::abort();
    }
  } catch (const ltl::SyntaxError& error) {
    if (!error.picture().ends_with('^')) std::abort();
  } catch (const Refusal& refusal) {
    if (refusal.code() != "ltl.limit") std::abort();
  }
  return 0;
}
