#pragma once

// Gathers the records of one or more logs into a History.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "growing_history.hpp"
#include "id_index.hpp"
#include "import/exchanges.hpp"
#include "import/log_lines.hpp"
#include "value/sha256.hpp"

namespace plumbline::importing {

/// Something that the history says and the log did not, or the other way round.
struct Gap {
  std::size_t line;       ///< 0 if it concerns the whole log
  std::string_view file;  ///< empty unless there are several
  std::string_view field;
  std::string_view written;
};

/// Its refusals name the line, and the file only if there are several.
class LogCalls {
 public:
  /// `files` is how many logs will be read. The digest is not used for LogTarget::model.
  LogCalls(const Adapter& adapter, LogTarget target, const std::string& spec_digest,
           std::size_t files, Watch& watch);

  /// Reads the next log. Throws Refusal for a bad record.
  void read(Source& source, const std::string& name);
  /// Throws Refusal unless the calls make a valid history. A skew is for LogTarget::model.
  History& finish(std::optional<double> clock_skew = std::nullopt);
  /// In the order of their lines, after finish(). A read of one of `views` ought to have rows.
  void for_each_gap(const std::vector<std::string>& views,
                    const std::function<void(const Gap&)>& visit) const;

 private:
  /// A refusal names at most this many places.
  static constexpr std::size_t most_named = 50;

  struct Origin {
    std::uint32_t line;
    ValueId name;
    FieldSet found;
    std::uint16_t file;
    std::uint16_t variant;
    bool hashed;
  };
  struct Retry {
    std::size_t detail;
    Uuid original;
  };

  void add(const LogBatch& batch, const PieceStart& start);
  LogLine owned(LogLine line, std::size_t first_line);
  void resize(std::size_t calls, double scale);
  void store(LogLine line);
  void require_one_clock(LogInstant instant, Field field, const LogLine& line);
  [[nodiscard]] bool has(CallId call, Field field) const {
    return (origins_[call].found & set_of(field)) != 0;
  }
  void generate_ids();
  [[nodiscard]] CallId first_repeated_name() const;
  void require_distinct_ids(CallId repeat) const;
  void require_fields() const;
  void require_values() const;
  void note_idle_pointers();
  void link_retries(const IdIndex& index);
  void keep_names();
  [[nodiscard]] std::string name_of(CallId call) const;
  [[nodiscard]] std::string where(std::uint32_t line, std::uint16_t file) const;
  [[noreturn]] void refuse(CallId call, const std::string& code, const std::string& fault) const;

  const Adapter& adapter_;
  LogTarget target_;
  bool several_files_;
  std::vector<std::string> files_;
  GrowingHistory growing_;
  History& history_;
  CallId calls_ = 0;
  Exchanges exchanges_;
  Sha256 hash_;
  Column<Origin> origins_;
  Column<LogInstant> invoked_;
  Column<LogInstant> returned_;
  std::optional<bool> date_times_;
  std::unordered_map<ValueId, ValueId> clients_;
  std::vector<Retry> retries_;
  std::optional<std::string> instants_changed_;
  std::size_t ignored_ = 0;  ///< records that the adapter sets aside
  std::size_t failed_ = 0;   ///< failed calls, which an ESS history cannot hold
};

}  // namespace plumbline::importing
