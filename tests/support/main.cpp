// The main() of every test program. If no case fails but one could not run, for lack of a file or
// a program, it names that case and exits with 77, which ctest shows as skipped.

#define DOCTEST_CONFIG_IMPLEMENT
#include <iostream>

#include <doctest/doctest.h>

int main(int argc, char** argv) {
  constexpr int skipped_status = 77;
  doctest::Context context(argc, argv);
  int status = context.run();
  if (status != 0 || context.shouldExit()) return status;
  for (const auto& test : doctest::detail::getRegisteredTests()) {
    if (!test.m_skip) continue;
    std::cout << "skipped: " << test.m_name << '\n';
    status = skipped_status;
  }
  return status;
}
