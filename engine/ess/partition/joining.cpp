// Joins calls by union-find. The nodes are subjects, anonymous calls, whole entities, the values
// that filters compare, and the preconditions.

#include <algorithm>
#include <map>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <plumbline/detail/partitions.hpp>

#include "interning/disjoint_sets.hpp"
#include "interning/interner.hpp"
#include "interpret/unknowns.hpp"
#include "interpret/values.hpp"
#include "partition/grouping.hpp"
#include "partition/links.hpp"
#include "symbolic/state.hpp"

namespace plumbline::ess {

class Grouping::Joiner {
 public:
  Joiner(Grouping& grouping, Calls& calls, const Relevance& relevance, bool open_start)
      : grouping_(grouping),
        calls_(calls),
        system_(calls.system()),
        history_(calls.history()),
        relevance_(relevance),
        links_(find_links(system_, relevance, open_start)),
        tied_(system_.entities.size()) {
    join_preconditions();
    join_links();
    for (const auto& [member, first] : calls_.requests()) {
      if (calls_.subjects()[member] != calls_.subjects()[first] || calls_.shape(member).anonymous ||
          calls_.shape(first).anonymous) {
        sets_.join(node_of(member), node_of(first));
      }
    }
    for (Index entity = 0; entity < system_.entities.size() && !open_start; ++entity) {
      if (!grouping.is_whole(entity)) join_taken_identities(entity);
    }
    if (sets_.size() > 0 && calls_.has_reads()) note_reaches();
    if (sets_.size() > 0) name_sets();
    find_writers();
  }

 private:
  enum class Of : std::uint8_t { subject, call, entity, value, preconditions };
  using Node = std::uint32_t;
  /// A node that is tied to rows of an entity; to one row, if `subject` is set.
  struct Tied {
    Node node;
    ValueId subject;
  };

  /// Numbers a node. Only what is part of a joint partition is ever numbered.
  Node node(Of of, std::uint32_t first = 0, std::uint32_t second = 0) {
    const Node number = nodes_.number({static_cast<std::uint32_t>(of), first, second});
    if (number == sets_.size()) sets_.grow_to(number + 1);
    return number;
  }
  std::optional<Node> leader(Of of, std::uint32_t first = 0) {
    if (!nodes_.contains({static_cast<std::uint32_t>(of), first})) return std::nullopt;
    return sets_.leader(node(of, first));
  }
  Node node_of(CallId call) {
    return calls_.shape(call).anonymous ? node(Of::call, call)
                                        : node(Of::subject, calls_.subjects()[call]);
  }
  std::optional<Node> leader_of(CallId call) {
    return calls_.shape(call).anonymous ? leader(Of::call, call)
                                        : leader(Of::subject, calls_.subjects()[call]);
  }

  static bool every_shape(const CallShape& /*shape*/) { return true; }

  /// Whether a command may address rows of the entity under its subject's identity.
  [[nodiscard]] bool addresses(Index command, Index entity) const {
    const auto names_it = [&](Index one) {
      const std::vector<Address>& all = calls_.naming(one).addresses;
      return std::any_of(all.begin(), all.end(),
                         [&](const Address& at) { return at.entity == entity; });
    };
    bool found = names_it(command);
    for (Index i = 0; i < system_.bindings.size() && !calls_.naming(command).addresses.empty(); ++i)
      found |= relevance_.fires[i] && names_it(system_.bindings[i].command);
    return found;
  }

  void join_whole(Node member, Index entity) {
    grouping_.whole_[entity] = true;
    sets_.join(member, node(Of::entity, entity));
  }

  void join_tie(Node member, const Tie& tie, const std::optional<std::vector<Value>>& input) {
    if (tie.input.field != none && !input) return join_whole(member, tie.entity);
    const Value value = tie.input.field == none
                            ? tie.literal
                            : follow((*input)[tie.input.field], tie.input.members, nullptr);
    if (value.is_null()) return;
    if (tie.field == identity_field) return join_value(member, tie, calls_.subject_of(value));
    const std::optional<ValueId> known = history_.values.find(value);
    join_value(member, tie,
               known
                   ? *known
                   : static_cast<ValueId>(history_.values.size()) + others_.number(to_json(value)));
  }

  void join_value(Node member, const Tie& tie, ValueId value) {
    const bool is_row = tie.field == identity_field;
    sets_.join(member, is_row ? node(Of::subject, value)
                              : node(Of::value, tie.entity << 16 | tie.field, value));
    tied_[tie.entity].push_back({member, is_row ? value : absent});
  }

  static bool applies(const Tie& tie, Index outcome) {
    return tie.outcome == none || outcome == none || tie.outcome == outcome;
  }

  /// Most ties are by texts, for which the input need not be built.
  void join_call(CallId call, const CallShape& shape) {
    const Links& links = links_[shape.command];
    const auto is_by_text = [&](const Tie& tie) {
      return tie.input.field != none && tie.input.members.empty() &&
             history_.values.type(input_[tie.input.field]) == Value::Type::string;
    };
    const Node member = node_of(call);
    if (!links.whole.empty() || !calls_.input_ids(call, input_) ||
        !std::ranges::all_of(links.ties, is_by_text))
      return join_command(member, shape.command, shape.outcome, calls_.input(call));
    for (const Tie& tie : links.ties) {
      if (applies(tie, shape.outcome)) join_value(member, tie, input_[tie.input.field]);
    }
  }

  void join_command(Node member, Index command, Index outcome,
                    const std::optional<std::vector<Value>>& input) {
    for (const Index entity : links_[command].whole) join_whole(member, entity);
    for (const Tie& tie : links_[command].ties) {
      if (applies(tie, outcome)) join_tie(member, tie, input);
    }
  }

  void join_preconditions() {
    for (const Precondition& precondition : system_.preconditions) {
      const Command& command = system_.commands[precondition.command];
      if (!command.unsupported.empty()) continue;
      const Node member = node(Of::preconditions);
      const auto input = precondition.uses_fixtures
                             ? std::nullopt
                             : conform(system_, command.input, precondition.input);
      join_command(member, precondition.command, none, input);
      for (const Address& address : calls_.naming(precondition.command).addresses) {
        if (address.input.field == none || (input && (*input)[address.input.field].is_null())) {
          join_whole(member, address.entity);
        } else {
          join_tie(member, {.entity = address.entity, .input = address.input}, input);
        }
      }
    }
  }

  void join_links() {
    // An answered call that does not say which row it addressed may have addressed any.
    const auto addresses_any_row = [&](const CallShape& shape) {
      return shape.anonymous && shape.outcome != none && system_.commands[shape.command].subject;
    };
    calls_.for_each(addresses_any_row, [&](CallId call, const CallShape& /*shape*/) {
      grouping_.crosses_rows_ = true;
      join_whole(node_of(call), calls_.command(call).subject.entity);
    });
    const auto has_links = [&](const CallShape& shape) { return !links_[shape.command].empty(); };
    calls_.for_each(has_links, [&](CallId call, const CallShape& shape) {
      grouping_.crosses_rows_ = true;
      join_call(call, shape);
    });
    for (Index entity = 0; entity < system_.entities.size(); ++entity) {
      if (!grouping_.is_whole(entity)) continue;
      for (const Tied& tied : tied_[entity]) join_whole(tied.node, entity);
      calls_.for_each(
          [&](const CallShape& shape) { return addresses(shape.command, entity); },
          [&](CallId call, const CallShape& /*shape*/) { join_whole(node_of(call), entity); });
    }
  }

  /// The rows of an entity that may be removed, and when the others had surely been created.
  struct Lives {
    bool any_removable = false;
    boost::unordered_flat_set<ValueId> removable;
    std::vector<bool> created;  ///< by subject
    Instant first_creation = never;

    [[nodiscard]] bool may_end(ValueId row) const {
      return any_removable || removable.contains(row);
    }
    /// Whether an answered call made the row, and so no other call can have.
    [[nodiscard]] bool is_made_once(ValueId row) const {
      return row < created.size() && created[row];
    }
  };

  [[nodiscard]] Lives lives_of(Index entity) const {
    Lives lives{.any_removable = relevance_.any_fires,
                .created = std::vector<bool>(history_.values.size())};
    const auto may_remove = [&](const CallShape& shape) {
      return may_answer(system_, shape, [&](const Outcome& one) { return removes(one, entity); });
    };
    calls_.for_each(may_remove, [&](CallId call, const CallShape& shape) {
      lives.removable.insert(calls_.subjects()[call]);
      lives.any_removable |= shape.anonymous || !links_[shape.command].empty();
    });
    const auto created = [&](const CallShape& shape) {
      return shape.outcome != none &&
             creates(system_.commands[shape.command].outcomes[shape.outcome], entity);
    };
    calls_.for_each(created, [&](CallId call, const CallShape& shape) {
      const ValueId subject = calls_.subjects()[call];
      if (lives.may_end(subject)) return;
      lives.first_creation = std::min(lives.first_creation, history_.returned[call]);
      if (!shape.anonymous && subject < lives.created.size()) lives.created[subject] = true;
    });
    return lives;
  }

  /// A refused creation is recorded without its subject, so any row may be the one that it met.
  void join_taken_identities(Index entity) {
    const auto says_taken = [&](const CallShape& shape) {
      const Command& command = system_.commands[shape.command];
      return shape.anonymous && shape.outcome != none &&
             shape.outcome == command.existing_instance && command.creation.entity == entity;
    };
    std::optional<Instant> lasting;
    std::optional<Instant> last;
    calls_.for_each(says_taken, [&](CallId call, const CallShape& shape) {
      if (!lasting) lasting = relevance_.identities ? never : lives_of(entity).first_creation;
      if (*lasting < history_.invoked[call] &&
          relevance_.is_inert(calls_.command(call).outcomes[shape.outcome])) {
        grouping_.vouched_.insert(call);
        return;
      }
      sets_.join(node_of(call), node(Of::entity, entity));
      last = std::max(last.value_or(history_.returned[call]), history_.returned[call]);
    });
    if (!last) return;
    if (!system_.preconditions.empty())
      sets_.join(node(Of::preconditions), node(Of::entity, entity));
    const auto may_create = [&](const CallShape& shape) {
      return relevance_.any_fires ||
             may_answer(system_, shape, [&](const Outcome& one) { return creates(one, entity); });
    };
    calls_.for_each(may_create, [&](CallId call, const CallShape& /*shape*/) {
      if (history_.invoked[call] <= *last) sets_.join(node_of(call), node(Of::entity, entity));
    });
  }

  /// A read may list a row that a precondition makes and no call touches, so some partition is
  /// made to hold those rows.
  void note_reaches() {
    std::vector<CallId> members(sets_.size() + 1, no_call);
    CallId named = no_call;
    calls_.for_each(every_shape, [&](CallId call, const CallShape& shape) {
      if (const std::optional<Node> set = leader_of(call)) members[*set] = call;
      if (named == no_call && !shape.anonymous) named = call;
    });
    const std::optional<Node> prepared = leader(Of::preconditions);
    if (prepared && members[*prepared] == no_call && named != no_call) {
      sets_.join(*prepared, node_of(named));
      members[sets_.leader(*prepared)] = named;
    }
    for (Index entity = 0; entity < system_.entities.size(); ++entity) {
      if (grouping_.is_whole(entity))
        grouping_.reaching_entity_[entity] = members[sets_.leader(node(Of::entity, entity))];
      for (const auto& [member, subject] : tied_[entity]) {
        if (subject != absent) grouping_.reaching_subject_[subject] = members[sets_.leader(member)];
      }
    }
  }

  /// A joint partition takes the least of its subjects as its key.
  void name_sets() {
    names_.assign(sets_.size(), absent);
    std::vector<std::pair<CallId, Node>> members;
    calls_.for_each(every_shape, [&](CallId call, const CallShape& shape) {
      const std::optional<Node> set = leader_of(call);
      if (!set) return;
      members.emplace_back(call, *set);
      const ValueId subject = calls_.subjects()[call];
      ValueId& name = names_[*set];
      if (!shape.anonymous && subject != calls_.nobody() && name != subject &&
          (name == absent || key_before(history_.values, subject, name))) {
        name = subject;
      }
    });
    for (const auto& [call, set] : members) {
      if (names_[set] == absent) names_[set] = calls_.nameless_subject();
      grouping_.move(call, names_[set]);
    }
    grouping_.joints_.insert(names_.begin(), names_.end());
    grouping_.joints_.erase(absent);
    const std::optional<Node> prepared = leader(Of::preconditions);
    if (prepared && names_[*prepared] != absent) grouping_.prepared_ = names_[*prepared];
  }

  void find_writers() {
    const auto writes_unnamed = [&](const CallShape& shape) {
      const std::vector<Address>& all = calls_.naming(shape.command).addresses;
      return shape.anonymous && !all.empty() && !grouping_.is_whole(all[0].entity) &&
             may_answer(system_, shape,
                        [&](const Outcome& one) { return !relevance_.is_inert(one); });
    };
    // By entity: whether its writers may do more than create.
    std::map<Index, bool> written;
    std::vector<CallId>& writers = grouping_.writers_;
    calls_.for_each(writes_unnamed, [&](CallId call, const CallShape& shape) {
      writers.push_back(call);
      for (const Address& address : calls_.naming(shape.command).addresses)
        written[address.entity] |= static_cast<bool>(calls_.command(call).subject);
    });
    if (writers.empty()) return;
    std::stable_sort(writers.begin(), writers.end(),
                     [&](CallId a, CallId b) { return history_.invoked[a] < history_.invoked[b]; });
    grouping_.writers_key_ = calls_.nameless_subject();
    for (const auto& [entity, changes] : written) find_candidates(entity, changes);
  }

  /// The rows at stake are those that calls name, refer to or list.
  void find_candidates(Index entity, bool writers_change_rows) {
    const Lives lives = lives_of(entity);
    boost::unordered_flat_set<ValueId> noted;
    const auto note = [&](ValueId row, ValueId key) {
      if ((lives.is_made_once(row) && !writers_change_rows) || !noted.insert(key).second) return;
      const auto [place, is_new] = places_.try_emplace(key, grouping_.candidates_.size());
      if (is_new) grouping_.candidates_.push_back({key});
      grouping_.candidates_[place->second].needs_one =
          is_new && !grouping_.is_joint(key) && !lives.may_end(row);
    };
    const std::vector<bool> listed = calls_.listed_rows(entity);
    const auto is_named = [&](const CallShape& shape) { return !shape.anonymous; };
    const auto names_its_row = [&](const CallShape& shape) {
      return is_named(shape) && (relevance_.any_fires || addresses(shape.command, entity));
    };
    calls_.for_each(names_its_row, [&](CallId call, const CallShape& /*shape*/) {
      note(calls_.subjects()[call], grouping_.keys()[call]);
    });
    for (const auto& [member, subject] : tied_[entity]) {
      const ValueId key = names_[sets_.leader(member)];
      if (subject != absent && key != absent) note(subject, key);
    }
    if (listed.empty()) return;
    calls_.for_each(is_named, [&](CallId call, const CallShape& /*shape*/) {
      const ValueId subject = calls_.subjects()[call];
      if (subject < listed.size() && listed[subject]) note(subject, grouping_.keys()[call]);
    });
  }

  Grouping& grouping_;
  Calls& calls_;
  const System& system_;
  const History& history_;
  const Relevance& relevance_;
  std::vector<Links> links_;
  interning::Interner nodes_;
  DisjointSets sets_;
  KeyInterner others_;  ///< the values that the history's pool lacks
  std::vector<ValueId> input_;
  std::vector<std::vector<Tied>> tied_;                     ///< by entity
  std::vector<ValueId> names_;                              ///< by the leader of a set
  boost::unordered_flat_map<ValueId, std::size_t> places_;  ///< of the candidates, by key
};

Grouping::Grouping(Calls& calls, const Relevance& relevance, bool open_start)
    : calls_(&calls), whole_(calls.system().entities.size()) {
  const Joiner joined(*this, calls, relevance, open_start);
}

}  // namespace plumbline::ess
