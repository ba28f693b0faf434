#pragma once

// Reads the fields of one JSON record of a log, where its adapter says that they lie.

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "import/adapter.hpp"
#include "import/instants.hpp"
#include "io/piece_values.hpp"
#include "value/json_reader.hpp"

namespace plumbline::importing {

/// What a log is being read into.
enum class LogTarget : std::uint8_t {
  ess_document,  ///< an ess-history to be written, in which ids and clients are renamed
  ess_history,   ///< an ESS history to be checked, which keeps the log's names as well
  model,         ///< the history of a built-in model or a user's
};

enum class LineKind : std::uint8_t { call, request, response, ignored };

/// The fields of one record, each of the right type. Those not `found` are unset.
struct LogLine {
  LogInstant invoked = 0;
  LogInstant returned = 0;
  Uuid id{};
  Uuid retry_of{};
  ValueId name = absent;  ///< the id as the log spells it, unless `id` is all that is needed
  ValueId client = absent;
  ValueId command = absent;
  ValueId subject = absent;
  ValueId output = absent;  ///< for ESS, the outcome
  ValueId rows = absent;
  ValueId input = absent;           ///< `absent` though found, if ess-history cannot hold it
  std::uint32_t line = 0;           ///< from 0 within its piece, and later from 1 within its file
  std::uint32_t returned_line = 0;  ///< of its response, if that is another line
  std::uint16_t file = 0;
  std::uint16_t variant = 0;  ///< of the adapter
  FieldSet found = 0;
  Status status = Status::unanswered;
  LineKind kind = LineKind::call;
  bool hashed = false;  ///< whether `id` was derived from `name`

  [[nodiscard]] bool has(Field field) const { return (found & set_of(field)) != 0; }
};

/// A field with a value of the wrong sort.
class BadField : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class RecordReader {
 public:
  RecordReader(const Adapter& adapter, LogTarget target, JsonReader& json, PieceValues& values);

  /// Passes over the object that comes next, and notes where the pointers lead. Throws BadText.
  void locate();
  /// Appends the record that was located. A response does not name its command, so it is appended
  /// once for each variant of the adapter. Throws BadField or BadText.
  void read(std::uint32_t line, std::vector<LogLine>& lines);

 private:
  void follow(const PointerTree& node, int depth);
  void read_fields(FieldSet fields, LogLine& line);
  void read_field(LogLine& line);
  /// Goes to where a pointer leads. Returns false if it leads nowhere, or to null.
  bool go_to(Slot slot);
  [[noreturn]] void refuse_field(std::string_view wanted);

  [[nodiscard]] bool at_number() const;
  std::string_view read_text(std::string_view wanted);
  std::string_view translate(std::string_view text, bool integer, LogLine& line);
  void read_word(LogLine& line);
  void take_word(std::string_view word, LogLine& line);
  void read_id(Uuid& id, LogLine* named);
  ValueId read_value(int depth = 1);
  ValueId read_values();
  ValueId read_rows();
  LogInstant read_instant();

  const Adapter& adapter_;
  LogTarget target_;
  JsonReader& json_;
  PieceValues& values_;
  FieldSet wanted_ = 0;                  ///< the fields that some variant has and the target uses
  bool keys_are_text_;                   ///< whether a key that is a number stands for its spelling
  std::vector<JsonReader::Mark> marks_;  ///< by slot; null if the record lacks it
  Field field_ = operation_id;           ///< that is being read
  const FieldSource* source_ = nullptr;  ///< and where it lies
  std::vector<ValueId> items_;
  std::string joined_;
};

/// A UUID of version 8 from the SHA-256 of some bytes.
Uuid hashed_uuid(std::string_view bytes);

}  // namespace plumbline::importing
