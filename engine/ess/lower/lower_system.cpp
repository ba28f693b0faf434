// Gathers the declarations of all files, lowers each kind after those that it names, and puts the
// IR together.

#include <algorithm>
#include <array>
#include <charconv>

#include <plumbline/refusal.hpp>

#include "lower/lowering.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

struct Section {
  std::string_view key;
  Declarations Lowering::* declarations;
};

/// In the IR's order.
constexpr std::array<Section, 7> sections = {{{"types", &Lowering::types},
                                              {"entities", &Lowering::entities},
                                              {"commands", &Lowering::commands},
                                              {"events", &Lowering::events},
                                              {"errors", &Lowering::errors},
                                              {"views", &Lowering::views},
                                              {"actors", &Lowering::actors}}};

int number_after(const YamlNode& node, std::string_view prefix) {
  const std::string text = scalar_text(node);
  const char* end = text.data() + text.size();
  int number = 0;
  if (!text.starts_with(prefix) ||
      std::from_chars(text.data() + prefix.size(), end, number).ptr != end || number < 1) {
    node.refuse("expected such as `" + std::string(prefix) + "1`, found " + excerpt(text));
  }
  return number;
}

void require_top_level_keys(const YamlNode& file) {
  const std::vector<std::string> keys = {
      "format",   "system",     "version",  "domains",       "domain",
      "types",    "entities",   "commands", "views",         "events",
      "errors",   "actors",     "summary",  "naming",        "conversions",
      "bindings", "components", "topology", "preconditions", "outcome_groups"};
  for (const YamlNode& member : file.members()) {
    if (is_among(member.key, keys)) continue;
    member.refuse("unknown key, or one from a format after ess/23" + suggest(member.key, keys));
  }
}

const YamlNode& find_header(std::span<const YamlNode> files) {
  const YamlNode* header = nullptr;
  for (const YamlNode& file : files) {
    require_top_level_keys(file);
    if (file.find("system") == nullptr) continue;
    if (header != nullptr) file["system"].refuse(header->source->name + " has the header already");
    header = &file;
  }
  if (header == nullptr) {
    files[0].refuse("no file has the header `system:`; give the directory of the specification");
  }
  for (const YamlNode& file : files) {
    const YamlNode* misplaced = &file == header ? nullptr : file.find("preconditions");
    if (misplaced != nullptr) misplaced->refuse("belongs in " + header->source->name);
  }
  return *header;
}

void declare(Declarations& declarations, const std::string& name, const YamlNode& node,
             const Value& domain) {
  const auto [place, added] = declarations.emplace(name, Declaration{&node, domain});
  if (added) return;
  const YamlNode& first = *place->second.node;
  node.refuse(excerpt(name) + " is declared already, in " + first.source->name + ", line " +
              std::to_string(first.line));
}

void gather_declarations(Lowering& lowering, const YamlNode& file) {
  const Value domain = file.text_at("domain");
  for (const auto& [key, declarations] : sections) {
    for (const YamlNode& node : file.items_at(key)) {
      if (domain.is_null() && key != "types") node.refuse("add `domain:` to this file");
      const std::string& name = node["name"].text();
      declare(lowering.*declarations, name, node, domain);
      if (key == "entities") declare(lowering.types, name + ".State", node, domain);
    }
  }
}

Value lower_message(Lowering& lowering, const YamlNode& node) {
  lowering.allow_keys(node, {"name", "fields", "naming", "summary"});
  const bool error = node.key == "errors";
  const Value naming = lower_naming(lowering, node, !error);
  Value message = keyed("name", node["name"].text());
  if (error) put_some(message, "naming", naming);
  message.put("domain", lowering.current->domain);
  if (error) put_some(message, "summary", node.text_at("summary"));
  message.put("fields", lower_fields(lowering, node.items_at("fields")));
  if (!error) message.put("naming", naming);
  return message;
}

Value lower_actor(Lowering& lowering, const YamlNode& node) {
  lowering.allow_keys(node, {"name", "may", "attributes", "naming", "summary"});
  lowering.unconfirm_keys(node, {"attributes"});
  const Value grants = sorted_names(node.items_at("may"));
  for (const YamlNode& grant : node.items_at("may")) {
    if (!lowering.views.contains(grant.text())) resolve(lowering.commands, grant, "command");
  }
  Value commands = Value::array();
  Value views = Value::array();
  for (const Value& name : grants.items())
    (lowering.views.contains(name.text()) ? views : commands).push(name);
  if (!views.items().empty()) lowering.unconfirmed.insert("view grants");
  Value actor = Value::object(
      {{"name", node["name"].text()}, {"domain", lowering.current->domain}, {"may", commands}});
  put_some(actor, "may_read", views);
  actor.put("naming", lower_naming(lowering, node));
  put_some(actor, "attributes", lower_fields(lowering, node.items_at("attributes")));
  return actor;
}

void gather_shared_rules(Lowering& lowering, const YamlNode& file, const Value& domains) {
  lowering.current = nullptr;
  for (const YamlNode& node : file.items_at("conversions")) {
    lowering.allow_keys(node, {"from", "to", "because"});
    lowering.conversions.push(Value::object({{"from", lower_type_ref(lowering, node["from"])},
                                             {"to", lower_type_ref(lowering, node["to"])},
                                             {"because", node["because"].text()}}));
    if (lowering.conversions.items().size() > 1) lowering.unconfirmed.insert("several conversions");
  }
  for (const YamlNode& group : file.items_at("outcome_groups")) {
    const int format = std::exchange(lowering.format, covered_format);
    lowering.allow_keys(group, {"name", "commands", "actor", "domain", "except", "outcomes"});
    lowering.format = format;
    for (const std::string_view key : {"commands", "except"}) {
      for (const YamlNode& name : group.items_at(key)) resolve(lowering.commands, name, "command");
    }
    if (const YamlNode* actor = group.find("actor")) resolve(lowering.actors, *actor, "actor");
    if (const YamlNode* domain = group.find("domain")) one_of(*domain, names_in(domains));
    lowering.outcome_groups.emplace(group["name"].text(), &group);
  }
}

void lower_each(Lowering& lowering, Declarations& declarations,
                Value (*lower)(Lowering&, const YamlNode&)) {
  for (auto& [name, declaration] : declarations) {
    if (declaration.node->value["name"] != name) continue;  // an entity's state type
    lowering.current = &declaration;
    if (&declarations != &lowering.errors) lowering.unconfirm_keys(*declaration.node, {"summary"});
    declaration.ir = lower(lowering, *declaration.node);
  }
}

/// In a later format, what cannot be lowered may be right all the same. Its names are kept, so that
/// only a history that needs it is refused.
template <Value (*lower)(Lowering&, const YamlNode&)>
Value lower_or_defer(Lowering& lowering, const YamlNode& node) {
  try {
    return lower(lowering, node);
  } catch (const Refusal& refusal) {
    if (lowering.format <= covered_format) throw;
    if (lowering.current->later.items().empty()) lowering.note_later(refusal.what());
  }
  Value outline = keyed("name", node["name"].value);
  Value outcomes = Value::array();
  for (const Value& outcome : node.value["outcomes"].items()) {
    outcomes.push(keyed("name", outcome["name"]));
  }
  put_some(outline, "outcomes", outcomes);
  put_some(outline, "source", node.value["source"]);
  put_some(outline, "consistency", node.value["consistency"]);
  return outline;
}

Value lower_domains(Lowering& lowering, std::span<const YamlNode> files, const YamlNode& header) {
  std::map<std::string, Value, NameOrder> namings;
  for (const YamlNode& file : files) {
    const YamlNode* name = file.find("domain");
    if (name == nullptr) continue;
    Value& naming = namings[name->text()];
    if (naming.members().empty()) naming = lower_naming(lowering, file);
  }
  Value domains = Value::array();
  for (const auto& [name, naming] : namings) {
    Value domain = Value::object({{"name", name}, {"naming", naming}});
    for (const auto& [key, declarations] : sections) {
      Value owned = Value::array();
      for (const auto& [member, declaration] : lowering.*declarations) {
        if (declaration.domain == name) owned.push(member);
      }
      domain.put(key, owned);
    }
    domains.push(domain);
  }
  for (const YamlNode& listed : header.items_at("domains")) {
    named(domains, listed, listed.text(), "file that declares the domain");
  }
  if (!header.items_at("domains").empty() && header.items_at("domains").size() < namings.size()) {
    header["domains"].refuse("must list every domain" + suggest("", names_in(domains)));
  }
  return domains;
}

Value assemble(const Lowering& lowering, const YamlNode& header, const Value& domains) {
  const YamlNode* version = header.find("version");
  Value ir = Value::object(
      {{"system", header["system"].text()},
       {"version",
        version == nullptr
            ? 1
            : number_after(*version, version->value.is(Value::Type::integer) ? "" : "v")},
       {"naming", Value::object()}});
  put_some(ir, "summary", header.text_at("summary"));
  std::vector<Member> members;
  for (const Value& domain : domains.items()) members.push_back({domain["name"].text(), domain});
  ir.put("domains", Value::object(std::exchange(members, {})));
  for (const auto& [key, declarations] : sections) {
    for (const auto& [name, declaration] : lowering.*declarations) {
      members.push_back({name, declaration.ir});
      put_some(members.back().value, "unsupported", declaration.later);
    }
    ir.put(key, Value::object(std::exchange(members, {})));
    if (key == "types") ir.put("conversions", lowering.conversions);
  }
  return ir;
}

}  // namespace

LoadedSpec lower_files(std::span<const YamlNode> files) {
  const YamlNode& header = find_header(files);
  Lowering lowering;
  if (const YamlNode* format = header.find("format"))
    lowering.format = number_after(*format, "ess/");
  if (lowering.format > covered_format) {
    lowering.unconfirmed.insert("ess/" + std::to_string(lowering.format));
  }
  for (const YamlNode& file : files) gather_declarations(lowering, file);
  const Value domains = lower_domains(lowering, files, header);

  lower_each(lowering, lowering.types, lower_type);
  lower_each(lowering, lowering.entities, lower_entity);
  lower_invariants(lowering);
  lower_each(lowering, lowering.events, lower_message);
  lower_each(lowering, lowering.errors, lower_message);
  lower_each(lowering, lowering.actors, lower_actor);
  for (const YamlNode& file : files) gather_shared_rules(lowering, file, domains);
  lower_each(lowering, lowering.commands, lower_or_defer<lower_command>);
  lower_each(lowering, lowering.views, lower_or_defer<lower_view>);

  Value ir = assemble(lowering, header, domains);
  lower_deployment(lowering, files, ir);
  return {.ir = std::move(ir),
          .format = lowering.format,
          .unconfirmed = {lowering.unconfirmed.begin(), lowering.unconfirmed.end()}};
}

}  // namespace plumbline::ess
