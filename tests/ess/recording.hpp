#pragma once

#include <string>
#include <vector>

#include <plumbline/ess.hpp>
#include <plumbline/history.hpp>
#include <plumbline/result.hpp>

#include "interpret/interpreter.hpp"

namespace plumbline::testing {

/// One of the specifications in tests/ess/specs, such as `library`.
const ess::Specification& own_specification(const std::string& name);

/// One operation of an ess-history document.
struct Operation {
  std::string command;  ///< in full, or as its last segment
  std::string subject;
  std::string outcome;           ///< empty if it never answered
  Value more = Value::object();  ///< optional keys; `retry_of` is a position in the history
  Instant invoked = -1;          ///< by default, after all earlier operations returned
  Instant returned = -1;
  int client = 0;
};

inline Operation with_input(Operation operation, std::vector<Member> input) {
  operation.more.put("input", Value::object(std::move(input)));
  return operation;
}

/// The operations, written as a document and read back.
History recorded(const ess::Specification& specification, const std::vector<Operation>& operations);

/// Checks the history, and that a pass has a witness.
Result checked(const ess::Specification& specification, const History& history,
               const ess::CheckOptions& own = {}, const Options& options = {});

struct RunShape {
  int calls = 20;
  int clients = 3;
  double lost = 0;  ///< the share of calls that never answer
  bool inputs = false;
  bool reads = false;
};

/// A concurrent run of the interpreter on random inputs, in which each call takes effect at one
/// instant within its interval. It is recorded as ESS's recorders do, with no subject for a
/// creation that was refused or lost.
std::vector<Operation> random_run(const ess::Specification& specification, const RunShape& shape,
                                  unsigned seed);

}  // namespace plumbline::testing
