// A model whose states are the caller's handles. A call into another language can cost as much as a
// step, so a step is one question, which also brings the hash, and handles are released in batches.

#include <any>
#include <array>
#include <mutex>
#include <ostream>

#include <plumbline/detail/adapter.hpp>

#include "own_model.hpp"

namespace plumbline::c {
namespace {

using typed::Action;

/// Handles are released once they are this many, or hold this much.
constexpr std::size_t handles_a_release = 256;
constexpr std::uint64_t bytes_a_release = std::uint64_t{1} << 20;
/// What a Handle takes on our side.
constexpr std::size_t bytes_a_handle = 64;

/// Gathers the handles that one check no longer needs. It is safe from many threads.
class Releases {
 public:
  explicit Releases(std::shared_ptr<const Answerer> model) : answerer(std::move(model)) {}
  Releases(const Releases&) = delete;
  Releases& operator=(const Releases&) = delete;
  ~Releases() { release(); }

  void add(const plumbline_state& state) noexcept {
    const std::lock_guard lock(mutex_);
    handles_[count_++] = state.handle;
    bytes_ += state.bytes;
    if (count_ == handles_a_release || bytes_ >= bytes_a_release) release();
  }
  void flush() noexcept {
    const std::lock_guard lock(mutex_);
    release();
  }

  const std::shared_ptr<const Answerer> answerer;

 private:
  void release() noexcept {
    Question question(PLUMBLINE_ASK_RELEASE);
    question.released = handles_.data();
    question.count = std::exchange(count_, 0);
    bytes_ = 0;
    if (question.count > 0) answerer->put(question);
  }

  std::mutex mutex_;
  std::array<std::uintptr_t, handles_a_release> handles_{};
  std::size_t count_ = 0;
  std::uint64_t bytes_ = 0;
};

/// One of the caller's states, as a value. It is released when its last copy goes.
class Handle {
 public:
  Handle(const std::shared_ptr<Releases>& releases, const plumbline_state& state)
      : owner_(std::make_shared<Owner>(releases, state)) {}

  [[nodiscard]] std::uintptr_t get() const { return owner_->state.handle; }
  [[nodiscard]] std::uint64_t hash() const { return owner_->state.hash; }
  [[nodiscard]] std::size_t heap_bytes() const { return owner_->state.bytes + bytes_a_handle; }

  bool operator==(const Handle& other) const {
    if (get() == other.get()) return true;
    if (hash() != other.hash()) return false;
    Question question(PLUMBLINE_ASK_EQUAL, {}, get());
    question.other = other.get();
    owner_->releases->answerer->ask(question);
    return question.answer != 0;
  }

  [[nodiscard]] std::string words() const {
    Question question(PLUMBLINE_ASK_DESCRIBE_STATE, {}, get());
    owner_->releases->answerer->ask(question);
    return question.has_text ? std::move(question.text) : std::to_string(get());
  }
  friend std::ostream& operator<<(std::ostream& out, const Handle& state) {
    return out << state.words();
  }

 private:
  struct Owner {
    Owner(std::shared_ptr<Releases> queue, const plumbline_state& given)
        : releases(std::move(queue)), state(given) {}
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner() { releases->add(state); }

    std::shared_ptr<Releases> releases;
    plumbline_state state;
  };

  std::shared_ptr<const Owner> owner_;
};

/// What rules that differ only in their initial state have in common.
struct Handles {
  explicit Handles(const Binding& binding)
      : releases(std::make_shared<Releases>(binding.answerer)) {}
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  /// A state that a live check has saved keeps the queue alive.
  ~Handles() { releases->flush(); }

  std::shared_ptr<Releases> releases;
  typed::StateNames<Handle> names;
};

class HandleSpace final : public typed::StateSpace {
 public:
  HandleSpace(Handles& handles, const std::optional<Handle>& initial, Meter& meter)
      : handles_(handles),
        answerer_(*handles.releases->answerer),
        initial_(initial),
        meter_(meter) {}

  void clear() override { states_ = {}; }
  void start(Successors& out) override {
    Question question(PLUMBLINE_ASK_START);
    keep(initial_ ? Next<Handle>(*initial_) : states_given(question), {}, out);
  }
  void step(StateId state, Action action, Successors& out) override {
    keep(next(at(state), action), {state, action}, out);
  }

  typed::Claims claims(Action action) override {
    meter_.step();
    if (!answerer_.has_facts()) return {};
    Question question(PLUMBLINE_ASK_FACTS, action);
    Next<Handle> needed = states_given(question);
    const auto holds = [&](std::uint32_t fact) { return (question.answer & fact) != 0; };
    typed::Claims claimed{
        .read_only = holds(PLUMBLINE_READ_ONLY),
        .overwrites = holds(PLUMBLINE_OVERWRITES),
        .always_legal = holds(PLUMBLINE_ALWAYS_LEGAL),
        .selective = holds(PLUMBLINE_LOOKAHEAD) && action.output != typed::unknown_output};
    needed.take_each([&](Handle&& state) {
      if (claimed.needs != no_state) throw Refusal("model.fact", "a call may need only one state");
      claimed.needs = intern(std::move(state), {});
    });
    return claimed;
  }
  bool may_explain(StateId state, Action action) override {
    meter_.step();
    Question question(PLUMBLINE_ASK_MAY_EXPLAIN, action, at(state).get());
    question.answer = 1;
    answerer_.ask(question);
    return question.answer != 0;
  }

  std::string describe(StateId state) override { return at(state).words(); }
  std::string objection(StateId state, Action action) override {
    const Handle& held = at(state);
    if (!next(held, action).empty()) return {};
    Question question(PLUMBLINE_ASK_OBJECTION, action, held.get());
    answerer_.ask(question);
    return std::move(question.text);
  }
  std::optional<Value> to_value(StateId state) override { return handles_.names.name(at(state)); }
  std::any save(StateId state) override { return at(state); }
  void resume(const std::any& saved, Successors& out) override {
    out.push_back({intern(std::any_cast<Handle>(saved), {})});
  }
  [[nodiscard]] std::size_t bytes() const override { return states_.bytes(); }

 private:
  /// Takes the states before it looks at the status, so that an error leaks none.
  Next<Handle> states_given(Question& question, const Handle* from = nullptr) {
    const int status = answerer_.put(question);
    Next<Handle> states = illegal();
    const auto take = [&](const plumbline_state& state) {
      const bool unchanged = from != nullptr && from->get() == state.handle;
      states.add(unchanged ? *from : Handle(handles_.releases, state));
    };
    if (question.has_next != 0) take(question.next);
    for (const plumbline_state& state : question.more) take(state);
    Answerer::require_answer(question, status);
    return states;
  }
  Next<Handle> next(const Handle& state, Action action) {
    meter_.foreign_step();
    Question question(PLUMBLINE_ASK_STEP, action, state.get());
    return states_given(question, &state);
  }
  auto stepper() {
    return [this](const Handle& state, Action action) { return next(state, action); };
  }
  const Handle& at(StateId state) { return states_.get(state, stepper(), meter_.watch()); }
  StateId intern(Handle&& state, typed::Origin origin) {
    return states_.intern(std::move(state), origin, stepper(), meter_.watch());
  }
  void keep(Next<Handle>&& found, typed::Origin origin, Successors& out) {
    typed::keep_successors(found, origin, out, [this](Handle&& state, typed::Origin from) {
      return intern(std::move(state), from);
    });
  }

  Handles& handles_;
  const Answerer& answerer_;
  const std::optional<Handle>& initial_;
  Meter& meter_;
  typed::StateStore<Handle> states_;
};

class HandleRules final : public OwnRules {
 public:
  explicit HandleRules(Binding binding)
      : OwnRules(std::move(binding)), handles_(std::make_shared<Handles>(binding_)) {}
  HandleRules(const HandleRules& other, Handle initial)
      : OwnRules(other.binding_), handles_(other.handles_), initial_(std::move(initial)) {}

  [[nodiscard]] std::unique_ptr<typed::StateSpace> states(Meter& meter) const override {
    return std::make_unique<HandleSpace>(*handles_, initial_, meter);
  }
  [[nodiscard]] std::unique_ptr<Rules> starting_from(const Value& state) const override {
    std::optional<Handle> named = handles_->names.find(state);
    return named ? std::make_unique<HandleRules>(*this, std::move(*named)) : nullptr;
  }

 private:
  std::shared_ptr<Handles> handles_;
  std::optional<Handle> initial_;
};

}  // namespace
}  // namespace plumbline::c

using namespace plumbline::c;

void plumbline_give_state(plumbline_question* question, const plumbline_state* state) {
  Question::serve(question,
                  [&](Question& asked) { asked.more.push_back(*required(state, "state")); });
}

plumbline_model* plumbline_model_own(const plumbline_own_model* model, char** error) {
  return guarded(error, [&] {
    return own_model(answerer_of(model), [](Binding binding) {
      return std::make_unique<HandleRules>(std::move(binding));
    });
  });
}
