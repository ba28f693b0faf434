// Must not compile. Each `expect` comment quotes the one error that its model causes.

#include <functional>

#include <plumbline/plumbline.hpp>

using plumbline::Next;

struct Types {
  using State = int;
  using Input = int;
  using Output = bool;
};

struct Begun : Types {
  State initial() const;
};

struct Sound : Begun {
  Next<State> step(State, Input, const Output*) const;
};

// expect: declares the types State, Input and Output
struct Empty {};

// expect: write State initial() const
struct NeverBegun : Types {};

// expect: write Next<State> step(const State&, const Input&, const Output*) const
struct StepNotConst : Begun {
  Next<State> step(State, Input, const Output*);
};

// expect: write Next<State> step(const State&, const Input&, const Output*) const
struct OutputNotPointer : Begun {
  Next<State> step(State, Input, Output) const;
};

// expect: operator== and hash()
struct OddState : Types {
  using State = std::vector<std::function<void()>>;
  State initial() const;
  Next<State> step(const State&, Input, const Output*) const;
};

// expect: write bool read_only(const Input&, const Output*) const
struct FactNotConst : Sound {
  bool read_only(Input);
};

int main() {
  const plumbline::TypedHistory<int, bool> history;
  check(Empty{}, history);
  check(NeverBegun{}, history);
  check(StepNotConst{}, history);
  check(OutputNotPointer{}, history);
  check(OddState{}, history);
  check(FactNotConst{}, history);
  // expect: the history's Input and Output must be the model's
  check(Sound{}, plumbline::TypedHistory<int, int>{});
}
