#pragma once

#include <string>
#include <vector>

#include <plumbline/value.hpp>

#include "support/paths.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {

#ifdef PLUMBLINE_SANITIZED
/// The sanitizer's own memory leaves no way to measure or cap the program's.
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

struct Ran {
  int status = 0;
  std::string out;
  std::string err;
  long peak_kilobytes = 0;

  [[nodiscard]] Value json() const { return parse_json(out); }
  [[nodiscard]] std::vector<Value> json_lines() const;
};

bool has(const std::string& text, const std::string& part);
std::vector<std::string> lines_of(const std::string& text);

/// A scratch directory in which a user types commands. It starts with `corpus`, the bundled one,
/// and two small register histories: `good.edn` and `bad.edn`, whose last read is stale.
class Terminal : public ScratchDirectory {
 public:
  Terminal();

  /// Runs a bash command line, with the built program on the PATH.
  [[nodiscard]] Ran run(const std::string& command) const;
  void generate(const std::string& name, const Recipe& recipe) const;
  /// A fifo-queue history that takes far more time and memory to decide than any test gives it.
  void generate_too_hard(const std::string& name) const;
};

}  // namespace plumbline::testing
