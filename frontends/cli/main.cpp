// The plumbline program.

#include "command.hpp"

int main(int argc, char** argv) {
  using namespace plumbline::cli;
  run_program("plumbline",
              {check_verb(), check_history_verb(), web_verb(), import_verb(), digest_verb(),
               explore_verb(), ltl_verb(), merge_verb()},
              argc, argv);
}
