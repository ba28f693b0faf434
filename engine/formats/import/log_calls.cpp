// Stores the records of a log as calls, and refuses a log that does not make a whole history.

#include "import/log_calls.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "jepsen_screening.hpp"
#include "value/spelling.hpp"

namespace plumbline::importing {

LogCalls::LogCalls(const Adapter& adapter, LogTarget target, const std::string& spec_digest,
                   std::size_t files, Watch& watch)
    : adapter_(adapter),
      target_(target),
      several_files_(files > 1),
      growing_(watch, false),
      history_(growing_.history),
      exchanges_([this](const LogLine& line, const std::string& fault) {
        throw Refusal("import.unmatched-line", where(line.line, line.file) + ": " + fault);
      }) {
  if (files > std::numeric_limits<std::uint16_t>::max()) {
    throw Refusal("history.too-large", "at most 65,535 logs can be joined");
  }
  if (target != LogTarget::model) {
    history_.ess.emplace().spec_digest = spec_digest;
  } else if ((adapter.mentioned & set_of(output)) == 0) {
    throw Refusal("import.adapter-malformed",
                  "without an ESS specification, the adapter needs the format `log-adapter/1` and "
                  "the field `output`, which says where a call's result lies or is `absent`");
  }
}

void LogCalls::read(Source& source, const std::string& name) {
  files_.push_back(name);
  // The id of the document is the hash of the whole file, so it takes in what the source skipped.
  if (history_.ess && source.start().byte > 0) hash_.add(byte_order_mark);
  read_log(source, adapter_, target_,
           [&](const LogBatch& batch, const PieceStart& start) { add(batch, start); });
}

void LogCalls::add(const LogBatch& batch, const PieceStart& start) {
  if (history_.ess) hash_.add(batch.text);
  growing_.begin_piece(batch.values);
  const bool split = adapter_.has(line_kind);
  resize(split ? 0 : calls_ + batch.lines.size(), several_files_ ? 0 : start.scale);
  std::vector<LogLine> readings;
  for (const LogLine& record : batch.lines) {
    const LogLine line = owned(record, start.position.line);
    if (!split || (line.kind == LineKind::ignored && !line.has(operation_id))) {
      store(line);
    } else if (line.kind != LineKind::response) {
      exchanges_.add_request(line);
    } else if (readings.push_back(line); readings.size() == adapter_.variants.size()) {
      exchanges_.add_response(readings);
      readings.clear();
    }
  }
  if (!batch.bad) return;
  throw Refusal(batch.bad->code, fmt::format("line {}: {}", start.position.line + batch.bad->breaks,
                                             batch.bad->fault));
}

/// The line with its place in the file, and its values in the history's pool.
LogLine LogCalls::owned(LogLine line, std::size_t first_line) {
  if (first_line + line.line > std::numeric_limits<std::uint32_t>::max()) {
    throw Refusal("history.too-large", "the log has more than 2^32-1 lines; split it");
  }
  line.line += static_cast<std::uint32_t>(first_line);
  line.file = static_cast<std::uint16_t>(files_.size() - 1);
  for (ValueId* id : {&line.name, &line.client, &line.command, &line.subject, &line.output,
                      &line.rows, &line.input}) {
    *id = growing_.own(*id);
  }
  return line;
}

void LogCalls::resize(std::size_t calls, double scale) {
  growing_.set_other_bytes(calls * (sizeof(Origin) + 2 * sizeof(LogInstant)) + exchanges_.bytes());
  growing_.resize(calls, scale);
  const auto grow = [&](auto& column) {
    column.reserve(history_.status.capacity());
    column.resize(calls);
  };
  grow(origins_);
  grow(invoked_);
  grow(returned_);
}

void LogCalls::store(LogLine line) {
  if (line.kind == LineKind::ignored) {
    ++ignored_;
    return;
  }
  if (!adapter_.as_ess) {
    if (!adapter_.has(completion)) {
      line.status =
          line.has(returned_at) || line.returned_line != 0 ? Status::ok : Status::unanswered;
      line.found |= set_of(completion);
    }
    // Porcupine's users give a call that never returned the greatest 64-bit instant.
    if (line.returned == LogInstant{never}) line.status = Status::unanswered;
    if (line.status == Status::failed && !line.has(returned_at)) line.returned = line.invoked;
  }
  if (line.status == Status::failed && history_.ess) {
    ++failed_;
    return;
  }
  const CallId call = calls_++;
  const bool answered = line.status == Status::ok;
  origins_[call] = {line.line, line.name, line.found, line.file, line.variant, line.hashed};
  invoked_[call] = line.invoked;
  returned_[call] = line.returned;
  if (line.has(invoked_at)) require_one_clock(line.invoked, invoked_at, line);
  if (line.has(returned_at) && line.status != Status::unanswered)
    require_one_clock(line.returned, returned_at, line);
  history_.client[call] = line.has(client) ? line.client : small_integers;
  history_.operation[call] = line.command;
  history_.key[call] = line.subject;
  history_.input[call] = line.input;
  history_.output[call] = answered ? std::max(line.output, null_id) : absent;
  history_.returned[call] = never;
  history_.status[call] = line.status;
  if (!history_.ess) {
    history_.input[call] = std::max(line.input, null_id);
    history_.invoked_line[call] = line.line;
    history_.returned_line[call] = line.kind == LineKind::call ? line.line : line.returned_line;
    return;
  }
  const auto next_client = static_cast<ValueId>(small_integers + clients_.size());
  const ValueId number = clients_.try_emplace(line.client, next_client).first->second;
  if (target_ == LogTarget::ess_document) history_.client[call] = number;
  if (line.subject == absent) history_.key[call] = history_.values.intern_string("");
  history_.ess->operation_ids[call] = line.id;
  if (line.input != absent) history_.ess->format = 3;
  const ValueId listed = answered ? line.rows : absent;
  if (line.has(retry_of)) retries_.push_back({history_.ess->details.size(), line.retry_of});
  if (line.has(retry_of) || listed != absent) {
    history_.ess->details.push_back({.call = call, .rows = listed});
  }
}

void LogCalls::require_one_clock(LogInstant instant, Field field, const LogLine& line) {
  if (!date_times_) date_times_ = is_date_time(instant);
  if (date_times_ == is_date_time(instant)) return;
  throw Refusal(
      "import.field-malformed",
      fmt::format("line {}: `{}` is {}, unlike the log's first instant; log all in one way",
                  line.line, field_names[field], *date_times_ ? "a number" : "a date and time"));
}

std::string LogCalls::where(std::uint32_t line, std::uint16_t file) const {
  return fmt::format("line {}{}", line, several_files_ ? " of " + files_[file] : "");
}

/// The id as the log spells it.
std::string LogCalls::name_of(CallId call) const {
  const ValueId name = origins_[call].name;
  if (name == absent || (history_.ess && !origins_[call].hashed))
    return to_string(history_.ess->operation_ids[call]);
  const Value value = history_.values.value(name);
  return excerpt(value.is(Value::Type::string) ? value.text() : to_json(value));
}

void LogCalls::refuse(CallId call, const std::string& code, const std::string& fault) const {
  throw Refusal(code, where(origins_[call].line, origins_[call].file) + ": " + fault);
}

/// As in ESS, an id is made from the log's hash and the line's number. Where lines do not tell
/// calls apart, as in an array or in several files, the call's own number goes into the upper half.
void LogCalls::generate_ids() {
  const Sha256Digest digest = hash_.finish();
  std::copy_n(digest.begin(), history_.ess->history_id.size(), history_.ess->history_id.begin());
  std::string bytes(digest.begin(), digest.end());
  bytes.resize(digest.size() + 8);
  for (CallId call = 0; call < history_.size(); ++call) {
    if (has(call, operation_id)) continue;
    const Origin& origin = origins_[call];
    const bool shared = origin.file > 0 || (call > 0 && origins_[call - 1].line == origin.line);
    const std::uint64_t number = std::uint64_t{shared ? call : 0} << 32 | origin.line;
    for (std::size_t i = 0; i < 8; ++i)
      bytes[bytes.size() - 1 - i] = static_cast<char>(number >> 8 * i);
    history_.ess->operation_ids[call] = hashed_uuid(bytes);
  }
}

/// Each of several files may count its ids from 1, so only a repeat within one file counts.
CallId LogCalls::first_repeated_name() const {
  std::vector<std::uint16_t> pooled(history_.values.size());  // the last file with the id, from 1
  const auto ascending = [&](const Origin& a, const Origin& b) {
    return a.name < b.name || a.file < b.file;
  };
  if (!adapter_.has(operation_id) ||
      std::ranges::adjacent_find(origins_, std::not_fn(ascending)) == origins_.end())
    return no_call;
  boost::unordered_flat_set<std::pair<ValueId, std::uint16_t>> numbers;
  for (CallId call = 0; call < history_.size(); ++call) {
    const Origin& origin = origins_[call];
    if (origin.name == absent) continue;
    const bool repeats = origin.name >= small_integers
                             ? !numbers.emplace(origin.name, origin.file).second
                             : std::exchange(pooled[origin.name], origin.file + 1) > origin.file;
    if (repeats) return call;
  }
  return no_call;
}

void LogCalls::require_distinct_ids(CallId repeat) const {
  if (repeat == no_call) return;
  std::string lines;
  for (CallId call = 0, named = 0; call < history_.size() && named < most_named; ++call) {
    const bool same = history_.ess
                          ? history_.ess->operation_ids[call] == history_.ess->operation_ids[repeat]
                          : origins_[call].name == origins_[repeat].name;
    if (same) lines += (named++ == 0 ? "" : ", ") + where(origins_[call].line, origins_[call].file);
  }
  throw Refusal("import.duplicate-operation",
                fmt::format("{} have the `operation_id` {}; log each call once, under its own id",
                            lines, name_of(repeat)));
}

void LogCalls::require_fields() const {
  std::vector<unsigned> of_any_call;
  for (std::size_t variant = 0; variant < adapter_.variants.size(); ++variant) {
    const bool ess = history_.ess.has_value();
    of_any_call.push_back(
        set_of(command) | set_of(invoked_at) | set_of(completion) |
        (ess || adapter_.has(client) ? set_of(client) : 0) |
        (adapter_.as_ess || adapter_.has(subject_key, variant) ? set_of(subject_key) : 0));
  }
  const unsigned of_an_answer = set_of(returned_at) | (history_.ess ? set_of(outcome) : 0);
  std::size_t count = 0;
  std::string entries;
  for (CallId call = 0; call < history_.size(); ++call) {
    const Origin& origin = origins_[call];
    const bool answered = history_.status[call] == Status::ok;
    unsigned missing =
        (of_any_call[origin.variant] | (answered ? of_an_answer : 0)) & ~origin.found;
    // A creation that timed out never learnt its subject, and a failed call needs none.
    if (!adapter_.as_ess && !answered && (history_.ess || history_.status[call] == Status::failed))
      missing &= ~set_of(subject_key);
    if (missing == 0) continue;
    for (const Field field :
         {client, command, subject_key, invoked_at, completion, returned_at, outcome}) {
      if ((missing & set_of(field)) == 0 || ++count > most_named) continue;
      const std::string& pointer = adapter_.variants[origin.variant][field].pointer;
      entries += fmt::format("\n  {}{}: `{}`, {}", where(origin.line, origin.file),
                             has(call, operation_id) ? " (" + printable(name_of(call)) + ")" : "",
                             field_names[field],
                             pointer.empty() ? "absent in the adapter" : "at " + excerpt(pointer));
    }
  }
  if (count == 0) return;
  if (count > most_named) entries += fmt::format("\n  and {} more", count - most_named);
  throw Refusal(
      "import.missing-fields",
      fmt::format(
          "{} required field{} missing, and none is guessed; log them or mend the adapter:{}",
          count, count == 1 ? " is" : "s are", entries));
}

/// A missing argument or result is nil, so a wrong pointer would go unnoticed but for this test.
void LogCalls::require_values() const {
  FieldSet found = 0;
  CallId keyed = no_call;
  CallId keyless = no_call;
  for (CallId call = 0; call < history_.size(); ++call) {
    found |= origins_[call].found;
    if (history_.status[call] != Status::failed) (has(call, subject_key) ? keyed : keyless) = call;
  }
  if (keyed != no_call && keyless != no_call) {
    refuse(keyless, "import.missing-fields",
           "the call has no `subject_key`, although others have one");
  }
  for (const Field field : {returned_at, input, output}) {
    if (!adapter_.has(field) || (found & set_of(field)) != 0) continue;
    if (field != returned_at && history_.counts().ok == 0) continue;
    throw Refusal("import.missing-fields",
                  fmt::format("no record has `{}` at {}; mend the pointer, or write `absent`",
                              field_names[field], excerpt(adapter_.variants[0][field].pointer)));
  }
}

/// A command's own pointer may rightly find nothing, as when every read missed, so it is no
/// refusal.
void LogCalls::note_idle_pointers() {
  std::vector<FieldSet> found(adapter_.variants.size());
  for (CallId call = 0; call < history_.size(); ++call) {
    if (history_.status[call] == Status::ok) found[origins_[call].variant] |= origins_[call].found;
  }
  for (std::size_t variant = 1; variant < found.size(); ++variant) {
    for (const Field field : {input, output}) {
      const std::string& pointer = adapter_.variants[variant][field].pointer;
      if (found[variant] == 0 || (found[variant] & set_of(field)) != 0 ||
          !adapter_.has(field, variant) || pointer == adapter_.variants[0][field].pointer)
        continue;
      history_.notes.push_back(fmt::format(
          "No answered {} has its `{}` at {}, so that is nil; is the pointer right?",
          excerpt(adapter_.commands[variant - 1]), field_names[field], excerpt(pointer)));
    }
  }
}

void LogCalls::link_retries(const IdIndex& index) {
  for (const Retry& retry : retries_) {
    EssDetail& detail = history_.ess->details[retry.detail];
    detail.retry_of = index.find(retry.original);
    if (detail.retry_of >= detail.call ||
        history_.client[detail.retry_of] != history_.client[detail.call] ||
        history_.operation[detail.retry_of] != history_.operation[detail.call]) {
      refuse(detail.call, "history.retry-of-unknown",
             "`retry_of` names no earlier line with the same client and command");
    }
  }
}

/// Gives the history what reports need to name a call as the log does.
void LogCalls::keep_names() {
  std::vector<ValueId> files;
  files.reserve(files_.size());
  for (const std::string& name : files_) files.push_back(history_.values.intern_string(name));
  const auto fill = [&](Column<std::uint32_t>& column, const auto& of) {
    column.resize(origins_.size());
    std::ranges::transform(origins_, column.begin(), of);
  };
  if (adapter_.has(operation_id)) fill(history_.request_id, &Origin::name);
  if (several_files_) fill(history_.file, [&](const Origin& origin) { return files[origin.file]; });
  if (ignored_ > 0)
    history_.notes.push_back(
        fmt::format("The adapter set aside {} of the log's records.", ignored_));
  if (!history_.ess) return;
  fill(history_.invoked_line, &Origin::line);
  history_.returned_line.assign(origins_.size(), 0);
  if (failed_ > 0)
    history_.notes.push_back(
        fmt::format("Failed calls had no effect, so {} were left out.", failed_));
  for (CallId call = 0; call < history_.size(); ++call) {
    if (!has(call, input) || history_.input[call] != absent) continue;
    history_.notes.push_back("Some inputs, as on " +
                             where(origins_[call].line, origins_[call].file) +
                             ", were left out, since ESS cannot hold one of their numbers.");
    break;
  }
}

History& LogCalls::finish(std::optional<double> clock_skew) {
  const std::vector<LogLine> joined = exchanges_.finish();
  resize(calls_ + joined.size(), 0);
  for (const LogLine& line : joined) store(line);
  resize(calls_, 0);

  std::optional<IdIndex> index;
  if (history_.ess) {
    history_.ess->clients = clients_.size();
    generate_ids();
    index.emplace(history_.ess->operation_ids);
  }
  require_distinct_ids(index ? index->first_repeat() : first_repeated_name());
  require_fields();
  if (history_.size() == 0) throw Refusal("history.no-clients", "the log has no calls");
  for (CallId call = 0; call < history_.size(); ++call) {
    if (history_.status[call] != Status::ok ||
        in_billionths(returned_[call]) >= in_billionths(invoked_[call]))
      continue;
    refuse(call, "history.return-before-invoke",
           "`returned_at` is before `invoked_at`; take both from one monotonic clock");
  }
  if (target_ != LogTarget::ess_document) keep_names();
  if (index) {
    link_retries(*index);
    instants_changed_ = fit_instants(invoked_, returned_, history_);
    return history_;
  }
  require_values();
  note_idle_pointers();
  scale_instants(invoked_, returned_, clock_skew, history_);
  history_.clock->client_order = history_.clock->client_order && adapter_.has(client);
  require_one_spelling_of_keys(history_);
  return history_;
}

}  // namespace plumbline::importing
