#include <algorithm>
#include <atomic>
#include <deque>

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <plumbline/ltl/text.hpp>

#include "../text/parser.hpp"
#include "rows.hpp"

namespace plumbline::ltl {
namespace {

constexpr std::size_t usual_chunk_bytes = std::size_t{128} << 10;
constexpr std::size_t smallest_parallel_trace = std::size_t{1} << 20;

std::uint64_t line_breaks(std::string_view text) {
  constexpr std::size_t block = 128;  // a fixed count, which the compiler turns into vector code
  std::uint64_t breaks = 0;
  for (; text.size() >= block; text.remove_prefix(block)) {
    std::uint8_t in_block = 0;
    for (std::size_t i = 0; i < block; ++i) in_block += text[i] == '\n' ? 1 : 0;
    breaks += in_block;
  }
  return breaks + std::count(text.begin(), text.end(), '\n');
}

/// A chunk on its way from the file to the monitor.
struct Parcel {
  explicit Parcel(const Expressions& expressions) : parser(expressions) {}

  void parse() {
    parser.parse(chunk);
    lines = line_breaks(chunk.text());
  }

  Chunk chunk;
  RowParser parser;
  std::uint64_t lines = 0;
};

/// Feeds parcels to a monitor, in the order of the file.
class TraceJudge {
 public:
  explicit TraceJudge(const RowFormula& formula)
      : monitor_(formula.term), width_(formula.expressions->fields().size()) {}

  /// False once the verdict is definite.
  bool take(const Parcel& parcel) {
    const std::vector<Row>& rows = parcel.parser.rows();
    const std::uint64_t before = monitor_.states();
    try {
      monitor_.read(rows.data(), sizeof(Row), rows.size(), &last_row_);
    } catch (const StateFault& fault) {
      note_latest(parcel, monitor_.states() - before);
      const bool earlier = fault.in_previous_state();
      refuse_state(fault.code(), (earlier ? previous_ : latest_).line, earlier ? 2 : 1,
                   fault.what());
    }
    note_latest(parcel, monitor_.states() - before);
    if (monitor_.states() > 0 && is_definite(monitor_.validity())) return false;

    if (const auto& malformed = parcel.parser.malformed()) refuse_malformed(parcel, *malformed);
    if (parcel.chunk.fault) refuse_state("ltl.trace", line_ + parcel.lines, 0, *parcel.chunk.fault);
    if (!rows.empty() && monitor_.compares()) keep_row(rows.back());
    line_ += parcel.lines;
    return true;
  }

  [[nodiscard]] Report report() const {
    Report report{monitor_.evaluation()};
    const std::uint64_t states = monitor_.states();
    if (states == 0 || is_true(monitor_.validity())) return report;
    report.failure = {.step = states - 1, .line = latest_.line, .state = shown(latest_)};
    if (states > 1) report.failure->previous = shown(previous_);
    return report;
  }

 private:
  struct Seen {
    std::string text;
    std::uint64_t line = 0;
  };

  /// A state with a repeated key that the formula does not read can be shown only as its text.
  static Value shown(const Seen& state) {
    try {
      return parse_json(state.text);
    } catch (const Refusal&) {
      return state.text;
    }
  }

  /// The state at fault lies `back` before the first one that is unread.
  [[noreturn]] void refuse_state(const std::string& code, std::uint64_t line, std::uint64_t back,
                                 const std::string& fault) const {
    throw Refusal(code, "line " + std::to_string(line) + " (step " +
                            std::to_string(monitor_.states() - back) + "): " + fault);
  }

  /// parse_json() counts its lines from the start of the state.
  [[noreturn]] void refuse_malformed(const Parcel& parcel,
                                     const RowParser::Malformed& malformed) const {
    const std::string& fault = malformed.fault;
    const std::uint64_t inner = std::stoull(fault.substr(fault.find(' ')));
    refuse_state("ltl.trace", line_at(parcel, malformed.start) + inner - 1, 0,
                 fault.substr(fault.find(": ") + 2));
  }

  [[nodiscard]] std::uint64_t line_at(const Parcel& parcel, std::size_t offset) const {
    return line_ + parcel.lines - line_breaks(parcel.chunk.text().substr(offset));
  }

  /// Remembers the last two of the parcel's first `read` states.
  void note_latest(const Parcel& parcel, std::size_t read) {
    for (std::size_t row = read - std::min<std::size_t>(read, 2); row < read; ++row) {
      const std::size_t start = parcel.parser.starts()[row];
      std::swap(previous_, latest_);
      latest_.text = state_text(parcel.chunk.text(), start);
      latest_.line = line_at(parcel, start);
    }
  }

  void keep_row(const Row& row) {
    kept_.clear();
    last_fields_.clear();
    for (std::size_t i = 0; i < width_; ++i) {
      last_fields_.push_back(kept_.emplace_back(row.fields[i]).get());
    }
    last_row_.fields = last_fields_.data();
  }

  TermMonitor monitor_;
  std::size_t width_;
  std::uint64_t line_ = 1;
  Seen previous_;
  Seen latest_;
  std::deque<KeptDatum> kept_;
  std::vector<Datum> last_fields_;
  Row last_row_;
};

// Parcels leave in order, so with no more under way than there are, the oldest is free again.
void judge_in_parallel(ChunkReader& reader, const Expressions& expressions, TraceJudge& judge) {
  std::deque<Parcel> parcels;
  const int under_way = 3 * tbb::this_task_arena::max_concurrency();
  for (int i = 0; i < under_way; ++i) parcels.emplace_back(expressions);
  std::size_t sent = 0;
  std::atomic<bool> open = true;
  const auto read = [&](tbb::flow_control& flow) {
    Parcel* parcel = &parcels[sent++ % parcels.size()];
    if (!open || !reader.read(parcel->chunk)) flow.stop();
    return parcel;
  };
  const auto parse = [](Parcel* parcel) {
    parcel->parse();
    return parcel;
  };
  const auto take = [&](const Parcel* parcel) { open = open && judge.take(*parcel); };
  tbb::parallel_pipeline(
      parcels.size(), tbb::make_filter<void, Parcel*>(tbb::filter_mode::serial_in_order, read) &
                          tbb::make_filter<Parcel*, Parcel*>(tbb::filter_mode::parallel, parse) &
                          tbb::make_filter<Parcel*, void>(tbb::filter_mode::serial_in_order, take));
}

}  // namespace

Report check_trace(std::string_view formula, const std::string& path) {
  const RowFormula parsed = parse_over_rows(formula);
  const Expressions& expressions = *parsed.expressions;
  // A row takes room for every field, so a formula with many gets fewer rows at a time.
  ChunkReader reader(path, usual_chunk_bytes / (1 + expressions.fields().size() / 16));
  TraceJudge judge(parsed);
  // Reading ahead in a pipe could wait for ever after the verdict is known.
  if (reader.file_size() >= smallest_parallel_trace) {
    judge_in_parallel(reader, expressions, judge);
    return judge.report();
  }
  for (Parcel parcel(expressions); reader.read(parcel.chunk);) {
    parcel.parse();
    if (!judge.take(parcel)) break;
  }
  return judge.report();
}

}  // namespace plumbline::ltl
