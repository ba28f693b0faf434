#include "partition/grouping.hpp"

#include <string>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <plumbline/detail/partitions.hpp>

#include "interpret/unknowns.hpp"
#include "interpret/values.hpp"
#include "partition/links.hpp"

namespace plumbline::ess {
namespace {

/// Disjoint sets of subjects, anonymous calls, whole entities and values that tie calls together.
class Components {
 public:
  enum class Of : std::uint8_t { subject, call, entity, value, preconditions };
  using Node = std::uint64_t;

  static Node node(Of of, std::uint32_t number = 0) {
    return Node{static_cast<std::uint8_t>(of)} << 32 | number;
  }

  void join(Node a, Node b) {
    parents_.try_emplace(a, a);
    parents_.try_emplace(b, b);
    const Node root = *find(b);
    const Node other = *find(a);
    parents_[other] = root;
  }

  /// Nothing for a node that was never joined, even to itself.
  std::optional<Node> find(Node node) {
    auto entry = parents_.find(node);
    if (entry == parents_.end()) return std::nullopt;
    while (entry->second != entry->first) {
      entry->second = parents_.find(entry->second)->second;
      entry = parents_.find(entry->second);
    }
    return entry->first;
  }

  [[nodiscard]] bool empty() const { return parents_.empty(); }

 private:
  boost::unordered_flat_map<Node, Node> parents_;
};

}  // namespace

class Grouping::Joiner {
 public:
  Joiner(Grouping& grouping, const Relevance& relevance, bool open_start)
      : grouping_(grouping),
        calls_(grouping.calls_),
        system_(calls_.system()),
        history_(calls_.history()),
        relevance_(relevance),
        links_(find_links(system_, relevance, open_start)),
        tied_(system_.entities.size()) {
    add_unnamed_addresses();
    join_links();
    for (const auto& [member, first] : calls_.requests()) {
      if (node_of(member) != node_of(first) || calls_.shape(member).anonymous) {
        components_.join(node_of(member), node_of(first));
      }
    }
    for (Index entity = 0; entity < system_.entities.size() && !open_start; ++entity) {
      if (!grouping.is_whole(entity)) join_taken_identities(entity);
    }
    if (components_.empty()) return;
    if (calls_.has_reads()) note_reaches();
    name_components();
  }

 private:
  using Node = Components::Node;
  using Of = Components::Of;

  template <class Visit>
  void for_each_call(Visit visit) const {
    for (CallId call = 0; call < history_.size(); ++call) {
      if (calls_.is_command(call)) visit(call, calls_.shape(call));
    }
  }

  [[nodiscard]] Node node_of(CallId call) const {
    return calls_.shape(call).anonymous ? Components::node(Of::call, call)
                                        : Components::node(Of::subject, calls_.subjects()[call]);
  }

  /// A call that does not say which row it addressed may have addressed any.
  [[nodiscard]] bool addresses_any_row(const CallShape& shape) const {
    return shape.anonymous && shape.outcome != none && system_.commands[shape.command].subject;
  }

  void add_unnamed_addresses() {
    for (Index command = 0; command < links_.size(); ++command) {
      const Naming& naming = calls_.naming(command);
      if (!relevance_.runs[command] || !naming.manifold) continue;
      for (const Address& address : naming.addresses)
        links_[command].whole.push_back(address.entity);
    }
  }

  void join_whole(Node node, Index entity) {
    grouping_.whole_[entity] = true;
    components_.join(node, Components::node(Of::entity, entity));
  }

  void join_tie(Node node, const Tie& tie, const std::optional<std::vector<Value>>& input) {
    if (tie.input.field != none && !input) return join_whole(node, tie.entity);
    const Value value = tie.input.field == none
                            ? tie.literal
                            : follow((*input)[tie.input.field], tie.input.members, nullptr);
    if (value.is_null()) return;
    if (tie.field == identity_field) {
      const ValueId subject = tied_subjects_.emplace_back(calls_.subject_of(value));
      components_.join(node, Components::node(Of::subject, subject));
    } else {
      const std::string key = to_json(Value::array({tie.entity, tie.field, value}));
      components_.join(
          node,
          Components::node(Of::value, values_.try_emplace(key, values_.size()).first->second));
    }
    tied_[tie.entity].push_back(node);
  }

  void join_command(Node node, Index command, Index outcome,
                    const std::optional<std::vector<Value>>& input) {
    for (const Index entity : links_[command].whole) join_whole(node, entity);
    for (const Tie& tie : links_[command].ties) {
      if (tie.outcome == none || outcome == none || tie.outcome == outcome)
        join_tie(node, tie, input);
    }
  }

  void join_preconditions() {
    const Node node = Components::node(Of::preconditions);
    for (const Precondition& precondition : system_.preconditions) {
      const Command& command = system_.commands[precondition.command];
      if (!command.unsupported.empty()) continue;
      const auto input = precondition.uses_fixtures
                             ? std::nullopt
                             : conform(system_, command.input, precondition.input);
      join_command(node, precondition.command, none, input);
      for (const Address& address : calls_.naming(precondition.command).addresses) {
        if (address.input.field == none || (input && (*input)[address.input.field].is_null())) {
          join_whole(node, address.entity);
        } else {
          join_tie(node, {.entity = address.entity, .input = address.input}, input);
        }
      }
    }
  }

  void join_links() {
    join_preconditions();
    bool any = false;
    for (Index i = 0; i < calls_.shapes().size(); ++i) {
      const CallShape& shape = calls_.shapes()[i];
      any |= calls_.occurs(i) && (!links_[shape.command].empty() || addresses_any_row(shape));
    }
    grouping_.crosses_rows_ = any;
    if (any) {
      for_each_call([&](CallId call, const CallShape& shape) {
        if (addresses_any_row(shape))
          join_whole(node_of(call), calls_.command(call).subject.entity);
        if (!links_[shape.command].empty())
          join_command(node_of(call), shape.command, shape.outcome, calls_.input(call));
      });
    }
    const std::vector<bool>& whole = grouping_.whole_;
    if (std::find(whole.begin(), whole.end(), true) == whole.end()) return;
    for (Index entity = 0; entity < whole.size(); ++entity) {
      if (!whole[entity]) continue;
      for (const Node node : tied_[entity]) join_whole(node, entity);
    }
    for_each_call([&](CallId call, const CallShape& shape) {
      for (const Index entity : entities_of(shape.command)) {
        if (whole[entity]) join_whole(node_of(call), entity);
      }
    });
  }

  /// The entities whose rows a command may address under its subject's identity.
  [[nodiscard]] std::vector<Index> entities_of(Index command) const {
    std::vector<Index> entities;
    const auto add = [&](Index one) {
      for (const Address& address : calls_.naming(one).addresses)
        entities.push_back(address.entity);
    };
    add(command);
    for (Index i = 0; i < system_.bindings.size() && !entities.empty(); ++i) {
      if (relevance_.fires[i]) add(system_.bindings[i].command);
    }
    return entities;
  }

  [[nodiscard]] bool says_taken(const CallShape& shape, Index entity) const {
    const Command& command = system_.commands[shape.command];
    return shape.anonymous && shape.outcome != none && shape.outcome == command.existing_instance &&
           command.creation.entity == entity;
  }

  /// When the first row of an entity that no call may remove had surely been created.
  [[nodiscard]] Instant first_lasting_row(Index entity) const {
    if (relevance_.identities) return never;
    boost::unordered_flat_set<ValueId> removed;
    bool any_row = false;
    for_each_call([&](CallId call, const CallShape& shape) {
      if (!may_answer(system_, shape, [&](const Outcome& one) { return removes(one, entity); }))
        return;
      removed.insert(calls_.subjects()[call]);
      any_row |= !links_[shape.command].empty();
    });
    Instant first = never;
    for_each_call([&](CallId call, const CallShape& shape) {
      if (!any_row && shape.outcome != none &&
          creates(calls_.command(call).outcomes[shape.outcome], entity) &&
          !removed.contains(calls_.subjects()[call])) {
        first = std::min(first, history_.returned[call]);
      }
    });
    return first;
  }

  /// A refused creation is recorded without its subject, so any row may be the one that it met.
  void join_taken_identities(Index entity) {
    bool any = false;
    for (Index i = 0; i < calls_.shapes().size(); ++i)
      any |= calls_.occurs(i) && says_taken(calls_.shapes()[i], entity);
    if (!any) return;
    const Instant lasting = first_lasting_row(entity);
    const Node node = Components::node(Of::entity, entity);
    std::optional<Instant> last;
    for_each_call([&](CallId call, const CallShape& shape) {
      if (!says_taken(shape, entity)) return;
      if (lasting < history_.invoked[call] &&
          relevance_.is_inert(calls_.command(call).outcomes[shape.outcome])) {
        grouping_.vouched_.insert(call);
        return;
      }
      components_.join(node_of(call), node);
      last = std::max(last.value_or(history_.returned[call]), history_.returned[call]);
    });
    if (!last) return;
    if (!system_.preconditions.empty()) components_.join(Components::node(Of::preconditions), node);
    for_each_call([&](CallId call, const CallShape& shape) {
      const bool may_create =
          relevance_.any_fires ||
          may_answer(system_, shape, [&](const Outcome& one) { return creates(one, entity); });
      if (may_create && history_.invoked[call] <= *last) components_.join(node_of(call), node);
    });
  }

  /// A read may list a row that a precondition makes and no call touches, so some partition is
  /// made to hold those rows.
  void note_reaches() {
    boost::unordered_flat_map<Node, CallId> members;
    CallId named = no_call;
    for_each_call([&](CallId call, const CallShape& shape) {
      if (const std::optional<Node> root = components_.find(node_of(call)))
        members.try_emplace(*root, call);
      if (named == no_call && !shape.anonymous) named = call;
    });
    const std::optional<Node> prepared = components_.find(Components::node(Of::preconditions));
    if (prepared && !members.contains(*prepared) && named != no_call) {
      components_.join(*prepared, node_of(named));
      members.try_emplace(*components_.find(*prepared), named);
    }
    const auto member = [&](Of of, std::uint32_t number) {
      const std::optional<Node> root = components_.find(Components::node(of, number));
      return root && members.contains(*root) ? members[*root] : no_call;
    };
    for (Index entity = 0; entity < system_.entities.size(); ++entity) {
      if (grouping_.is_whole(entity))
        grouping_.reaching_entity_[entity] = member(Of::entity, entity);
    }
    for (const ValueId subject : tied_subjects_)
      grouping_.reaching_subject_[subject] = member(Of::subject, subject);
  }

  /// A joint partition takes the least of its subjects as its key.
  void name_components() {
    boost::unordered_flat_map<Node, ValueId> names;
    for_each_call([&](CallId call, const CallShape& shape) {
      const std::optional<Node> root = components_.find(node_of(call));
      const ValueId subject = calls_.subjects()[call];
      if (!root || shape.anonymous || subject == calls_.nobody()) return;
      ValueId& name = names.try_emplace(*root, subject).first->second;
      if (name != subject && key_before(history_.values, subject, name)) name = subject;
    });
    Column<ValueId>& keys = grouping_.own_keys();
    for_each_call([&](CallId call, const CallShape& /*shape*/) {
      const std::optional<Node> root = components_.find(node_of(call));
      if (!root) return;
      const auto [name, is_new] = names.try_emplace(*root);
      if (is_new) name->second = calls_.nameless_subject();
      grouping_.joints_.insert(keys[call] = name->second);
    });
    const std::optional<Node> prepared = components_.find(Components::node(Of::preconditions));
    if (prepared && names.contains(*prepared)) grouping_.prepared_ = names[*prepared];
  }

  Grouping& grouping_;
  Calls& calls_;
  const System& system_;
  const History& history_;
  const Relevance& relevance_;
  std::vector<Links> links_;
  Components components_;
  boost::unordered_flat_map<std::string, std::uint32_t> values_;
  std::vector<ValueId> tied_subjects_;
  std::vector<std::vector<Node>> tied_;  ///< by entity: what is tied to some of its rows
};

Grouping::Grouping(Calls& calls, const Relevance& relevance, bool open_start)
    : calls_(calls), whole_(calls.system().entities.size()) {
  const Joiner joined(*this, relevance, open_start);
}

Grouping::Grouping(Calls& calls) : calls_(calls), whole_(calls.system().entities.size()) {
  for (CallId call = 0; call < calls.codes().size(); ++call) {
    if (calls.is_command(call) && calls.shape(call).anonymous) move(call, left_out);
  }
}

Column<ValueId>& Grouping::own_keys() {
  if (keys_.empty()) keys_.assign(calls_.subjects().begin(), calls_.subjects().end());
  return keys_;
}

CallId Grouping::call_reaching(Index entity, ValueId row) const {
  if (const auto all = reaching_entity_.find(entity); all != reaching_entity_.end())
    return all->second;
  const auto one = reaching_subject_.find(row);
  return one != reaching_subject_.end() ? one->second : no_call;
}

void Grouping::move(CallId call, ValueId key) { own_keys()[call] = key; }

void Grouping::merge(const std::vector<ValueId>& keys, const std::vector<CallId>& calls) {
  const boost::unordered_flat_set<ValueId> merged(keys.begin(), keys.end());
  const auto least = std::min_element(keys.begin(), keys.end(), [&](ValueId a, ValueId b) {
    const bool a_named = !calls_.name_of(a).text().empty();
    const bool b_named = !calls_.name_of(b).text().empty();
    return a_named != b_named ? a_named : key_before(calls_.history().values, a, b);
  });
  const ValueId name = keys.empty() ? calls_.nameless_subject() : *least;
  for (ValueId& key : own_keys()) {
    if (merged.contains(key)) key = name;
  }
  for (const CallId call : calls) move(call, name);
  if (prepared_ && merged.contains(*prepared_)) prepared_ = name;
  joints_.insert(name);
}

}  // namespace plumbline::ess
