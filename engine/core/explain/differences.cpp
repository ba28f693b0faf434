// A state is compared as the model words it, so that one method serves EDN, JSON and whatever a
// user's describe_state() gives. A text is cut into items at the semicolons, or else the commas, or
// else the spaces that lie outside its brackets and quotes. Items are matched by their keys if they
// have any, and otherwise by position, and those that differ are compared in turn.

#include "explain/differences.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "explain/words.hpp"

namespace plumbline::explaining {
namespace {

using Text = std::string_view;

/// Texts of up to this many bytes are compared by eye.
constexpr std::size_t evident_bytes = 24;
constexpr std::size_t difference_bytes = 60;
constexpr std::size_t most_differences = 64;
constexpr std::size_t deepest_part = 8;

Text trimmed(Text text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// The text cut at each of the `separators` that lies outside brackets and quotes.
std::vector<Text> cut_outside_brackets(Text text, Text separators) {
  std::vector<Text> pieces;
  std::size_t begin = 0;
  int depth = 0;
  bool quoted = false;
  const auto end_piece = [&](std::size_t at) {
    const Text piece = trimmed(text.substr(begin, at - begin));
    if (!piece.empty()) pieces.push_back(piece);
    begin = at + 1;
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') quoted = !quoted;
    if (quoted) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{' || c == '(') {
      ++depth;
    } else if (c == ']' || c == '}' || c == ')') {
      --depth;
    } else if (depth == 0 && at > begin && separators.find(c) != Text::npos) {
      end_piece(at);
    }
  }
  end_piece(text.size());
  return pieces;
}

struct Collection {
  Text bracket;  ///< empty if the items stand bare
  std::vector<Text> items;
  std::map<Text, Text> by_key;  ///< empty unless every item has a key of its own

  [[nodiscard]] bool is_atom() const {
    return bracket.empty() && items.size() < 2 && by_key.empty();
  }
  /// A word and then its fields, as in `Paid {"total":5}`.
  [[nodiscard]] bool is_tagged() const {
    return bracket.empty() && items.size() == 2 && !items[0].starts_with('{') &&
           items[1].starts_with('{');
  }
  [[nodiscard]] bool has_keys() const { return by_key.size() == items.size(); }
};

Collection collection_of(Text text) {
  Collection all;
  for (const Text bracket : {"[", "{", "(", "#{"}) {
    if (!text.starts_with(bracket) || text.find_last_of("]})") != text.size() - 1 ||
        cut_outside_brackets(text, ";, ").size() > 1) {
      continue;
    }
    all.bracket = bracket;
    text = text.substr(bracket.size(), text.size() - bracket.size() - 1);
    break;
  }
  const bool one_entry = all.bracket == "{" || text.substr(0, text.find(' ')).ends_with(':');
  for (const Text separator : {";", ",", " "}) {
    all.items = cut_outside_brackets(text, separator);
    if (all.items.size() > 1 || (separator == "," && one_entry)) break;
  }
  for (const Text item : all.items) {
    const std::vector<Text> words = cut_outside_brackets(item, "=: ");
    if (all.bracket == "#{") {
      all.by_key.emplace(item, "present");
    } else if (words.size() > 1) {
      const Text rest = item.substr(words[0].size());
      const std::size_t mark = rest.find_first_not_of(' ');
      const bool joins = rest[mark] == '=' || (rest[mark] == ':' && mark == 0);
      all.by_key.emplace(words[0], trimmed(rest.substr(joins ? mark + 1 : mark)));
    }
  }
  if (!all.has_keys()) all.by_key.clear();
  return all;
}

bool has_word(Text text, Text word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (auto at = text.find(word); at != Text::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

std::string named_parts(Text state, Text call, std::size_t depth) {
  if (state.size() <= evident_bytes || depth == deepest_part) return std::string(state);
  const Collection all = collection_of(state);
  if (all.is_atom()) return std::string(state);
  std::vector<std::string> kept;
  for (const Text item : all.items) {
    if (!all.has_keys()) {
      kept.push_back(named_parts(item, call, depth + 1));
    } else if (has_word(call, cut_outside_brackets(item, "=: ").front())) {
      kept.emplace_back(item);
    }
  }
  if (kept.empty()) return std::string(state);
  if (kept.size() < all.items.size()) kept.emplace_back("...");
  return fmt::format("{}{}{}", all.bracket, fmt::join(kept, all.has_keys() ? ", " : " "),
                     state.substr(state.size() - (all.bracket.empty() ? 0 : 1)));
}

class Comparison {
 public:
  std::vector<Difference> found;

  void compare(const std::string& part, Text expected, Text seen, std::size_t depth) {
    if (expected == seen || found.size() >= most_differences) return;
    if (std::max(expected.size(), seen.size()) <= evident_bytes || depth == deepest_part) {
      return note(part, expected, seen);
    }
    const Collection a = collection_of(expected);
    const Collection b = collection_of(seen);
    if (a.is_atom() || b.is_atom() || a.bracket != b.bracket) return note(part, expected, seen);
    const std::string prefix = part.empty() ? "" : part + ", ";
    if (a.has_keys() && b.has_keys()) {
      compare_by_key(prefix, a, b, depth + 1);
    } else if (a.is_tagged() && b.is_tagged()) {
      for (const std::size_t i : {0, 1}) compare(part, a.items[i], b.items[i], depth + 1);
    } else {
      compare_by_position(prefix, a.items, b.items, depth + 1);
    }
  }

 private:
  void note(const std::string& part, Text expected, Text seen) {
    const std::size_t place = common_prefix(expected, seen);
    found.push_back({part, abridged_around(expected, place, difference_bytes),
                     abridged_around(seen, place, difference_bytes)});
  }

  void compare_by_key(const std::string& prefix, const Collection& a, const Collection& b,
                      std::size_t depth) {
    const Text noun = a.bracket == "#{" ? "element " : a.bracket == "{" ? "key " : "";
    const auto compare_key = [&](Text key, Text expected, Text seen) {
      if (expected == seen) return;
      compare(fmt::format("{}{}{}", prefix, noun, abridged(key)), expected, seen, depth);
    };
    for (const auto& [key, expected] : a.by_key) {
      const auto seen = b.by_key.find(key);
      compare_key(key, expected, seen != b.by_key.end() ? seen->second : "absent");
    }
    for (const auto& [key, seen] : b.by_key) {
      if (!a.by_key.contains(key)) compare_key(key, "absent", seen);
    }
  }

  /// Lists that have shifted against each other differ in one run, between what they share.
  void compare_by_position(const std::string& prefix, std::vector<Text> a, std::vector<Text> b,
                           std::size_t depth) {
    const auto name = [&](std::size_t i) { return fmt::format("{}item {}", prefix, i); };
    if (a.size() == b.size()) {
      for (std::size_t i = 0; i < a.size(); ++i) {
        if (a[i] != b[i]) compare(name(i), a[i], b[i], depth);
      }
      return;
    }
    const auto first = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    while (std::min(a.size(), b.size()) > first && a.back() == b.back()) {
      a.pop_back();
      b.pop_back();
    }
    const auto run = [&](const std::vector<Text>& items) {
      return items.size() == first ? Text("nothing")
                                   : Text(items[first].begin(), items.back().end());
    };
    note(std::max(a.size(), b.size()) > first + 1 ? name(first) + " on" : name(first), run(a),
         run(b));
  }
};

}  // namespace

std::vector<Difference> differences_between(Text expected, Text seen) {
  Comparison comparison;
  comparison.compare("", expected, seen, 0);
  return std::move(comparison.found);
}

std::vector<Difference> named_in(std::vector<Difference> differences, Text call) {
  // The first key on the way to a part, or nothing if it is reached by positions alone.
  const auto key_of = [](const Difference& one) {
    for (const Text step : cut_outside_brackets(one.part, ",")) {
      if (step.starts_with("item ")) continue;
      Text key = cut_outside_brackets(step, " ").back();
      if (key.ends_with(']') && key.find('[') != Text::npos)
        key = key.substr(key.find('[') + 1, key.size() - key.find('[') - 2);
      return key.size() > 2 && key[0] == '"' ? key.substr(1, key.size() - 2) : key;
    }
    return Text();
  };
  const auto is_named = [&](const Difference& one) {
    return !key_of(one).empty() && has_word(call, key_of(one));
  };
  if (std::ranges::none_of(differences, is_named)) return differences;
  std::erase_if(differences,
                [&](const Difference& one) { return !key_of(one).empty() && !is_named(one); });
  std::ranges::stable_partition(differences, is_named);
  return differences;
}

bool same_shape(Text a, Text b) {
  const Collection one = collection_of(a);
  const Collection other = collection_of(b);
  return !one.bracket.empty() && one.bracket == other.bracket && one.items.size() > 1 &&
         one.items.size() == other.items.size() &&
         std::ranges::equal(one.by_key, other.by_key,
                            [](const auto& x, const auto& y) { return x.first == y.first; });
}

std::string parts_named_in(Text state, Text call) { return named_parts(state, call, 0); }

}  // namespace plumbline::explaining
