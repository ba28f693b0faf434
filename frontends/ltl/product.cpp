#include "product.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include <boost/container_hash/hash.hpp>

#include <plumbline/refusal.hpp>

#include "valuation.hpp"

namespace plumbline::ltl {
namespace {

/// About what the values take that one step captures. Later states share them.
constexpr std::size_t capture_bytes = 128;

class ProductMachine final : public Machine {
 public:
  ProductMachine(std::unique_ptr<Machine> model, const Program& program,
                 std::function<bool(CallId)> binds)
      : model_(std::move(model)),
        binds_(std::move(binds)),
        automaton_(program),
        valuation_(program) {}

  // Only `read_only` carries over. Every other fact speaks of the state that a call leaves, which
  // here depends on how the subject came to it.
  Numbering load(std::span<const Entry> entries, Fidelity /*fidelity*/,
                 std::span<KindId> kinds) override {
    // The model looks at the same clock. Its memory is charged as a part of bytes().
    if (Watch* watch = meter().watch()) model_.machine().meter().attach(*watch);
    const std::span<const KindId> loaded = model_.load(entries, Fidelity::exact);
    std::copy(loaded.begin(), loaded.end(), kinds.begin());
    bound_ = std::any_of(entries.begin(), entries.end(),
                         [&](Entry entry) { return binds_(entry.call); });
    kinds_.clear();
    for (const Kind& kind : model_.kinds()) kinds_.push_back({.read_only = kind.read_only});
    states_.clear();
    index_.clear();
    bytes_ = 0;
    return Numbering::renewed;
  }

  [[nodiscard]] std::span<const Kind> kinds() const override { return kinds_; }

  void start(Successors& out) override {
    Successors starts;
    model_.machine().start(starts);
    for (const auto [state, certain] : starts) {
      open_.clear();
      const Value first = bound_ ? value_of(state) : Value();
      if (bound_ && !read({Obligation{automaton_.start()}}, first, first)) continue;
      out.push_back({intern(state), certain});
    }
  }

  // One step reads every open obligation, and each after the first counts against the budget.
  void step(StateId state, KindId kind, Successors& out) override {
    const State& from = states_[state];
    std::optional<Value> before;
    for (const auto [next, certain] : model_.step(from.model, kind)) {
      if (next == from.model) {
        out.push_back({state, certain});
        continue;
      }
      if (!before) before = bound_ ? value_of(from.model) : Value();
      const Value after = bound_ ? value_of(next) : Value();
      if (after == *before) {
        open_ = from.open;
      } else if (!read(from.open, *before, after)) {
        continue;
      }
      out.push_back({intern(next), certain});
    }
    surcharge(model_.machine().take_surcharge() + from.open.size() - (from.open.empty() ? 0 : 1));
  }

  std::string describe(StateId state) override {
    return model_.machine().describe(states_[state].model);
  }
  std::optional<Value> to_value(StateId state) override { return value_of(states_[state].model); }

  std::string objection(StateId state, KindId kind) override {
    const State& from = states_[state];
    const std::span<const Successor> next = model_.step(from.model, kind);
    if (next.empty()) return model_.machine().objection(from.model, kind);
    read(from.open, value_of(from.model), value_of(next.front().state));
    std::vector<TagId> tags;
    for (const Obligation& obligation : open_) {
      if (automaton_[obligation.stage].validity != Validity::definitely_false) continue;
      collect_tags(automaton_.residuals(), automaton_.residual(obligation.stage), tags);
    }
    const std::string trail = trail_of(automaton_.residuals().program(), tags);
    return "needs to keep the formula" + (trail.empty() ? "" : " (" + trail + ")");
  }

  [[nodiscard]] std::size_t bytes() const override {
    return model_.bytes() + automaton_.bytes() + index_.bytes() + bytes_ +
           kinds_.capacity() * sizeof(Kind);
  }

 private:
  struct State {
    StateId model;
    std::vector<Obligation> open;
  };

  Value value_of(StateId state) {
    std::optional<Value> value = model_.machine().to_value(state);
    if (value) return std::move(*value);
    throw Refusal("ltl.state", "the formula cannot read the model's state " +
                                   model_.machine().describe(state) +
                                   ", which is not a plain value");
  }

  /// Leaves in `open_` what remains after one more state. False if that is definitely false. Every
  /// state is read at position 0 and the clocks are moved back, so equal ages give equal states.
  bool read(const std::vector<Obligation>& open, const Value& previous, const Value& state) {
    valuation_.look_at(&state, &previous, 0);
    open_.clear();
    try {
      for (const Obligation& obligation : open) {
        meter().step(automaton_.residuals()[automaton_.residual(obligation.stage)].size);
        const StateId reached = automaton_.step(obligation.stage, [&](const Question& question) {
          return valuation_.answer(question, obligation);
        });
        valuation_.append_successors(automaton_, reached, obligation, open_);
      }
    } catch (const Refusal& refusal) {
      throw Refusal(refusal.code(), "in the model's state " + to_json(state).substr(0, 200) + ": " +
                                        refusal.what());
    }
    std::erase_if(open_, [&](const Obligation& obligation) {
      return automaton_[obligation.stage].validity == Validity::definitely_true;
    });
    for (Obligation& obligation : open_) {
      if (automaton_[obligation.stage].validity == Validity::definitely_false) return false;
      for (Register& held : obligation.registers) {
        if (!held.capture.value) --held.start;
      }
    }
    return true;
  }

  /// The state of `model` and `open_`.
  StateId intern(StateId model) {
    const auto same = [&](const Obligation& a, const Obligation& b) {
      return same_obligation(automaton_, a, b);
    };
    std::sort(open_.begin(), open_.end(), [](const Obligation& a, const Obligation& b) {
      return obligation_hash(a) < obligation_hash(b);
    });
    open_.erase(std::unique(open_.begin(), open_.end(), same), open_.end());
    std::size_t hash = model;
    for (const Obligation& obligation : open_)
      boost::hash_combine(hash, obligation_hash(obligation));
    const auto matches = [&](StateId id) {
      const State& other = states_[id];
      return other.model == model &&
             std::equal(open_.begin(), open_.end(), other.open.begin(), other.open.end(), same);
    };
    // Each state has a copy of every open obligation, which can far outweigh the step that made it.
    meter().step(open_.size());
    return index_.find_or_add(hash_bytes(&hash, sizeof hash, 0), states_.size(), matches, [&] {
      states_.push_back({model, open_});
      bytes_ += sizeof(State) + open_.size() * sizeof(Obligation) + capture_bytes;
    });
  }

  Executor model_;
  std::function<bool(CallId)> binds_;
  bool bound_ = true;  ///< the formula is about the loaded subject
  Automaton automaton_;
  Valuation valuation_;
  std::vector<Kind> kinds_;
  std::deque<State> states_;
  HashIndex index_;
  std::vector<Obligation> open_;
  std::size_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<Machine> product_machine(std::unique_ptr<Machine> model, const Program& program,
                                         std::function<bool(CallId)> binds) {
  return std::make_unique<ProductMachine>(std::move(model), program, std::move(binds));
}

}  // namespace plumbline::ltl
