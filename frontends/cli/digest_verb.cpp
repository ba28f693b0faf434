// The verb digest, which prints the hash of a specification.

#include <plumbline/ess.hpp>

#include "console.hpp"
#include "shared_flags.hpp"

namespace plumbline::cli {
namespace {

int run_digest(const Arguments& arguments) {
  const ess::Specification specification = load_specification(arguments);
  if (!specification.digest_hint().empty()) {
    print_diagnostic("note: " + printable(specification.digest_hint()));
  }
  // With no newline, the output is the ir.json, and its SHA-256 the digest.
  print(arguments.has("--ir") ? specification.compact_ir() : specification.digest() + "\n");
  return 0;
}

}  // namespace

Verb digest_verb() {
  return {"digest", "Print the spec_digest of an ESS specification",
          "plumbline digest --path corpus/library",
          path_flag() + Flags{{"--ir", "", "Print the compact IR in place of its hash"}},
          run_digest};
}

}  // namespace plumbline::cli
