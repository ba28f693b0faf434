#include <new>

#include <plumbline/refusal.hpp>

#include "formats/json_outline.hpp"
#include "formats/readers.hpp"

namespace plumbline {
namespace {

enum class FirstObject : std::uint8_t { none, ess_document, jepsen_event, other };

/// What the keys of the JSON object that starts the file show it to be.
FirstObject first_object(Source& source) {
  FirstObject found = FirstObject::none;
  const auto visit = [&](std::string_view name, std::size_t value) {
    const bool ess = name == "operations" || name == "history_id" || name == "spec_digest" ||
                     (name == "format" && source.ahead().substr(value).starts_with("\"ess-"));
    const bool jepsen = name == "process" || name == "f";
    if (jepsen && found != FirstObject::ess_document) found = FirstObject::jepsen_event;
    if (ess) found = FirstObject::ess_document;
    return !ess;
  };
  while (!visit_json_members(source.ahead(), visit) && source.look_further()) {
  }
  const std::string_view text = source.ahead();
  const bool object = text.substr(skip_json_space(text, 0)).starts_with('{');
  return found == FirstObject::none && object ? FirstObject::other : found;
}

}  // namespace

History read_source(Source& source, const ReadOptions& options) {
  try {
    const FirstObject first = first_object(source);
    if (first == FirstObject::ess_document) return read_ess_history(source, options);
    if (!options.spec_digest) return read_jepsen_history(source, options);
    const std::string_view start = source.ahead().substr(skip_json_space(source.ahead(), 0));
    const bool edn = start.substr(skip_json_space(start, start.empty() ? 0 : 1)).starts_with(':');
    // One event alone is an object, and ESS refuses it for its lack of a format.
    if (first == FirstObject::other && !edn) return read_ess_history(source, options);
    const bool one_object = first == FirstObject::jepsen_event &&
                            skip_json_space(start, json_value_end(start, 0)) == start.size();
    throw Refusal(one_object ? "history.unsupported-format" : "history.malformed",
                  "the file is not an ess-history document, which is one JSON object with a "
                  "`format`; check a Jepsen history with --model");
  } catch (const std::bad_alloc&) {
    throw Interrupted(Limit::memory);
  }
}

History read_history(const std::string& path, const ReadOptions& options, Watch& watch) {
  InputFile file(path);
  Source source(file, watch);
  return read_source(source, options);
}

History read_history(const std::string& path, const ReadOptions& options) {
  Watch watch{Options()};
  return read_history(path, options, watch);
}

History parse_history(std::string_view text, const ReadOptions& options, Watch& watch) {
  Source source(text, watch);
  return read_source(source, options);
}

History parse_history(std::string_view text, const ReadOptions& options) {
  Watch watch{Options()};
  return parse_history(text, options, watch);
}

}  // namespace plumbline
