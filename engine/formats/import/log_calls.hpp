#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <plumbline/import.hpp>

#include "growing_history.hpp"
#include "import/log_lines.hpp"
#include "value/sha256.hpp"

namespace plumbline::importing {

/// Something that the document says and the log did not, or the other way round.
struct Gap {
  std::size_t line;  ///< 0 if it concerns the whole log
  std::string_view field;
  std::string_view written;
};

/// Gathers the lines of a log into a History. Its refusals name the line but not the file.
class LogCalls {
 public:
  LogCalls(const ImportJob& job, const Adapter& adapter, Watch& watch);

  /// Takes the batches in order. Throws Refusal for a bad line.
  void add(const LogBatch& batch, const PieceStart& start);
  /// Throws Refusal unless the calls make a valid document.
  const History& finish();
  /// In the order of their lines, after finish().
  void for_each_gap(const std::function<void(const Gap&)>& visit) const;

 private:
  struct Origin {
    std::uint32_t line;
    ValueId correlation;
    FieldSet found;
  };
  struct Retry {
    std::size_t detail;
    Uuid original;
  };

  void store(CallId call, const LogLine& line, std::size_t number);
  void require_one_clock(LogInstant instant, Field field, std::size_t number);
  [[nodiscard]] bool has(CallId call, Field field) const {
    return (origins_[call].found & set_of(field)) != 0;
  }
  void generate_ids(const Sha256Digest& digest);
  void require_distinct_ids(CallId repeat) const;
  void require_fields() const;
  [[noreturn]] void refuse(CallId call, const std::string& code, const std::string& fault) const;

  const ImportJob& job_;
  const Adapter& adapter_;
  GrowingHistory growing_;
  History& history_;
  Sha256 hash_;
  Column<Origin> origins_;
  Column<LogInstant> invoked_;
  Column<LogInstant> returned_;
  std::optional<bool> date_times_;
  std::unordered_map<ValueId, ValueId> clients_;
  std::vector<Retry> retries_;
  std::optional<std::string> instants_changed_;
};

}  // namespace plumbline::importing
