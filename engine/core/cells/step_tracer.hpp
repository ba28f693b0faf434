#pragma once

// Runs a model's step symbolically (King, 1976), and numbers the cells that it names.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <plumbline/detail/watch.hpp>

#include "cells/path.hpp"
#include "cells/program.hpp"

namespace plumbline::cells {

/// A state in which to run a step.
using Seed = std::function<Range(CellId)>;

/// One thread uses it at a time.
class StepTracer final : public Tracer {
 public:
  struct Family {
    std::shared_ptr<const Declaration> declaration;
    std::vector<Datum> keys;
    std::size_t sorted = 0;  ///< how many of the keys keys() gives
    bool ranged = false;
    bool has_unlisted_key = false;  ///< a run wrote to a key that `keys` lacks
  };
  struct Named {
    Datum key;
    Range initial;
    std::uint32_t family;
    std::uint32_t subject;
    std::uint32_t touch = 0;  ///< where in the present run it may have been touched
  };

  explicit StepTracer(const Program& program) : program_(program), cells_(*this) {}

  /// The paths of a call, kept in `arena`. Without a seed they hold for every state. With one they
  /// hold for that state, and an opaque result means that it knew too little.
  Action trace(CallId call, bool answered, std::uint32_t subject, const Seed* seed, Arena& arena,
               Meter& meter);

  /// About the latest trace: whether it listed keys, the cells that it touched, and the reason that
  /// the model gave for an illegal step.
  [[nodiscard]] bool listed_keys() const { return listed_keys_; }
  [[nodiscard]] std::vector<CellId> touched() const;
  [[nodiscard]] bool touched_nothing() const { return touches_.empty() && !listed_keys_; }
  [[nodiscard]] std::string reason() const { return reason_.value_or(""); }

  /// Lets keys() see the keys named so far, and returns whether a listed family has new ones.
  bool publish_keys();
  /// From now on, writing to a new key of a listed family is refused.
  void close_keys() { closed_at_ = named_.size(); }

  /// Whether it has given numbers to keys or values, which mean nothing to another tracer.
  [[nodiscard]] bool numbers_values() const { return !numberings_.empty(); }
  /// Names the cells of a tracer that numbers no values, as if it had traced that one's calls.
  /// Returns the number that each of them has here.
  std::vector<CellId> adopt(const StepTracer& other);

  [[nodiscard]] std::size_t size() const { return named_.size(); }
  [[nodiscard]] const Named& named(CellId cell) const { return named_[cell]; }
  [[nodiscard]] const Declaration& declaration(CellId cell) const {
    return *families_[named_[cell].family].declaration;
  }
  [[nodiscard]] std::size_t bytes() const;

  CellId cell(const Declaration& family, Datum key) override;
  void start_within(CellId cell, Datum least, Datum greatest) override {
    named_[cell].initial = {least, greatest};
  }
  std::span<const Datum> keys(const Declaration& family,
                              const std::function<bool(Datum, Datum)>& less) override;
  Term read(CellId cell) override;
  void write(CellId cell, Term value) override;
  void append(CellId list, Datum element) override;
  void expect(Term term, Datum value) override;
  void expect_elements(CellId list, Datum position, std::span<const Datum> elements) override;
  bool equals(Term term, Datum value) override;
  bool at_most(Term term, Datum bound) override;
  std::size_t choose(std::size_t choices) override;
  Datum value(Term term) override;
  Term plus(Term term, Datum amount) override;
  std::unique_ptr<Numbering>& numbering(const void* tag) override;
  [[nodiscard]] Value pooled(Pooled value) const override {
    return program_.pooled(static_cast<ValueId>(value));
  }

 private:
  struct Touch {
    CellId cell;
    bool read;
    bool written;
    Range start;  ///< what the run so far allows the cell to have held at first
    Term now;
  };
  struct Fork {
    std::size_t taken;
    std::size_t choices;
  };
  struct Seen {
    CellId list;
    Datum position;
    std::size_t begin;
    std::size_t size;
  };

  std::uint32_t family_number(const Declaration& family);
  Touch& touch(CellId cell);
  [[nodiscard]] bool excluded(CellId cell, Datum value) const;
  void narrow(Touch& touched, Range range);
  std::size_t fork(std::size_t choices);
  bool run(CallId call, bool answered);
  void list_guards();
  Path finish(Arena& arena);
  Action opaque_action(CallId call, bool answered, Arena& arena);

  const Program& program_;
  Cells cells_;
  std::vector<Family> families_;
  std::vector<std::size_t> published_;  ///< by family: how many keys keys() may see
  std::vector<Named> named_;
  boost::unordered_flat_map<std::pair<std::uint64_t, Datum>, CellId> numbers_;
  std::deque<std::pair<const void*, std::unique_ptr<Numbering>>> numberings_;
  std::optional<std::size_t> closed_at_;  ///< how many cells were named by close_keys()

  // One trace.
  std::uint32_t subject_ = 0;
  const Seed* seed_ = nullptr;
  std::vector<Fork> forks_;
  std::vector<Path> paths_;
  std::optional<std::string> reason_;
  bool listed_keys_ = false;
  bool forking_ = true;

  // One run.
  std::vector<Touch> touches_;
  std::vector<std::pair<CellId, Datum>> exclusions_;
  std::vector<std::pair<CellId, Datum>> appends_;
  std::vector<Seen> seen_;
  std::vector<Datum> data_;
  std::size_t depth_ = 0;
  std::size_t tests_ = 0;
  bool dead_ = false;
  bool opaque_ = false;

  std::vector<Guard> guards_;
  std::vector<Write> writes_;
  std::vector<Elements> lists_;
};

}  // namespace plumbline::cells
