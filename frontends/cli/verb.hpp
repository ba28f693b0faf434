#pragma once

// How a verb declares its flags, and reads what the user typed for them.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plumbline::cli {

struct Flag {
  /// `--budget`; or `HISTORY` for the words that are not flags, of which a verb has one at most.
  std::string name;
  /// What follows the flag, such as `N`. Empty for a switch and for the words that are not flags.
  std::string value;
  std::string help;
  bool required = false;
  /// Whether the flag may be repeated, or the words that are not flags may be several. All words
  /// after `--` are among the latter.
  bool many = false;
};
using Flags = std::vector<Flag>;
Flags operator+(Flags first, const Flags& second);

/// What the user typed, by flag. A value of the wrong form throws Refusal.
class Arguments {
 public:
  using Words = std::vector<std::string>;

  void set(const std::string& flag, Words words) { given_[flag] = std::move(words); }

  [[nodiscard]] bool has(std::string_view flag) const { return given_.contains(flag); }
  [[nodiscard]] std::optional<std::string> text(std::string_view flag) const;
  [[nodiscard]] Words words(std::string_view flag) const;
  [[nodiscard]] std::optional<std::uint64_t> count(
      std::string_view flag, std::uint64_t least = 0,
      std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) const;
  /// A positive decimal number.
  [[nodiscard]] std::optional<double> seconds(std::string_view flag) const;
  /// A positive size, such as `512M` or `1.5G`, in powers of 1024.
  [[nodiscard]] std::optional<std::size_t> bytes(std::string_view flag) const;

  /// Throws Refusal if both were given.
  void forbid_together(std::string_view flag, std::string_view other) const;

 private:
  std::map<std::string, Words, std::less<>> given_;
};

/// Throws the Refusal for a command line that makes no sense.
[[noreturn]] void refuse_usage(const std::string& detail);

inline constexpr int exit_refused = 2;

struct Verb {
  std::string name;
  std::string summary;
  /// Whole command lines, one a line, for --help.
  std::string example;
  Flags flags;
  /// Returns the exit status. A Refusal that it throws is printed, and gives `exit_refused`.
  int (*run)(const Arguments&);
};

/// A verb with its arguments; or, with no verb, the help or version text that was asked for.
struct Invocation {
  const Verb* verb = nullptr;
  Arguments arguments;
  std::string help;
};

/// `words` leaves out the program's name. Throws Refusal for a usage error.
Invocation parse_command_line(const std::string& program, const std::vector<Verb>& verbs,
                              std::vector<std::string> words);

}  // namespace plumbline::cli
