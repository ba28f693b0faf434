#include <simdjson.h>

#include "history_oracle.hpp"

namespace {

/// Why parse_json() refuses the text; empty if it does not.
std::string json_fault(std::string_view text) {
  try {
    plumbline::parse_json(text);
    return {};
  } catch (const plumbline::Refusal& refusal) {
    return refusal.what();
  }
}

}  // namespace

/// The input as an ess-history document or as Jepsen's JSON. simdjson's DOM is the judge of syntax,
/// apart from the numbers that it cannot hold.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumbline::fuzzing;
  const std::string_view text = as_text(data, size);
  const Reading reading = exercise(text);
  if (size == 0 || (text[0] != '{' && text[0] != '[')) return 0;

  const plumbline::ReadOptions ess{.spec_digest = "0123456789abcdef"};
  require(read_in_pieces(text, ess, size + 1).refusal ==
              read_in_pieces(text, ess, 1 + size % 97).refusal,
          "pieces change ESS's refusal");
  simdjson::dom::parser parser;
  const simdjson::error_code error = parser.parse(data, size).error();
  const std::string fault = json_fault(text);
  if (error == simdjson::SUCCESS) {
    require(fault.empty() || fault.ends_with("is repeated") || fault.ends_with(" deep"),
            "good JSON is refused");
  } else if (error != simdjson::NUMBER_ERROR) {
    require(!fault.empty() && !(reading.history && reading.history->ess), "bad JSON is read");
  }
  return 0;
}
