#include "history_oracle.hpp"

/// The input as the rest of a history.txt, and of a log.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumbline::fuzzing;
  const std::string text(as_text(data, size));
  exercise(":nemesis\t:info\t:start\tnil\n" + text);
  exercise("INFO  jepsen.util - :nemesis\t:info\t:start\tnil\n" + text);
  return 0;
}
