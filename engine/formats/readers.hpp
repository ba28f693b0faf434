#pragma once

// The readers behind read_history() and read_joined(), one for each family of formats.

#include <plumbline/formats.hpp>

#include "io/source.hpp"
#include "jepsen_events.hpp"

namespace plumbline {

/// Recognises the format and reads the history.
History read_source(Source& source, const ReadOptions& options);

/// Whether the text starts as an ess-history document does.
bool starts_ess_document(Source& source);
/// Recognises how Jepsen events are spelled, and commits them a piece at a time.
void read_events(Source& source, const EventSink& sink);

History read_ess_history(Source& source, const ReadOptions& options);
History read_jepsen_history(Source& source, const ReadOptions& options);
History read_joined_jepsen(std::span<const std::string> paths, const ReadOptions& options,
                           Watch& watch);
History read_log_history(Source& source, const ReadOptions& options);
History read_joined_logs(std::span<const std::string> paths, const ReadOptions& options,
                         Watch& watch);

/// Opens each file in turn for `read`, and adds the file's name to any Refusal.
void for_each_source(std::span<const std::string> paths, Watch& watch,
                     const std::function<void(const std::string& path, Source&)>& read);

}  // namespace plumbline
