#pragma once

#include <plumbline/ess.hpp>
#include <plumbline/options.hpp>

#include "batch.hpp"
#include "verb.hpp"

// Flags that several verbs take, each group followed by what reads it.
namespace plumbline::cli {

/// --path, which defaults to the working directory.
Flags path_flag();
ess::Specification load_specification(const Arguments& arguments);

/// --format.
Flags format_flag();
bool wants_json(const Arguments& arguments);

/// --budget, --timeout, --memory-limit, --threads and --no-shrink.
Flags limit_flags();
/// Options with no witness, which Ctrl-C cancels and which draw the progress bar. Their memory
/// limit leaves room for what the process itself takes.
Options read_limits(const Arguments& arguments);

/// --path or --model, and what goes with each.
Flags model_flags();
/// Reads both model_flags() and limit_flags().
FileCheck read_model(const Arguments& arguments);

}  // namespace plumbline::cli
