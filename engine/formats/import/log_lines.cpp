// The parsers of the two shapes of log. Both leave the fields of a record to RecordReader.

#include "import/log_lines.hpp"

#include <algorithm>

#include <plumbline/refusal.hpp>

#include "io/json_outline.hpp"
#include "io/json_pieces.hpp"

namespace plumbline::importing {
namespace {

class LogLineParser final : public PieceParser {
 public:
  LogLineParser(const Adapter& adapter, LogTarget target, const LogCommit& commit)
      : commit_(commit), records_(adapter, target, json_, batch_.values) {}

  void commit(const PieceStart& start) override { commit_(batch_, start); }

  Parsed parse(Piece& piece) override {
    const std::string_view text = piece.text.view();
    batch_.text = piece.last ? text : text.substr(0, text.rfind('\n') + 1);
    batch_.values.clear();
    batch_.lines.clear();
    batch_.bad.reset();
    json_.reset(piece.text);
    const char* const end = batch_.text.data() + batch_.text.size();
    const char* rest = text.data();
    const auto note = [&](std::string code, std::string fault) {
      while (is_json_space(*rest)) ++rest;
      if (rest >= end) return;
      piece.lines = LineCounter(text);
      batch_.bad = {piece.lines.breaks_before(rest), std::move(code), std::move(fault)};
    };
    try {
      for (; json_.more() && json_.at() < end; rest = json_.last() + 1) read_line(piece);
    } catch (const BadField& bad) {
      note("import.field-malformed", bad.what());
    } catch (const BadText& bad) {
      note("import.line-malformed", bad.what());
    } catch (const Unfinished&) {
      note("import.line-malformed", "the line is cut off, or lacks a closing bracket");
    }
    return {batch_.text.size()};
  }

 private:
  void read_line(Piece& piece) {
    const char* start = json_.at();
    if (*start != '{') throw BadText(start, "the line is not a JSON object");
    const std::size_t breaks = piece.lines.breaks_before(start);
    records_.locate();
    if (piece.lines.breaks_before(json_.last()) != breaks) {
      throw BadText(
          start,
          "the object does not end on this line; write one call a line, or all in one array");
    }
    if (json_.peek() != '\0' && std::find(json_.last(), json_.at(), '\n') == json_.at()) {
      throw BadText(start, "more follows the object; write one call a line");
    }
    records_.read(static_cast<std::uint32_t>(breaks), batch_.lines);
  }

  const LogCommit& commit_;
  JsonReader json_;
  LogBatch batch_;
  RecordReader records_;
};

class LogArrayParser final : public JsonPieceParser {
 public:
  LogArrayParser(const Adapter& adapter, LogTarget target, const LogCommit& commit)
      : JsonPieceParser(true, Numbers::by_value),
        commit_(commit),
        records_(adapter, target, json_, batch_.values) {}

  void commit(const PieceStart& start) override { commit_(batch_, start); }

 private:
  void clear() override {
    batch_.text = {};
    batch_.values.clear();
    batch_.lines.clear();
  }
  void drop_last() override { batch_.lines.resize(before_last_); }
  void misshapen(const BadText& fault) override { throw fault; }

  void read(Piece& piece) override {
    const char* start = json_.at();
    before_last_ = batch_.lines.size();
    records_.locate();
    batch_.text = {batch_.text.empty() ? start : batch_.text.data(), json_.last()};
    try {
      records_.read(static_cast<std::uint32_t>(piece.lines.breaks_before(start)), batch_.lines);
    } catch (const BadField& bad) {
      throw BadText(start, bad.what());
    }
  }

  const LogCommit& commit_;
  LogBatch batch_;
  RecordReader records_;
  std::size_t before_last_ = 0;
};

}  // namespace

void read_log(Source& source, const Adapter& adapter, LogTarget target, const LogCommit& commit) {
  const std::size_t first = skip_json_space(source.ahead(), 0);
  if (!source.ahead().substr(first).starts_with('[')) {
    read_pieces(source, "",
                [&] { return std::make_unique<LogLineParser>(adapter, target, commit); });
    return;
  }
  source.skip(skip_json_space(source.ahead(), first + 1));
  if (source.ahead().starts_with(']')) throw Refusal("history.no-clients", "the log has no calls");
  const SeriesEnd end = read_pieces(source, json_signature(source.ahead()), [&] {
    return std::make_unique<LogArrayParser>(adapter, target, commit);
  });
  if (!end.closed) refuse_text(end.position, "the file is cut off before its closing `]`");
  if (skip_json_space(end.rest.view(), 0) < end.rest.size()) {
    refuse_text(end.position, "text follows the closing `]`");
  }
}

}  // namespace plumbline::importing
