#pragma once

// Everything that the program writes to its standard streams. One thread may use it at a time,
// besides the one that draws progress.

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>

#include <plumbline/options.hpp>
#include <plumbline/refusal.hpp>

namespace plumbline::cli {

/// Writes to stdout at once. Throws Refusal (`output.unwritable`) on a full disk or a closed pipe,
/// and then cancels, as Ctrl-C does, the work whose results have nowhere to go.
void print(std::string_view text);

/// Writes a line to stderr, as it is.
void print_diagnostic(std::string_view line);

/// Writes `<subject> was refused: <code>: <detail>` to stderr, safe for a terminal. Without a
/// subject the line starts with the code.
void print_refusal(const Refusal& refusal, std::string_view subject = {});

/// If the process ends with a refusal and has printed nothing to stdout, it will print there what
/// `form` makes of that refusal and its subject.
void repeat_refusal_on_stdout(std::string (*form)(const Refusal&, std::string_view subject));

/// From now on the first Ctrl-C or SIGTERM sets the flag, and a later one ends the process.
const std::atomic<bool>& cancel_on_interrupt();

/// Draws a bar on stderr if that is a terminal and the process has run for a second. Any other
/// output, and erase_progress(), takes the bar away. Elsewhere it prints a line every 30 seconds.
void draw_progress(const Progress& progress, std::string_view unit);
inline void draw_progress(std::size_t done, std::size_t total, std::string_view unit) {
  draw_progress({.calls_done = done, .calls = total}, unit);
}
void erase_progress();

/// Ends the process without freeing anything, which the system does much faster.
[[noreturn]] void exit_now(int status);

}  // namespace plumbline::cli
