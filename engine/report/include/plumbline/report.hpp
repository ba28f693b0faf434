#pragma once

// A report is a JSON object, whose keys docs/command-line.md lists. Text is made from that object,
// so a saved or merged report prints as a fresh one does.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/refusal.hpp>
#include <plumbline/result.hpp>
#include <plumbline/value.hpp>

namespace plumbline {

enum class Detail : std::uint8_t {
  whole,
  /// Without the lists that grow with the history: all that text needs, at a constant cost.
  abridged,
  /// As `whole`, and a pass also has its order, which Options::witness must have asked for.
  with_witness,
};

/// Returns the report of a result. `model` is the one that gave the result. Without it, calls are
/// known only by their numbers and by what the result says of them.
Value json_report(const Result& result, const BoundModel* model, Detail detail = Detail::whole);

/// Returns the report of a history that got no verdict: `refused` is the code and `detail` the
/// message.
Value refusal_report(const Refusal& refusal);

/// Returns a report that has a verdict as lines that fit one screen and are safe for a terminal.
std::string text_report(const Value& report);
std::string text_report(const Result& result, const BoundModel* model);

/// As to_json(), but safe for a terminal: every control character is escaped, among them those that
/// change the direction of text.
std::string json_text(const Value& report, int indent = 0);

/// Returns one line for a report of a batch, which has `history` and may be a refusal.
std::string text_line(const Value& report);

/// Returns the calls of a shrunk history in ascending order, as save_history() takes them.
std::vector<Entry> entries_of(const Shrunk& shrunk);

/// Counts the reports of a run.
struct Tally {
  std::size_t linearizable = 0;
  std::size_t violations = 0;
  std::size_t unknown = 0;
  std::size_t refused = 0;

  void add(const Value& report);
  [[nodiscard]] std::size_t total() const { return linearizable + violations + unknown + refused; }
  /// Returns the first that occurred of 2 (refused), 1 (violation), 3 (unknown) and 0.
  [[nodiscard]] int exit_status() const;
  /// Returns the counts in one line, with no newline.
  [[nodiscard]] std::string summary() const;
};

}  // namespace plumbline
