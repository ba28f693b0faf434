// What bench/go and bench/embedded.py are compared with: the built-in cas-register from C++, on
// calls that are in memory and on their file. Each time is the median of five checks.
//
//   tools/build embedded
//   build/bench/embedded HISTORY.jsonl

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <vector>

#include <plumbline/plumbline.hpp>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: embedded HISTORY.jsonl\n";
    return 2;
  }
  const auto timed = [](const char* name, const auto& history_of) {
    std::array<double, 5> seconds{};
    plumbline::Verdict verdict{};
    for (double& took : seconds) {
      const auto began = std::chrono::steady_clock::now();
      verdict = plumbline::check("cas-register", history_of()).verdict;
      took = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    }
    std::ranges::sort(seconds);
    std::cout << to_string(verdict) << ' ' << name << ' ' << seconds[2] << '\n';
  };
  timed("file_s", [&] { return plumbline::read_history(argv[1]); });

  const plumbline::History read = plumbline::read_history(argv[1]);
  std::vector<plumbline::Call> calls;
  calls.reserve(read.size());
  for (plumbline::CallId call = 0; call < read.size(); ++call) calls.push_back(read.call(call));
  timed("check_s", [&] {
    plumbline::History history;
    for (const plumbline::Call& call : calls) history.add(call);
    return history;
  });
}
