#pragma once

// What must hold of any text, whether or not it is a history.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include <tbb/global_control.h>

#include <plumbline/refusal.hpp>

#include "readers.hpp"

namespace plumbline::fuzzing {

struct Reading {
  std::optional<History> history;
  std::string refusal;
};

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", what);
  std::abort();
}

inline Reading read_in_pieces(std::string_view text, const ReadOptions& options,
                              std::size_t bytes) {
  static const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  try {
    Watch watch{Options()};
    Source source(text, watch, bytes);
    return {read_source(source, options)};
  } catch (const Refusal& refusal) {
    return {std::nullopt, refusal.code()};
  }
}

inline bool same_calls(const History& a, const History& b) {
  if (a.invoked != b.invoked || a.returned != b.returned || a.status != b.status) return false;
  for (CallId id = 0; id < a.size(); ++id) {
    const Call x = a.call(id);
    const Call y = b.call(id);
    if (x.operation != y.operation || x.key != y.key || x.input != y.input ||
        x.output != y.output) {
      return false;
    }
  }
  return true;
}

/// The size of the pieces changes nothing, and what is read can be written and read again. Returns
/// the reading of the text as one piece.
inline Reading exercise(std::string_view text) {
  const std::size_t choice = std::hash<std::string_view>()(text);
  ReadOptions options;
  if (choice % 4 < 2) options.independent = choice % 4 == 0;
  Reading whole = read_in_pieces(text, options, Source::usual_piece_bytes);
  const Reading cut = read_in_pieces(text, options, 1 + choice / 4 % 200);
  require(whole.history.has_value() == cut.history.has_value(), "pieces change what is refused");
  if (!whole.history) return whole;
  require(same_calls(*whole.history, *cut.history), "pieces change the calls");
  require(whole.history->invoked_line == cut.history->invoked_line, "pieces change the lines");

  const Reading again =
      read_in_pieces(history_text(*whole.history), options, Source::usual_piece_bytes);
  require(again.history && same_calls(*whole.history, *again.history), "writing changes the calls");
  return whole;
}

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace plumbline::fuzzing
