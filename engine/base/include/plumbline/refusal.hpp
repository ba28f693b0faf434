#pragma once

// The one exception by which the library rejects its input.

#include <stdexcept>
#include <string>
#include <utility>

namespace plumbline {

/// Is thrown for input that cannot be checked. what() names the place and the way to mend it, and
/// may quote the user's text: pass it through printable() before it reaches a terminal.
class Refusal : public std::runtime_error {
 public:
  Refusal(std::string code, const std::string& detail)
      : std::runtime_error(detail), code_(std::move(code)) {}

  /// Returns a stable name for the cause, such as `history.malformed`.
  [[nodiscard]] const std::string& code() const { return code_; }

 private:
  std::string code_;
};

}  // namespace plumbline
