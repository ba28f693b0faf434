// A key-value store with one revision that counts its changes, as etcd has. Every answer carries
// the revision, and a row is [key value revision-of-its-last-change].
//
//   get {key}, range {key, end}                      -> {rows, revision}
//   put {key, value}, delete {key},
//   cas {key, value, expect}                         -> {changed, revision}

#include <algorithm>
#include <vector>

#include "model/cells/cell_builtin.hpp"

namespace plumbline::builtin {
namespace {

class RevisionedKv final : public CellBuiltin {
 public:
  using CellBuiltin::CellBuiltin;

 private:
  Legal step(Cells& cells, CallId call, CallValues asked) const override {
    const bool reads = asked.verb == Verb::read || asked.verb == Verb::contains;
    if (reads && asked.output == absent) return true;
    return reads ? read(cells, call, asked) : change(cells, call, asked);
  }

  Legal change(Cells& cells, CallId call, CallValues asked) const {
    const bool deletes = asked.verb == Verb::clear;
    const bool compares = asked.verb == Verb::cas;
    const std::string_view form = deletes    ? "{key}"
                                  : compares ? "{key, value, expect}"
                                             : "{key, value}";
    const auto [named, value, expect] = fields(call, asked.input, change_, form);
    if (named == absent || deletes != (value == absent) || compares == (expect == absent)) {
      refuse(call, asked.input, form);
    }
    const Pooled row = key(named);

    // A key that is missing last changed at 0.
    const auto last = cells.get(changed_at_(row));
    const bool changes = deletes    ? last != 0
                         : compares ? last == integer(call, expect, asked.input, form)
                                    : true;
    if (changes) {
      cells.set(revision_, cells.get(revision_) + 1);
      cells.set(value_(row), Pooled{deletes ? null_id : value});
      deletes ? cells.set(changed_at_(row), 0) : cells.set(changed_at_(row), cells.get(revision_));
    }
    if (asked.output == absent) return true;

    constexpr std::string_view answer = "an answer {changed true-or-false, revision n}";
    const auto [changed, revision] = fields(call, asked.output, changed_, answer);
    if (changed != absent && changed != true_id && changed != false_id) {
      refuse(call, asked.output, answer);
    }
    cells.expect(revision_, integer(call, revision, asked.output, answer));
    return changed == absent || changes == (changed == true_id);
  }

  Legal read(Cells& cells, CallId call, CallValues asked) const {
    const bool ranges = asked.verb == Verb::contains;
    const std::string_view form = ranges ? "{key, end}" : "{key}";
    const auto [first, end] = fields(call, asked.input, range_, form);
    if (first == absent || ranges == (end == absent)) refuse(call, asked.input, form);
    constexpr std::string_view answer = "an answer {rows [[key value revision] ...], revision n}";
    const auto [rows, revision] = fields(call, asked.output, rows_, answer);
    cells.expect(revision_, integer(call, revision, asked.output, answer));

    const auto before = [this](Pooled a, Pooled b) { return key_is_before(a, b); };
    std::vector<Pooled> listed;
    for (const ValueId item : list(call, rows, asked.output, answer)) {
      const std::span<const ValueId> parts = list(call, item, asked.output, answer);
      if (parts.size() != 3) refuse(call, asked.output, answer);
      const Pooled row = key(parts[0]);
      const std::int64_t changed_at = integer(call, parts[2], asked.output, answer);
      if (ranges ? before(row, key(first)) || !before(row, key(end)) : row != key(first)) {
        return illegal("lists a key that it did not ask for");
      }
      if (!listed.empty() && !before(listed.back(), row)) return illegal("lists keys out of order");
      if (changed_at == 0) return illegal("lists a row that no revision made");
      cells.expect(value_(row), Pooled{parts[1]});
      cells.expect(changed_at_(row), changed_at);
      listed.push_back(row);
    }
    const std::vector<Pooled> asked_for =
        ranges ? cells.keys(changed_at_, key(first), key(end), before) : std::vector{key(first)};
    for (const Pooled row : asked_for) {
      if (!std::ranges::binary_search(listed, row, before)) cells.expect(changed_at_(row), 0);
    }
    return true;
  }

  /// Integers by value, then strings and keywords by their text, and then any other values.
  [[nodiscard]] bool key_is_before(Pooled first, Pooled second) const {
    const auto a = static_cast<ValueId>(first);
    const auto b = static_cast<ValueId>(second);
    if (a >= small_integers && b >= small_integers) return a < b;
    const auto rank = [&](ValueId key) {
      const Value::Type type = pool().type(key);
      const bool is_text = type == Value::Type::string || type == Value::Type::keyword;
      return type == Value::Type::integer ? 0 : is_text ? 1 : 2;
    };
    if (rank(a) != rank(b)) return rank(a) < rank(b);
    return rank(a) == 1 ? pool().text(a) < pool().text(b) : key_before(pool(), a, b);
  }

  Names<3> change_{pool(), {"key", "value", "expect"}};
  Names<2> range_{pool(), {"key", "end"}};
  Names<2> changed_{pool(), {"changed", "revision"}};
  Names<2> rows_{pool(), {"rows", "revision"}};

  Cell<std::int64_t> revision_{"revision", initial_state()["revision"].integer()};
  Table<Pooled, Pooled> value_{"value", Pooled{null_id}};
  Table<Pooled, std::int64_t> changed_at_{"changed_at"};
};

constexpr Operation revisioned_kv_operations[] = {
    {"get", Verb::read, ValueShape::any, ValueShape::any},
    {"range", Verb::contains, ValueShape::any, ValueShape::any},
    {"put", Verb::write, ValueShape::any, ValueShape::any},
    {"delete", Verb::clear, ValueShape::any, ValueShape::any},
    {"cas", Verb::cas, ValueShape::any, ValueShape::any},
};

}  // namespace

constinit const Definition revisioned_kv_definition{
    .name = "revisioned-kv",
    .operations = revisioned_kv_operations,
    .usual_initial = [] { return Value::object({{"revision", 1}}); },
    .is_state =
        [](const Value& state) {
          return state.members().size() == 1 && state["revision"].is(Value::Type::integer) &&
                 state["revision"].integer() >= 0;
        },
    .state_form = R"(the revision of an empty store, such as {"revision": 1})",
    .bind = bind_as<RevisionedKv>,
};

}  // namespace plumbline::builtin
