#include <cstdint>
#include <cstdlib>

#include <plumbline/refusal.hpp>

#include "ir/predicate.hpp"
#include "value/yaml.hpp"

namespace {

using namespace plumbline;

/// Whatever is accepted must be written in a form that reads back as itself.
void exercise(const Value& source, ess::Dialect dialect) {
  Value written;
  try {
    written = to_ir(ess::parse_predicate(source, dialect));
    if (to_ir(ess::parse_predicate(written)) != written) std::abort();
  } catch (const Refusal& refusal) {
    // Conjunctions that the source only implied count towards the limit once they are written out.
    const bool too_deep = std::string_view(refusal.what()).ends_with("deeper than 32");
    if (!written.is_null() && !too_deep) std::abort();
  }
}

}  // namespace

/// The input as a compact predicate, and as the YAML of any.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  for (const auto dialect :
       {ess::Dialect::ir, ess::Dialect::source, ess::Dialect::source_with_fields}) {
    exercise(text, dialect);
    try {
      exercise(parse_yaml(text, {}).value, dialect);
    } catch (const Refusal&) {
      return 0;
    }
  }
  return 0;
}
