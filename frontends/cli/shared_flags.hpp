#pragma once

// Flags that several verbs take, each group followed by what reads it.

#include <span>

#include <plumbline/detail/parsed_model.hpp>
#include <plumbline/ess.hpp>
#include <plumbline/options.hpp>

#include "batch.hpp"
#include "verb.hpp"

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
/// Reads both model_flags() and limit_flags(). If they name no model and `sample` is a Jepsen
/// history, the Refusal names the models that fit it.
FileCheck read_model(const Arguments& arguments, const BatchFile& sample);
/// The model of a user's own command, which takes the place of --path and --model; or null.
const typed::ParsedModel*& own_model();

/// Checks one file, or several under --join. Throws Refusal.
CheckedFile check_as_one(std::span<const BatchFile> files, const Arguments& arguments,
                         const FileCheck& check);

}  // namespace plumbline::cli
