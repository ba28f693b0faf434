// Writes reports, messages and progress under one lock, and handles Ctrl-C.

#include "console.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include <plumbline/value.hpp>

#include "progress_line.hpp"

namespace plumbline::cli {
namespace {

const auto process_start = std::chrono::steady_clock::now();
std::atomic<bool> cancel_requested = false;
std::atomic<double> first_interrupt = 0;
std::mutex console_mutex;
bool bar_is_drawn = false;
bool stdout_is_used = false;
std::string (*refusal_form)(const Refusal&, std::string_view) = nullptr;
std::string last_refusal;  ///< in that form

double process_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - process_start).count();
}

/// timeout(1) and schedulers signal both a process and its group, which must count once.
void on_interrupt(int signal) {
  double first = 0;
  const double now = process_seconds();
  cancel_requested = true;
  if (first_interrupt.compare_exchange_strong(first, now) || now - first < 0.5) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

bool write_stream(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

/// Takes the console for one writer, with the bar out of the way.
std::unique_lock<std::mutex> take_console() {
  std::unique_lock lock(console_mutex);
  if (std::exchange(bar_is_drawn, false)) write_stream(stderr, "\r\x1b[K");
  return lock;
}

/// Escapes each line. Later lines are indented, so that none can pass for a message of its own.
std::string printable_lines(std::string_view text) {
  std::string lines;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    lines += printable(text.substr(0, end));
    text.remove_prefix(end + 1);
    lines += text.starts_with(' ') ? "\n" : "\n  ";
  }
  return lines + printable(text);
}

}  // namespace

void print(std::string_view text) {
  const auto lock = take_console();
  stdout_is_used = true;
  if (!write_stream(stdout, text)) {
    cancel_requested = true;
    throw Refusal("output.unwritable",
                  "cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void print_diagnostic(std::string_view line) {
  const auto lock = take_console();
  write_stream(stderr, std::string(line) + '\n');
}

void print_refusal(const Refusal& refusal, std::string_view subject) {
  const char* const verb =
      refusal.code().starts_with("check.") ? " cannot be checked: " : " was refused: ";
  print_diagnostic((subject.empty() ? "" : printable(subject) + verb) + refusal.code() + ": " +
                   printable_lines(refusal.what()));
  const auto lock = take_console();
  if (refusal_form != nullptr) last_refusal = refusal_form(refusal, subject);
}

void repeat_refusal_on_stdout(std::string (*form)(const Refusal&, std::string_view subject)) {
  refusal_form = form;
}

const std::atomic<bool>& cancel_on_interrupt() {
  struct sigaction action = {};
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  return cancel_requested;
}

void draw_progress(const Progress& progress, std::string_view unit) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  const double elapsed = process_seconds();
  if (!on_terminal) {
    constexpr double seconds_between_lines = 30;
    static std::atomic<double> next_line = seconds_between_lines;
    double due = next_line;
    if (elapsed >= due && next_line.compare_exchange_strong(due, elapsed + seconds_between_lines)) {
      print_diagnostic(progress_line(progress, unit, elapsed));
    }
    return;
  }
  if (elapsed < 1) return;
  const std::size_t done = progress.calls_done;
  const std::size_t total = progress.calls;

  constexpr std::size_t width = 24;
  const std::size_t filled = total == 0 ? 0 : std::min(done, total) * width / total;
  const std::string extent = total == 0 ? "reading" : fmt::format("{}/{} {}", done, total, unit);
  const std::lock_guard lock(console_mutex);
  write_stream(stderr, fmt::format("\r[{:<{}}] {}, {:.0f} s\x1b[K", std::string(filled, '#'), width,
                                   extent, elapsed));
  bar_is_drawn = true;
}

void erase_progress() { take_console(); }

void exit_now(int status) {
  erase_progress();
  if (!stdout_is_used && status != 0) write_stream(stdout, last_refusal);
  std::_Exit(status);
}

}  // namespace plumbline::cli
