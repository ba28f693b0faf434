#pragma once

// Short ways to write and check small histories of the specifications in specs/.

#include <string>
#include <vector>

#include <plumbline/refusal.hpp>

#include "recording.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {

using Run = std::vector<Operation>;
inline constexpr Verdict pass = Verdict::linearizable;
inline constexpr Verdict violation = Verdict::violation;

inline Result result_of(const std::string& name, const Run& run,
                        const ess::CheckOptions& own = {}) {
  return checked(own_specification(name), recorded(own_specification(name), run), own);
}

inline Verdict gym(const Run& run) { return result_of("lockers", run).verdict; }
inline Verdict library(const Run& run) { return result_of("library", run).verdict; }

inline std::string mistakes(const Result& result) {
  std::string all;
  for (const std::string& mistake : result.explanation.value().mistakes) all += mistake;
  return all;
}

inline std::string refusal(const ess::Specification& specification, const Run& run) {
  try {
    checked(specification, recorded(specification, run));
  } catch (const Refusal& refused) {
    return refused.code() + ": " + refused.what();
  }
  return "";
}

inline Value keys(const std::string& members) { return parse_json("{" + members + "}"); }

inline Operation rent(const std::string& name, int deposit) {
  return {"Rent", name, "rented",
          keys(R"("input":{"name":")" + name + R"(","deposit":)" + std::to_string(deposit) +
               R"(,"until":"2030-01-01T01:00:00+01:00"})")};
}

/// lockers.yaml with some text replaced.
inline ess::Specification lockers_with(const std::string& old, const std::string& replacement) {
  std::string text = file_text(source_path("tests/ess/specs/lockers.yaml"));
  return ess::Specification::parse(text.replace(text.find(old), old.size(), replacement));
}

inline Verdict verdict_of(const ess::Specification& specification, const Run& run) {
  return checked(specification, recorded(specification, run)).verdict;
}

inline Operation listing(const std::string& view, const std::string& rows) {
  return {view, "", "read", keys(R"("rows":[)" + rows + "]")};
}

inline const Operation rented_a{"Rent", "a", "rented"};
inline const Operation lost_rent{"Rent", "", ""};

}  // namespace plumbline::testing
