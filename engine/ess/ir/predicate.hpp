#pragma once

// The syntax of ESS's predicates, which guards, invariants and filters are written in.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/value.hpp>

namespace plumbline::ess {

/// The segments of `a.b.0.count`, as written: prefixes such as `input` and the suffixes `count` and
/// `utf8_bytes` are ordinary segments.
using Path = std::vector<std::string>;
std::string to_string(const Path& path);
/// Nothing if the text is no path.
std::optional<Path> parse_path(std::string_view text);

/// One side of a comparison.
struct Operand {
  enum class Kind : std::uint8_t {
    literal,     ///< `literal`: a boolean, an integer, a number or a string
    path,        ///< `path`, moved by `offset`; it may start with a quantifier's variable
    now,         ///< the step's instant, moved by `offset`
    utf8_bytes,  ///< the encoded length of the text at `path`
    function,    ///< `function` of `arguments`: sha256, base64url, ascii or coalesce
  };

  Kind kind = Kind::literal;
  Value literal;  ///< for another kind that a comparison wrote as text, that text
  Path path;
  /// In seconds if `unit` is set, as it is for an instant; otherwise an Integer to add.
  std::int64_t offset = 0;
  char unit = 0;  ///< how the offset was written: `s`, `m` or `h`
  std::string function;
  std::vector<Operand> arguments;
};

enum class Comparison : std::uint8_t { eq, ne, lt, le, gt, ge };

enum class TextTest : std::uint8_t {
  starts_with,
  ends_with,
  contains,
  equals_ignore_case,
  in_ignore_case,
  any_of,  ///< only when trimmed
};

/// A time of the week at a fixed offset from UTC.
struct WeeklyWindow {
  std::uint8_t days = 0;  ///< bit 0 is Monday
  int from_minute = 0;    ///< of the day; included
  int to_minute = 0;      ///< excluded; if below `from_minute`, on the day after
  int offset_minutes = 0;
};

/// The syntax tree of a predicate. Each kind uses the members that its comment names.
struct Predicate {
  enum class Kind : std::uint8_t {
    constant,  ///< `value`
    all,       ///< `children`
    any,       ///< `children`
    negation,  ///< `children[0]`
    defined,   ///< `left.path`
    truthy,    ///< `left.path`
    compare,   ///< `left`, `comparison`, `right`, `as_timestamp`
    any_of,    ///< `left.path` is one of `values`
    none_of,   ///< `left.path` is none of `values`
    text,      ///< `left.path`, after ASCII trimming if `trimmed`, passes `test` with `values`;
               ///< if there are none, with the text at `right.path`
    forall,    ///< `children[0]` with `variable` bound to each element of `left.path`
    exists,    ///< likewise
    distinct,  ///< `right.path`, which starts with `variable`, differs over all of `left.path`
    window,    ///< `left`, a path or now, lies in `window`
  };

  Kind kind = Kind::constant;
  bool value = true;
  Comparison comparison = Comparison::eq;
  bool as_timestamp = false;
  TextTest test = TextTest::starts_with;
  bool trimmed = false;
  Operand left;
  Operand right;
  std::vector<Value> values;  ///< booleans, integers, numbers or strings
  std::string variable;
  std::string key_kind;  ///< the IR's name for the type of a `distinct` key
  WeeklyWindow window;
  std::vector<Predicate> children;
};

/// Predicates may nest this deep.
inline constexpr int max_predicate_depth = 32;

/// Where a predicate was written, which decides what unquoted text on the right of a comparison is.
enum class Dialect : std::uint8_t {
  ir,      ///< it is text, and may have `or` and `and` among its words
  source,  ///< it is text
  /// From ess/22 it is a path, perhaps with an offset. Whoever knows the declarations turns back
  /// those that are text.
  source_with_fields,
};

/// Throws Refusal (`spec.predicate`, or `spec.connective` for an `or` or `and` in compact text),
/// whose text the caller prefixes with the place.
Predicate parse_predicate(const Value& written, Dialect dialect = Dialect::ir);

/// A connective of the children, without one-child lists or double negations.
Predicate connect(Predicate::Kind kind, std::vector<Predicate> children);
Predicate negate(Predicate predicate);

/// The predicate as the IR holds it.
Value to_ir(const Predicate& predicate);

}  // namespace plumbline::ess
