// A key-value store, one key at a time: a register whose string `append` extends. A missing key,
// nil and the empty string are one state.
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
        first_text_(initial.is_null() || initial.is(Value::Type::string)) {
    // A string that was adopted as a keyword is one no longer.
    if (first_text_) first_text_ = !value(first_value()).is(Value::Type::keyword);
  }

  [[nodiscard]] std::unique_ptr<Machine> machine() const override;

  /// The register monitor takes nil and the empty string for two values, so they must be spelled
  /// alike throughout.
  [[nodiscard]] std::optional<MonitorVerdict> monitor(std::span<const Entry> entries, bool witness,
                                                      Watch& watch) const override {
    const auto is_empty = [&](ValueId id) {
      return id != absent && is_text(id) && text(id).empty();
    };
    for (const Entry entry : entries) {
      const Request asked = request(entry);
      if (asked.verb != Verb::read && asked.verb != Verb::write) return std::nullopt;
      const ValueId id = asked.verb == Verb::read ? asked.output : asked.input;
      if (id != first_value() && is_empty(id)) return std::nullopt;
    }
    return RegisterModel::monitor(entries, witness, watch);
  }

  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override {
    const Request made = request(source);
    const ValueId found = access_of(pool(), request(observer)).found;
    const ValueId put = written_by(made);
    if (found == absent || put == absent) return false;
    if (!is_text(found) || !is_text(put)) return found == put;
    return made.verb == Verb::append ? text(found).find(text(put)) != std::string_view::npos
                                     : text(found).starts_with(text(put));
  }

  [[nodiscard]] ValueId written_by(Request request) const {
    return request.verb == Verb::append ? request.input : access_of(pool(), request).put;
  }
  [[nodiscard]] bool is_text(ValueId id) const {
    if (id == first_value()) return first_text_;
    return id == null_id || pool().type(id) == Value::Type::string;
  }
  [[nodiscard]] std::string_view text(ValueId id) const {
    return id == first_value() ? initial_state().text() : pool().text(id);
  }

 private:
  bool first_text_;
};

class KvMachine final : public BuiltinMachine {
 public:
  explicit KvMachine(const KvModel& model) : BuiltinMachine(model), store_(&model) {}

  void start(Successors& out) override { out.push_back({holding(store_->first_value())}); }

  /// Appends only lengthen a string, so the state must be a prefix of what the call found.
  bool may_explain(StateId state, KindId kind) override {
    const StateId needs = kinds()[kind].needs;
    const Triple have = states_[state];
    const Triple want = states_[needs];
    if (!in_trie(have) || !in_trie(want)) return state == needs;
    return have.first <= want.first && want.second <= have.second && have.third <= want.third;
  }

  std::optional<Value> to_value(StateId state) override {
    Triple node = states_[state];
    if (node.first == not_text) return store_->value(node.second);
    std::vector<ValueId> pieces;
    for (; node.first == off_trie; node = states_[node.second]) pieces.push_back(node.third);
    std::string text(found_[node.first].substr(0, node.third));
    for (; !pieces.empty(); pieces.pop_back()) text += store_->text(pieces.back());
    return text;
  }

  std::string objection(StateId /*state*/, KindId kind) override {
    if (action(kind).verb == Verb::append) return "needs a string to append to";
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
  /// Cutting tries each length of piece at each place, so it is left undone beyond this many.
  static constexpr std::size_t most_lengths = 32;
  static bool in_trie(Triple node) { return node.first < not_text; }

  void prepare(const Load& load) override {
    merged_ = load.merged;
    only_appends_follow_ = true;
    only_text_ = store_->is_text(store_->first_value());
    found_.assign(1, {});
    std::vector<ValueId> others;
    for (const Request& request : load.requests) {
      const auto [found, put] = access_of(store_->pool(), request);
      only_text_ &= put == absent || store_->is_text(put);
      if (found == absent) continue;
      if (store_->is_text(found)) {
        found_.push_back(store_->text(found));
      } else {
        others.push_back(found);
      }
      only_appends_follow_ &= request.verb != Verb::cas;
    }
    std::sort(found_.begin(), found_.end());
    states_.clear();
    states_.number({0, static_cast<std::uint32_t>(found_.size()), 0});
    states_.number({off_trie, empty, null_id});
    for (const ValueId other : others) states_.number({not_text, other});
    pieces_.clear();
    if (merged_) find_seen_pieces(load);
  }

  /// Cuts the strings that calls found into the pieces that calls wrote, in every way from the
  /// left. An append whose piece is in no such cutting leads to the sink from every string.
  void find_seen_pieces(const Load& load) {
    std::vector<ValueId> written{store_->first_value()};
    for (const Request& request : load.requests) {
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
    if (store_->is_text(value)) return appended(empty, value);
    const bool merges = merged_ && !states_.contains({not_text, value});
    return states_.number({not_text, merges ? absent : value});
  }

  StateId appended(StateId state, ValueId piece) {
    const std::string_view text = store_->text(piece);
    if (text.empty()) return state;
    if (const Triple node = states_[state]; in_trie(node)) {
      const auto next = [&](std::string_view whole) {
        return whole.substr(node.third, text.size());
      };
      const auto end = found_.begin() + node.second;
      const auto from = std::partition_point(found_.begin() + node.first, end,
                                             [&](auto whole) { return next(whole) < text; });
      const auto to =
          std::partition_point(from, end, [&](auto whole) { return next(whole) == text; });
      if (from != to) {
        return states_.number({static_cast<std::uint32_t>(from - found_.begin()),
                               static_cast<std::uint32_t>(to - found_.begin()),
                               static_cast<std::uint32_t>(node.third + text.size())});
      }
    }
    return merged_ ? sink : states_.number({off_trie, state, piece});
  }

  Action action_of(Request request) override {
    if (request.verb == Verb::append) {
      const std::string_view piece = store_->text(request.input);
      const bool unseen = !pieces_.empty() && !piece.empty() && !pieces_.at(piece);
      return unseen ? Action{Verb::write, sink} : Action{Verb::append, request.input};
    }
    const auto [found, put] = access_of(store_->pool(), request);
    if (found == absent) return put == absent ? idle_action : Action{Verb::write, holding(put)};
    const StateId from = holding(found);
    return {Verb::cas, from, put == absent ? from : holding(put)};
  }

  Kind facts_of(Action action) override {
    if (action.verb == Verb::append) {
      return {.read_only = store_->text(action.first).empty(), .always_legal = only_text_};
    }
    if (action.verb == Verb::write) return Kind::writing(action.first);
    Kind facts = Kind::changing(action.first, action.second);
    facts.selective = only_appends_follow_;
    return facts;
  }

  void apply(StateId state, Action append, Successors& out) override {
    if (states_[state].first != not_text) out.push_back({appended(state, append.first)});
  }

  [[nodiscard]] std::size_t state_bytes() const override {
    return states_.bytes() +
           (found_.capacity() + 2 * pieces_.bucket_count()) * sizeof(std::string_view);
  }

  const KvModel* store_;
  std::vector<std::string_view> found_;
  /// Whether each piece is seen; empty if that is not known.
  boost::unordered_flat_map<std::string_view, bool> pieces_;
  Interner states_;
  bool merged_ = false;
  bool only_appends_follow_ = false;
  bool only_text_ = false;
};

std::unique_ptr<Machine> KvModel::machine() const { return std::make_unique<KvMachine>(*this); }

constexpr Operation kv_operations[] = {
    {"get", Verb::read, Shape::ignored, Shape::any},
    {"put", Verb::write, Shape::any, Shape::ignored},
    {"append", Verb::append, Shape::string, Shape::ignored},
    {"delete", Verb::clear, Shape::ignored, Shape::ignored},
    {"cas", Verb::cas, Shape::pair, Shape::success},
};

}  // namespace

constinit const Definition kv_definition{
    .name = "kv",
    .operations = kv_operations,
    .usual_initial = [] { return Value(""); },
    .bind = bind_as<KvModel>,
};

}  // namespace plumbline::builtin
