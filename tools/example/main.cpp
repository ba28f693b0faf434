#include <iostream>

#include <plumbline/plumbline.hpp>

struct Register {
  using State = int;
  using Input = std::optional<int>;  // the value to write, or nothing for a read
  using Output = int;

  State initial() const { return 0; }

  // `seen` is nullptr if the call never answered.
  plumbline::Next<State> step(State held, Input write, const Output* seen) const {
    if (write) return *write;
    return plumbline::legal_if(seen == nullptr || *seen == held, held);
  }

  std::string describe_call(Input write, const Output* seen) const {
    if (write) return "write " + std::to_string(*write);
    return seen ? "read -> " + std::to_string(*seen) : "read";
  }
};

int main() {
  // client 0  |------------ write 7 ------------|
  // client 1     |-- read 7 --|
  // client 2                     |-- read 0 --|
  plumbline::HistoryOf<Register> history;
  history.add(0, 7, 0, {0, 100});  // client, input, output, {invoked, returned}
  history.add(1, std::nullopt, 7, {10, 50});
  history.add(2, std::nullopt, 0, {60, 90});

  const plumbline::Result result = plumbline::check(Register{}, history);
  std::cout << result;
  return result ? 0 : 1;
}
