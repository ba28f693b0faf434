#include "history_oracle.hpp"

/// The input as a file of EDN events, and as the value of one.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumbline::fuzzing;
  const std::string text(as_text(data, size));
  exercise(text);
  exercise("{:process 0 :type :invoke :f :write :value " + text + "}");
  return 0;
}
