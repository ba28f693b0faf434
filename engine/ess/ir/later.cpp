// Finds the keys that no format up to ess/23 has, and spreads a mark from each to every declaration
// that names its owner.

#include "ir/later.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "ir/guard.hpp"

namespace plumbline::ess {
namespace {

/// By declaration: the later constructs that it depends on.
using Marks = std::map<std::string, Value>;

const Words marked_sections = {"types", "entities", "commands", "events", "errors", "views"};

/// The later constructs of some parts of one declaration.
class Findings {
 public:
  void check(const Value& written, Words known) {
    for (const Value& marked : written["unsupported"].items()) found_.push(marked);
    for (const Member& member : written.members()) {
      if (!is_among(member.name, known) &&
          !is_among(member.name, {"unsupported", "naming", "summary", "refs"})) {
        found_.push(keyed("construct", member.name));
      }
    }
  }

  void check_type_ref(const Value& type) {
    if (!type.is(Value::Type::object)) return;
    check(type, {"kind", "name", "of", "key", "value"});
    for (const std::string_view inner : {"of", "value"}) check_type_ref(type[inner]);
  }

  void check_field(const Value& field) {
    check(field, {"name", "type_ref"});
    check_type_ref(field["type_ref"]);
  }

  /// The keys of commands and views are checked as those are read.
  void check_declaration(std::string_view section, const Value& written) {
    const Value& body = section == "types" ? written["body"] : written;
    if (section == "types") {
      check(written, {"name", "body", "reading"});
      check(body, {"kind", "of", "alphabet", "prefix", "invariants", "fields", "variants",
                   "attributes", "tag"});
      check_type_ref(body["of"]);
      for (const Member& variant : body["variants"].members()) check_type_ref(variant.value);
    } else if (section == "entities") {
      check(written, {"name", "domain", "identity", "fields", "state_type", "lifecycle",
                      "invariants", "relations"});
      check_field(written["identity"]);
      check(written["lifecycle"], {"states", "initial", "terminal", "transitions"});
      for (const Value& move : written["lifecycle"]["transitions"].items())
        check(move, {"name", "from", "to"});
      for (const Value& relation : written["relations"].items())
        check(relation, {"name", "kind", "target", "cardinality", "via"});
    } else if (section == "events" || section == "errors") {
      check(written, {"name", "domain", "fields"});
    } else {
      for (const Value& marked : written["unsupported"].items()) found_.push(marked);
    }
    for (const std::string_view list : {"fields", "input", "response", "params"}) {
      for (const Value& field : body[list].items()) check_field(field);
    }
  }

  [[nodiscard]] const Value& found() const { return found_; }

 private:
  Value found_ = Value::array();
};

const Value* mark_named_in(const Value& ir, const Marks& marks) {
  if (const auto found = marks.find(ir.text()); found != marks.end()) return &found->second;
  for (const Value& item : ir.items()) {
    if (const Value* found = mark_named_in(item, marks)) return found;
  }
  for (const Member& member : ir.members()) {
    if (const Value* found = mark_named_in(member.value, marks)) return found;
  }
  return nullptr;
}

Marks own_marks(const Value& ir) {
  Findings everywhere;
  everywhere.check(
      ir, {"system", "version", "domains", "types", "conversions", "entities", "commands", "events",
           "errors", "views", "actors", "bindings", "components", "workloads", "preconditions"});
  Marks marks;
  for (const std::string_view section : marked_sections) {
    for (const auto& [name, written] : ir[section].members()) {
      Findings findings = everywhere;
      findings.check_declaration(section, written);
      if (!findings.found().items().empty()) marks.emplace(name, findings.found());
    }
  }
  return marks;
}

/// Whatever names a marked declaration depends on its construct too.
void spread(const Value& ir, Marks& marks) {
  for (bool grew = !marks.empty(); std::exchange(grew, false);) {
    for (const std::string_view section : marked_sections) {
      for (const auto& [name, written] : ir[section].members()) {
        const Value* inherited = marks.contains(name) ? nullptr : mark_named_in(written, marks);
        if (inherited != nullptr) grew |= marks.emplace(name, *inherited).second;
      }
    }
  }
}

}  // namespace

Value with_later_constructs_marked(const Value& ir) {
  Marks marks = own_marks(ir);
  if (marks.empty()) return ir;
  spread(ir, marks);
  Value marked = ir;
  for (const std::string_view section : marked_sections) {
    std::vector<Member> members(ir[section].members().begin(), ir[section].members().end());
    for (auto& [name, written] : members) {
      if (marks.contains(name) && written.is(Value::Type::object))
        written.put("unsupported", marks[name]);
    }
    marked.put(section, Value::object(std::move(members)));
  }
  return marked;
}

void require_known_keys(const Value& written, Words known) {
  Findings findings;
  findings.check(written, known);
  for (const Value& later : findings.found().items()) {
    const Value& format = later["format"];
    throw Unsupported(
        "uses `" + later["construct"].text() + "`, from a format after ess/23" +
        (format.is_null() ? "" : "; the specification declares ess/" + to_json(format)));
  }
}

}  // namespace plumbline::ess
