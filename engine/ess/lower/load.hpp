#pragma once

// The way into the lowering: from a path or a text to the IR.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/value.hpp>

namespace plumbline::ess {

/// A specification as ESS's compiler writes it.
///
/// Lowered from YAML, a command or view that uses a construct with no lowering here has the key
/// `unsupported`: an array of `{construct, format}`, a name and the number of the format that adds
/// it. The rest of that command or view may be incomplete, and it must not be executed. The
/// `outcome` of each precondition is left null, for Specification to fill in.
struct LoadedSpec {
  Value ir;
  /// The bytes of an ir.json without white space; empty for YAML.
  std::string compact;
  /// N of `ess/N`. An ir.json does not say.
  std::optional<int> format;
  /// The constructs in use whose IR bytes no published digest confirms, so that the digest may
  /// differ from ESS's own. Sorted; empty for an ir.json.
  std::vector<std::string> unconfirmed;
};

/// Reads a directory, a YAML file or an ir.json. Throws Refusal, with a code that starts `spec.`
/// and a text that names the file and the place in it.
LoadedSpec load_spec(const std::string& path);

/// The same for the text of one YAML file or ir.json. `name` stands for it in messages.
LoadedSpec load_spec_text(std::string_view text, const std::string& name);

}  // namespace plumbline::ess
