// The rarer fields of a Jepsen event, which every spelling reads in the same way.

#include "jepsen_events.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace plumbline {
namespace {

/// Takes the next run of letters, digits, `-` and `_` off `text`, in lower case and with `-` for
/// `_`. Sets `lead` to the byte before it.
std::string take_error_word(std::string_view& text, char& lead) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  for (lead = 0; !text.empty() && !in_word(text[0]); text.remove_prefix(1)) {
    lead = text[0];
  }
  std::string word;
  for (; !text.empty() && in_word(text[0]); text.remove_prefix(1)) {
    word += text[0] == '_' ? '-' : static_cast<char>(std::tolower(text[0]));
  }
  return word;
}

}  // namespace

bool is_name_of_a_value(std::string_view field) {
  constexpr std::string_view names[] = {"val",    "v",      "Value",    "values", "arg",
                                        "args",   "input",  "argument", "output", "result",
                                        "return", "answer", "response", "ret",    "reply"};
  return std::ranges::find(names, field) != std::end(names);
}

void note_other_field(Event& event, ValuePool& values, std::string_view name) {
  if (event.other_field == absent || is_name_of_a_value(name)) {
    event.other_field = values.intern_string(name);
  }
}

// An error is a name or a code, alone or at the start of a vector, or a map that holds one.
Mark definite_error(std::string_view text) {
  const bool map = text.starts_with('{');
  const bool list = text.starts_with('[') || text.starts_with('(');
  std::string before;
  do {
    char lead = 0;
    std::string word = take_error_word(text, lead);
    const bool alone = text.find_first_not_of(" \t\r\n") == std::string_view::npos;
    // The prose in a map may quote another error, so only a whole value counts there.
    const bool name =
        !map || (before != "text" && (lead == ':' || (lead == '"' && text.starts_with('"'))));
    const bool code = lead != '"' && (map ? before == "code" : list || alone);
    if ((name && word == "key-does-not-exist") || (code && word == "20")) return Mark::key_missing;
    if ((name && word == "precondition-failed") || (code && word == "22")) return Mark::mismatch;
    before = std::move(word);
  } while (map && !text.empty());
  return Mark::none;
}

NilMeans nil_meaning(std::string_view name, const char* at) {
  if (name == "nil") return NilMeans::nil;
  if (name == "unknown") return NilMeans::unknown;
  throw BadText(at, R"(`nil-means` is "nil" or "unknown")");
}

}  // namespace plumbline
