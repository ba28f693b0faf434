// A key-value store, one key at a time: a register whose string `append` extends. A missing key is
// nil, and may also be read as the empty string, as many stores answer. A stored empty string is
// not nil.
//
// The strings that calls find form a trie, held as a sorted list: a node is a length and the range
// of strings that share a prefix of that length. A state outside the trie can satisfy no call, and
// appending never brings it back, so all such states merge into one sink.

#include <boost/unordered/unordered_flat_map.hpp>

#include "model/builtin/builtin_machine.hpp"
#include "model/builtin/register.hpp"

namespace plumbline::builtin {
namespace {

class KvModel final : public RegisterModel {
 public:
  KvModel(const Definition& definition, const History& history, const Value& initial)
      : RegisterModel(definition, history, initial),
        blank_(pool().find(Value("")).value_or(no_blank)) {
    if (answer(Verb::append) != AnswerKind::previous) return;
    for (CallId call = 0; call < history.size(); ++call) {
      const CallValues asked = request(call);
      const ValueId found = asked.verb == Verb::append ? access(asked).found : absent;
      if (found != absent && !is_text(found)) refuse(call, found, "a string or nil as its answer");
    }
  }

  [[nodiscard]] std::unique_ptr<Machine> machine() const override;

  /// The register monitor gives each read one value. That is wrong only if a read of the empty
  /// string may have found either a stored one or a missing key.
  [[nodiscard]] std::optional<MonitorVerdict> monitor(std::span<const Entry> entries, bool witness,
                                                      Watch& watch) const override {
    bool stores_blank = is_blank(first_value(entries));
    bool goes_missing = first_value(entries) == null_id;
    for (const Entry entry : entries) {
      const CallValues asked = request(entry);
      if (asked.verb != Verb::read && asked.verb != Verb::write) return std::nullopt;
      stores_blank |= asked.input == blank_;
      goes_missing |= asked.input == null_id;
    }
    if (stores_blank && goes_missing) return std::nullopt;
    return monitor_reads_and_writes(entries, stores_blank ? null_id : blank_, witness, watch);
  }

  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override {
    const CallValues made = request(source);
    const ValueId found = access(request(observer)).found;
    const ValueId put = written_by(made);
    if (found == absent || put == absent || access(made).unknown != Mark::none) {
      return RegisterModel::produces(source, observer);
    }
    if (!is_text(found) || !is_text(put)) return found == put;
    return made.verb == Verb::append ? text(found).find(text(put)) != std::string_view::npos
                                     : text(found).starts_with(text(put));
  }

  [[nodiscard]] ValueId written_by(CallValues request) const {
    return request.verb == Verb::append ? request.input : access(request).put;
  }
  [[nodiscard]] bool is_text(ValueId id) const {
    return id == null_id || type(id) == Value::Type::string;
  }
  [[nodiscard]] bool is_blank(ValueId id) const {
    return id > null_id && is_text(id) && text(id).empty();
  }

 private:
  static constexpr ValueId no_blank = small_integers - 1;

  ValueId blank_;  ///< the empty string, or an id that nothing has
};

class KvMachine final : public BuiltinMachine {
 public:
  explicit KvMachine(const KvModel& model) : BuiltinMachine(model), store_(&model) {}

  void start(Successors& out) override { out.push_back({holding(first_)}); }

  /// Appends only lengthen a string, so the state must be a prefix of what the call found.
  bool may_explain(StateId state, KindId kind) override {
    const StateId needs = kinds()[kind].needs;
    if (needs == missing_ && missing_ != empty) return state == needs;
    const Triple have = states_[state == missing_ ? empty : state];
    const Triple want = states_[needs];
    if (!in_trie(have) || !in_trie(want)) return state == needs;
    return is_prefix(have, want);
  }

  std::optional<Value> to_value(StateId state) override {
    if (state == missing_) return Value();
    Triple node = states_[state];
    if (node.first == not_text) return store_->value(node.second);
    std::vector<ValueId> pieces;
    for (; node.first == off_trie; node = states_[node.second]) pieces.push_back(node.third);
    if (!pieces.empty() && pieces.back() == null_id) return std::nullopt;  // it began in the sink
    std::string text(found_[node.first].substr(0, node.third));
    for (; !pieces.empty(); pieces.pop_back()) text += store_->text(pieces.back());
    return text;
  }

  std::string objection(StateId /*state*/, KindId kind) override {
    const Action does = action(kind);
    if (does.verb == Verb::append) return "needs a string to append to";
    if (does.verb == Verb::mismatch) return "needs a value other than " + describe(does.first);
    if (does.first == empty_or_missing) return R"(needs the value "" or nil)";
    const StateId needs = kinds()[kind].needs;
    return needs == no_state ? "" : "needs the value " + describe(needs);
  }

 private:
  // A state is {first string, end of strings, length} in the trie, {off_trie, state, piece} outside
  // it, or {not_text, value}.
  static constexpr std::uint32_t off_trie = ~std::uint32_t{0};
  static constexpr std::uint32_t not_text = off_trie - 1;
  static constexpr StateId empty = 0;
  static constexpr StateId sink = 1;
  /// In an action, these stand for what a read of "" needs, and for the state that the call found.
  static constexpr std::uint32_t empty_or_missing = no_state - 1;
  static constexpr std::uint32_t unchanged = no_state - 2;
  /// Cutting tries each length of piece at each place, so it is left undone beyond this many.
  static constexpr std::size_t most_lengths = 32;
  static bool in_trie(Triple node) { return node.first < not_text; }
  static bool is_prefix(Triple a, Triple b) {
    return in_trie(a) && in_trie(b) && a.first <= b.first && b.second <= a.second &&
           a.third <= b.third;
  }

  void prepare(const Load& load) override {
    first_ = store_->first_value(load.entries);
    merged_ = load.merged;
    only_appends_follow_ = true;
    only_text_ = store_->is_text(first_);
    found_.assign(1, {});
    std::vector<ValueId> others;
    bool stores_blank = store_->is_blank(first_);
    bool guesses = false;
    bool appends = false;
    for (const CallValues& request : load.requests) {
      const auto [found, put, not_found, unknown] = store_->access(request);
      only_text_ &= put == absent || store_->is_text(put);
      stores_blank |= store_->is_blank(store_->written_by(request));
      guesses |= unknown != Mark::none;
      appends |= request.verb == Verb::append;
      const ValueId compared = found | not_found;
      if (compared == absent) continue;
      if (store_->is_text(compared)) {
        found_.push_back(store_->text(compared));
      } else {
        others.push_back(compared);
      }
      only_appends_follow_ &= put == absent;
    }
    std::sort(found_.begin(), found_.end());
    states_.clear();
    states_.number({0, static_cast<std::uint32_t>(found_.size()), 0});
    states_.number({off_trie, empty, null_id});
    for (const ValueId other : others) states_.number({not_text, other});
    // Exact states also serve a start that is unknown, which may be a stored empty string.
    missing_ = stores_blank || guesses || !merged_ ? states_.number({not_text, null_id}) : empty;
    pieces_.clear();
    if (guesses) {
      only_appends_follow_ = only_text_ = false;
      number_guesses(appends);
    } else if (merged_) {
      find_seen_pieces(load);
    }
  }

  /// Numbers each string that a call finds and, if appends may complete one, each prefix of it.
  /// With the states so far, these are all that an unknown value can be told apart as.
  void number_guesses(bool prefixes) {
    for (std::size_t f = 0; f < found_.size(); ++f) {
      if (!prefixes) extended(empty, found_[f]);
      if (!prefixes || (f + 1 < found_.size() && found_[f + 1].starts_with(found_[f]))) continue;
      StateId state = empty;
      for (const char& byte : found_[f]) {
        meter().step();
        state = extended(state, {&byte, 1});
      }
    }
    guessed_ = states_.size();
  }

  /// Cuts the strings that calls found into the pieces that calls wrote, in every way from the
  /// left. An append whose piece is in no such cutting leads to the sink from every string.
  void find_seen_pieces(const Load& load) {
    std::vector<ValueId> written{first_};
    for (const CallValues& request : load.requests) {
      const ValueId put = store_->written_by(request);
      if (put != absent) written.push_back(put);
    }
    std::vector<std::size_t> lengths;
    for (const ValueId piece : written) {
      const std::size_t length = store_->text(piece).size();
      if (!store_->is_text(piece) || lengths.size() > most_lengths) return;
      if (length > 0 && std::count(lengths.begin(), lengths.end(), length) == 0)
        lengths.push_back(length);
    }
    for (const ValueId piece : written) pieces_.emplace(store_->text(piece), false);
    std::vector<bool> cut;
    for (std::size_t f = 0; f < found_.size(); ++f) {
      const std::string_view whole = found_[f];
      if (f + 1 < found_.size() && found_[f + 1].starts_with(whole)) continue;
      cut.assign(whole.size() + 1, false);
      cut[0] = true;
      for (std::size_t at = 0; at < whole.size(); ++at) {
        if (!cut[at]) continue;
        for (const std::size_t length : lengths) {
          if (at + length > whole.size()) continue;
          const auto piece = pieces_.find(whole.substr(at, length));
          if (piece != pieces_.end()) cut[at + length] = piece->second = true;
        }
      }
    }
  }

  StateId holding(ValueId value) {
    if (value == null_id) return missing_;
    if (store_->is_text(value)) return appended(empty, value);
    const bool merges = merged_ && !states_.contains({not_text, value});
    return states_.number({not_text, merges ? absent : value});
  }

  /// The node that `text` leads to from a node of the trie; `no_state` if it leaves the trie.
  StateId extended(StateId state, std::string_view text) {
    const Triple node = states_[state];
    const auto next = [&](std::string_view whole) { return whole.substr(node.third, text.size()); };
    const auto end = found_.begin() + node.second;
    const auto from = std::partition_point(found_.begin() + node.first, end,
                                           [&](auto whole) { return next(whole) < text; });
    const auto to =
        std::partition_point(from, end, [&](auto whole) { return next(whole) == text; });
    if (from == to) return no_state;
    return states_.number({static_cast<std::uint32_t>(from - found_.begin()),
                           static_cast<std::uint32_t>(to - found_.begin()),
                           static_cast<std::uint32_t>(node.third + text.size())});
  }

  StateId appended(StateId state, ValueId piece) {
    if (state == missing_) state = empty;
    const std::string_view text = store_->text(piece);
    if (text.empty()) return state;
    const StateId next = in_trie(states_[state]) ? extended(state, text) : no_state;
    if (next != no_state) return next;
    return merged_ ? sink : states_.number({off_trie, state, piece});
  }

  /// A guess is {whether it appends, whether it may be nil}.
  Action action_of(CallValues request) override {
    const auto [found, put, not_found, unknown] = store_->access(request);
    const bool appends =
        request.verb == Verb::append && store_->marks().of(request.output) == Mark::none;
    if (unknown != Mark::none) return {Verb::guess, appends, unknown == Mark::unknown_or_nil};
    if (not_found != absent) {
      const bool may_be_missing = store_->is_blank(not_found) && missing_ == empty;
      return may_be_missing ? idle_action : Action{Verb::mismatch, holding(not_found)};
    }
    if (found == absent && appends) {
      const std::string_view piece = store_->text(request.input);
      const bool unseen = !pieces_.empty() && !piece.empty() && !pieces_.at(piece);
      return unseen ? Action{Verb::write, sink} : Action{Verb::append, request.input};
    }
    if (found == absent) return put == absent ? idle_action : Action{Verb::write, holding(put)};
    const StateId from = holding(found);
    const StateId to = appends         ? appended(from, request.input)
                       : put == absent ? unchanged
                                       : holding(put);
    if (from == empty && missing_ != empty) return {Verb::cas, empty_or_missing, to};
    return {Verb::cas, from, to == unchanged ? from : to};
  }

  Kind facts_of(Action action) override {
    if (action.verb == Verb::append) return {.always_legal = only_text_};
    if (action.verb == Verb::write) return Kind::writing(action.first);
    if (action.verb == Verb::guess) return {.always_legal = action.first == 0};
    if (action.verb == Verb::mismatch) return {.read_only = true};
    if (action.first == empty_or_missing) return {.read_only = action.second == unchanged};
    Kind facts = Kind::changing(action.first, action.second);
    facts.selective = only_appends_follow_;
    return facts;
  }

  void apply(StateId state, Action action, Successors& out) override {
    const bool is_text = state == missing_ || states_[state].first != not_text;
    if (action.verb == Verb::append) {
      if (is_text) out.push_back({appended(state, action.first)});
    } else if (action.verb == Verb::mismatch) {
      if (state != action.first) out.push_back({state});
    } else if (action.verb == Verb::guess) {
      if (is_text || action.first == 0) guess(state, action.first != 0, action.second != 0, out);
    } else if (state == empty || state == missing_) {
      out.push_back({action.second == unchanged ? state : action.second});
    }
  }

  void guess(StateId state, bool appends, bool may_be_nil, Successors& out) {
    const Triple have = states_[state == missing_ ? empty : state];
    for (StateId next = 0; next < guessed_; ++next) {
      const bool allowed =
          appends ? next == sink || is_prefix(have, states_[next]) : next != missing_ || may_be_nil;
      if (allowed) out.push_back({next});
    }
  }

  [[nodiscard]] std::size_t state_bytes() const override {
    return states_.bytes() +
           (found_.capacity() + 2 * pieces_.bucket_count()) * sizeof(std::string_view);
  }

  const KvModel* store_;
  ValueId first_ = absent;
  std::vector<std::string_view> found_;
  /// Whether each piece is seen; empty if that is not known.
  boost::unordered_flat_map<std::string_view, bool> pieces_;
  Interner states_;
  /// The state of a missing key. It is `empty` unless some call can store the empty string.
  StateId missing_ = empty;
  StateId guessed_ = 0;  ///< an unknown value leads to one of the states below this
  bool merged_ = false;
  bool only_appends_follow_ = false;
  bool only_text_ = false;
};

std::unique_ptr<Machine> KvModel::machine() const { return std::make_unique<KvMachine>(*this); }

constexpr Operation kv_operations[] = {
    {"get", Verb::read, ValueShape::ignored, ValueShape::any, sees_key_missing},
    {"put", Verb::write, ValueShape::any, ValueShape::success, write_abilities},
    {"append", Verb::append, ValueShape::string, ValueShape::success,
     write_abilities | previous_if_named},
    {"delete", Verb::clear, ValueShape::ignored, ValueShape::success,
     checks_previous | sees_key_missing},
    cas_operation,
    read_operation,
    write_operation,
};

}  // namespace

constinit const Definition kv_definition{
    .name = "kv",
    .operations = kv_operations,
    .usual_initial = [] { return Value(); },
    .bind = bind_as<KvModel>,
};

}  // namespace plumbline::builtin
