#pragma once

// The command as a library, which both the plumbline program and a user's own model run.

#include <string>
#include <vector>

#include "verb.hpp"

namespace plumbline::cli {

// Each verb is one file, <name>_verb.cpp.
Verb check_verb();
Verb check_history_verb();
Verb import_verb();
Verb digest_verb();
Verb explore_verb();
Verb ltl_verb();
Verb web_verb();
Verb merge_verb();

/// Runs the verb that the arguments name, and ends the process with its exit status.
[[noreturn]] void run_program(const std::string& program, const std::vector<Verb>& verbs, int argc,
                              char** argv);

}  // namespace plumbline::cli
