#pragma once

// The declarations of an ESS specification, with every name resolved to a position in a list.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/value.hpp>

namespace plumbline::ess {

using Index = std::uint32_t;
inline constexpr Index none = ~Index{0};

/// The position of the declaration with this name, or `none`.
template <class Declarations>
Index index_of(const Declarations& declarations, std::string_view name) {
  for (Index i = 0; i < declarations.size(); ++i) {
    if (declarations[i].name == name) return i;
  }
  return none;
}

/// What a predicate's path starts from; see Scope.
enum class Root : std::uint8_t { input, row, subject, caller, self, variable };

struct GuardNode;

/// A compiled predicate, with the facts that help to choose inputs for it. A default one is true.
struct Guard {
  struct Read {
    Root root;
    Index field;
  };
  struct Count {
    std::string path;  ///< as written, without `.count`
    std::int64_t bound;
  };

  std::shared_ptr<const GuardNode> root;
  std::string text;      ///< as the IR writes it
  std::string unusable;  ///< for an invariant that could not be compiled, why; it is then unknown
  std::vector<Read> reads;
  std::vector<Value> literals;            ///< of comparisons and membership tests, as written
  std::vector<Count> counts;              ///< comparisons of a `.count` with a whole number
  std::vector<std::int64_t> now_offsets;  ///< in seconds, one for each use of `now`
  bool searches_text = false;             ///< uses starts_with, ends_with or contains

  explicit operator bool() const { return root != nullptr; }
};

enum class Presence : std::uint8_t { either, null_when_absent, omitted_when_absent };

struct Field {
  std::string name;
  Index type = none;
  Presence presence = Presence::either;
  Value example;  ///< for a command's input; null if it has none
};

struct Type {
  enum class Kind : std::uint8_t {
    string,
    uuid,
    boolean,
    integer,
    decimal,
    binary64,
    timestamp,
    duration,
    bytes,
    json,
    optional,     ///< `of`
    list,         ///< `of`
    map,          ///< from `key` to `of`
    newtype,      ///< `of`, `invariants`, `alphabet`, `prefix`
    structure,    ///< `fields`, `invariants`
    enumeration,  ///< `variants`
    choice,       ///< a union: `tag`, `content`, and `fields` for variants (type `none` if unit)
  };

  Kind kind = Kind::json;
  std::string name;  ///< as the source spells it
  Index of = none;
  Index key = none;
  std::vector<Field> fields;
  std::vector<Value> variants;
  std::string tag;
  std::string content;
  std::string alphabet;
  std::string prefix;
  std::vector<Guard> invariants;  ///< over Root::self
};

/// System::types begins with the primitives, `string` to `json`.
constexpr Index primitive_type(Type::Kind kind) { return static_cast<Index>(kind); }

/// The positions of the two implicit members of Entity::fields.
inline constexpr Index identity_field = 0;
inline constexpr Index state_field = 1;

struct Entity {
  std::string name;
  std::vector<Field> fields;  ///< the identity, `state`, and then those declared
  std::vector<Value> states;
  Value initial;
  std::vector<Guard> invariants;  ///< over Root::row
};

/// An event or an error.
struct Message {
  std::string name;
  std::vector<Field> fields;
};

/// A field, and members within its value.
struct FieldPath {
  Index field = none;
  std::vector<std::string> members;
  bool operator==(const FieldPath&) const = default;
};

/// A value that holds the identity of a row of `entity`.
struct Reference {
  bool stored = false;  ///< a field of the row at hand, rather than of the input
  FieldPath path;
  Index entity = none;
};

/// The rows of an entity that pass a filter.
struct Selection {
  Index entity = none;
  Guard filter;
};

/// Where a stored field, a payload field or a struct's member gets its value.
struct Assignment {
  enum class Kind : std::uint8_t {
    literal,    ///< `literal`, which is null for `cleared`
    input,      ///< `path`; if that is absent, `parts[0]` where there is one
    stored,     ///< `path` in the row before the step
    caller,     ///< `path`
    element,    ///< `path.members` in the element of an `each`
    generated,  ///< whatever the implementation picks
    increment,  ///< the old value plus `literal`
    structure,  ///< `parts`, one for each member
    related,    ///< `path` in the row that `hops` lead to
    selected,   ///< `path` in the only row of `selection`
    changed,    ///< how many rows `instances` changed
  };

  std::string name;    ///< of the target
  Index field = none;  ///< the target's position in its entity, message, struct or input
  Index type = none;
  Kind kind = Kind::generated;
  Value literal;
  FieldPath path;
  std::vector<Assignment> parts;
  std::vector<Reference> hops;
  Selection selection;
};

enum class Effect : std::uint8_t { nothing, creates, moves, updates, preserves, deletes };

/// What an outcome does to a row.
struct RowEffect {
  Effect effect = Effect::nothing;
  Index entity = none;
  std::vector<Value> from;  ///< for a move
  Value to;                 ///< for a move or a creation
  std::vector<Assignment> sets;

  [[nodiscard]] bool starts_from(const Value& state) const;
};

/// `instances`, or one entry of `affects`.
struct SetEffect : RowEffect {
  Index number = none;  ///< among all of the system's
  Guard filter;
  /// If set, the list in the input for whose elements rows are upserted; `identity` names each.
  std::optional<FieldPath> each;
  std::vector<std::string> identity;
};

struct Condition {
  enum class Kind : std::uint8_t {
    otherwise,
    when,
    external,
    wrong_state,
    unknown_instance,
    existing_instance,
    input_absent,
    subject,          ///< `row` holds of the addressed row; the IR's four row kinds
    related_absent,   ///< `reference` points to no row
    related,          ///< `row` holds of the row that `reference` points to
    selection_count,  ///< the size of `selection` is within `least` to `most`, or is not if
                      ///< `outside`
    selection_all,    ///< `row` holds of all of `selection`
  };

  Kind kind = Kind::otherwise;
  std::string written_kind;  ///< the IR's `kind`
  Guard input;               ///< a further conjunct, over the input
  Guard row;
  Reference reference;
  Selection selection;
  std::int64_t least = 0;
  std::int64_t most = 0;
  bool outside = false;
  std::string cause;  ///< of an external outcome
  bool before_row = false;
};

struct Emission {
  Index message = none;
  std::vector<Assignment> payload;
};

struct Outcome {
  std::string name;
  Condition condition;
  RowEffect subject;
  /// The input that names the subject; for a creation, only if the caller may choose its identity.
  FieldPath instance;
  /// For a creation: the member of `emits`, and its field, that publish the new identity.
  Index carrier = none;
  Index carrier_field = none;
  std::optional<SetEffect> instances;
  std::vector<SetEffect> affects;
  std::vector<Emission> emits;
  std::optional<Emission> error;
  Index replays = none;  ///< the sibling whose answer this one repeats
  bool returns = false;
  bool one_time_response = false;
};

/// An input that holds the identity of a row.
struct Address {
  Index entity = none;
  FieldPath input;

  explicit operator bool() const { return entity != none; }
};

struct Command {
  std::string name;
  /// Why the command cannot be executed, naming the construct; empty if it can. If not, only its
  /// name and those of its outcomes can be relied on.
  std::string unsupported;
  std::vector<Field> input;
  std::vector<Field> response;
  std::vector<Outcome> outcomes;

  Address subject;             ///< of the first outcome that needs a row to exist
  Address creation;            ///< of the first creation whose identity the caller may choose
  bool reads_subject = false;  ///< some guard reads the addressed row

  /// Outcomes with a part of their own, or `none`.
  Index otherwise = none;
  Index wrong_state = none;
  Index unknown_instance = none;
  Index existing_instance = none;
  Index input_absent = none;
  Index missing_row = none;  ///< the answer when a row that is needed does not exist

  /// The outcomes that are tried, stage after stage.
  std::vector<Index> before_input;
  std::vector<Index> on_input;
  std::vector<Index> on_subject;
  std::vector<Index> on_related;
  std::vector<Index> accepting;
};

struct ViewColumn : Field {
  enum class Aggregate : std::uint8_t { no, count, count_distinct, sum, min, max, avg };

  Aggregate aggregate = Aggregate::no;
  Index source = none;  ///< the entity's field that it copies or aggregates
  bool skip_absent = false;
  Guard where;
};

struct View {
  struct Order {
    Index column;
    bool descending;
  };
  struct Paging {
    Index page;
    Index size;
    std::int64_t first_page;
    bool total;
  };

  std::string name;
  std::string unsupported;  ///< as for a command
  Index entity = none;
  bool read_your_writes = false;
  bool aggregates = false;
  std::vector<Field> params;
  std::vector<ViewColumn> columns;
  Guard filter;  ///< over Root::row, with the parameters as Root::input
  std::vector<Order> order;
  std::optional<Paging> paging;
};

struct Actor {
  std::string name;
  std::vector<Index> may;  ///< commands
};

/// An event that triggers a command.
struct Binding {
  std::string name;
  std::string unsupported;  ///< as for a command
  Index event = none;
  Index command = none;
  std::string delivery;
  bool from_outside = false;        ///< a timer or another system triggers it, with no call
  Guard filter;                     ///< it fires only if this is true; Root::input is the event
  std::vector<Assignment> mapping;  ///< to the command's input; Kind::input reads the event
};

/// A command that runs before a scenario starts.
struct Precondition {
  Index command = none;
  Index outcome = none;
  std::string actor;
  Value input;
  bool uses_fixtures = false;
};

/// Lists of named declarations are in the IR's order.
struct System {
  std::string name;
  std::vector<Type> types;
  std::vector<Entity> entities;
  std::vector<Message> events;
  std::vector<Message> errors;
  std::vector<Command> commands;
  std::vector<View> views;
  std::vector<Actor> actors;
  std::vector<Field> caller;  ///< the attributes of all actors
  std::vector<Binding> bindings;
  std::vector<Precondition> preconditions;
  Index set_effects = 0;  ///< how many there are

  /// What a type wraps, through newtypes and optionals.
  [[nodiscard]] const Type& underlying(Index type) const;
  /// Whether a value of the type may be absent.
  [[nodiscard]] bool is_optional(Index type) const;
};

}  // namespace plumbline::ess
