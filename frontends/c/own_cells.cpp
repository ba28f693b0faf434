// A model on cells whose step is the caller's. The functions pass straight to the engine's Tracer.

#include <algorithm>
#include <set>

#include <plumbline/cells.h>

#include "own_model.hpp"

namespace plumbline::c {

using cells::Datum;

class Family final : public cells::Declaration {
 public:
  Family(std::shared_ptr<const Answerer> answerer, std::uint32_t number,
         const plumbline_family& given)
      : Declaration(given.name, given.kind == PLUMBLINE_LIST || given.kind == PLUMBLINE_LISTS),
        keyed(given.kind == PLUMBLINE_TABLE || given.kind == PLUMBLINE_LISTS),
        answerer_(std::move(answerer)),
        number_(number) {}

  std::pair<Datum, Datum> initial(cells::Tracer& /*tracer*/, Datum key) const override {
    if (lists) return {0, 0};
    const Question question = ask(PLUMBLINE_ASK_CELL_START, key, 0);
    if (question.answer != 0) return {cells::least_datum, cells::greatest_datum};
    return {question.value, question.value};
  }
  std::optional<Value> show_key(cells::Tracer& /*tracer*/, Datum key) const override {
    if (!keyed) return std::nullopt;
    return shown(ask(PLUMBLINE_ASK_DESCRIBE_KEY, key, 0), key);
  }
  Value show(cells::Tracer& /*tracer*/, Datum value) const override {
    return shown(ask(PLUMBLINE_ASK_DESCRIBE_VALUE, 0, value), value);
  }

  const bool keyed;

 private:
  [[nodiscard]] Question ask(std::uint32_t topic, Datum key, Datum value) const {
    Question question(topic);
    question.family = number_;
    question.key = key;
    question.value = value;
    answerer_->ask(question);
    return question;
  }
  static Value shown(const Question& question, Datum number) {
    return question.has_text ? Value(question.text) : Value(number);
  }

  std::shared_ptr<const Answerer> answerer_;
  std::uint32_t number_;
};

using Families = std::vector<std::shared_ptr<const Family>>;

/// One run of a step.
struct CellStep {
  /// With `list`, the family must be one of lists, or must not be.
  [[nodiscard]] const Family& family(std::uint32_t number, std::optional<bool> list) const {
    if (number >= families.size()) {
      throw Refusal("model.cells", "the model has no family " + std::to_string(number));
    }
    const Family& found = *families[number];
    if (list && *list != found.lists) {
      throw Refusal(
          "model.cells",
          "`" + found.name + (found.lists ? "` is a list, and can only grow" : "` is not a list"));
    }
    return found;
  }
  [[nodiscard]] cells::CellId cell(std::uint32_t number, Datum key,
                                   std::optional<bool> list) const {
    const Family& found = family(number, list);
    return tracer.cell(found, found.keyed ? key : 0);
  }

  const Families& families;
  cells::Tracer& tracer;
  std::vector<Datum> keys{};
};

namespace {

class CellRules final : public OwnRules {
 public:
  CellRules(Binding binding, Families families)
      : OwnRules(std::move(binding)), families_(std::move(families)) {}

  [[nodiscard]] std::unique_ptr<typed::StateSpace> states(Meter& /*meter*/) const override {
    return nullptr;
  }
  [[nodiscard]] bool on_cells() const override { return true; }

  Legal step(Cells& cells, typed::Action action) const override {
    CellStep run{families_, cells.tracer()};
    Question question(PLUMBLINE_ASK_STEP, action);
    question.cell_step = &run;
    question.answer = 1;
    answerer().ask(question);
    if (question.answer != 0) return true;
    return illegal(std::move(question.text));
  }
  [[nodiscard]] bool read_only(typed::Action action) const override {
    if (!answerer().has_facts()) return false;
    Question question(PLUMBLINE_ASK_FACTS, action);
    answerer().ask(question);
    return (question.answer & PLUMBLINE_READ_ONLY) != 0;
  }

 private:
  Families families_;
};

/// Returns whether `work` ran to its end.
template <class Work>
bool in_step(plumbline_question* step, Work work) noexcept {
  return Question::serve(step, [&](Question& question) {
    if (question.cell_step == nullptr) throw Refusal("model.cells", "cells are only for a step");
    work(*question.cell_step);
  });
}

/// The cell is counted from 1 outside, so that a plumbline_held of zeros is the constant 0.
static_assert(cells::no_cell + 1 == 0);
cells::Term term_of(plumbline_held held) { return {held.cell - 1, held.offset}; }
plumbline_held held_of(cells::Term term) { return {term.cell + 1, term.offset}; }

}  // namespace
}  // namespace plumbline::c

using namespace plumbline;
using namespace plumbline::c;

plumbline_model* plumbline_model_cells(const plumbline_own_model* model,
                                       const plumbline_family* families, size_t count,
                                       char** error) {
  return guarded(error, [&] {
    std::set<std::string> names;
    for (const plumbline_family& family : std::span(required(families, "families"), count)) {
      if (family.kind > PLUMBLINE_LISTS || !names.insert(required(family.name, "name")).second) {
        throw Refusal("model.cells",
                      "each family needs a name of its own, and one of the four kinds");
      }
    }
    const std::shared_ptr<const Answerer> answerer = answerer_of(model);
    Families declared;
    for (std::uint32_t number = 0; number < count; ++number) {
      declared.push_back(std::make_shared<Family>(answerer, number, families[number]));
    }
    return own_model(answerer, [declared](Binding binding) {
      return std::make_unique<CellRules>(std::move(binding), declared);
    });
  });
}

plumbline_held plumbline_cells_get(plumbline_question* step, uint32_t family, int64_t key) {
  cells::Term term;
  in_step(step,
          [&](CellStep& run) { term = run.tracer.read(run.cell(family, key, std::nullopt)); });
  return held_of(term);
}

plumbline_held plumbline_cells_constant(int64_t value) { return held_of({.offset = value}); }

plumbline_held plumbline_cells_plus(plumbline_question* step, plumbline_held held, int64_t amount) {
  cells::Term sum;
  in_step(step, [&](CellStep& run) { sum = run.tracer.plus(term_of(held), amount); });
  return held_of(sum);
}

void plumbline_cells_set(plumbline_question* step, uint32_t family, int64_t key,
                         plumbline_held held) {
  in_step(step,
          [&](CellStep& run) { run.tracer.write(run.cell(family, key, false), term_of(held)); });
}

void plumbline_cells_expect(plumbline_question* step, plumbline_held held, int64_t value) {
  in_step(step, [&](CellStep& run) { run.tracer.expect(term_of(held), value); });
}

int plumbline_cells_equals(plumbline_question* step, plumbline_held held, int64_t value) {
  bool equal = false;
  in_step(step, [&](CellStep& run) { equal = run.tracer.equals(term_of(held), value); });
  return equal ? 1 : 0;
}

int plumbline_cells_at_most(plumbline_question* step, plumbline_held held, int64_t bound) {
  bool within = false;
  in_step(step, [&](CellStep& run) { within = run.tracer.at_most(term_of(held), bound); });
  return within ? 1 : 0;
}

size_t plumbline_cells_choose(plumbline_question* step, size_t choices) {
  std::size_t choice = 0;
  in_step(step, [&](CellStep& run) { choice = run.tracer.choose(choices); });
  return choice;
}

int plumbline_cells_value(plumbline_question* step, plumbline_held held, int64_t* value) {
  const auto take = [&](CellStep& run) {
    *required(value, "value") = run.tracer.value(term_of(held));
  };
  return in_step(step, take) ? 0 : -1;
}

void plumbline_cells_append(plumbline_question* step, uint32_t family, int64_t key,
                            int64_t element) {
  in_step(step, [&](CellStep& run) { run.tracer.append(run.cell(family, key, true), element); });
}

void plumbline_cells_expect_from(plumbline_question* step, uint32_t family, int64_t key,
                                 int64_t position, const int64_t* elements, size_t count) {
  in_step(step, [&](CellStep& run) {
    if (count > 0) required(elements, "elements");
    run.tracer.expect_elements(run.cell(family, key, true), position, {elements, count});
  });
}

const int64_t* plumbline_cells_keys(plumbline_question* step, uint32_t family, int64_t first,
                                    int64_t end, size_t* count) {
  std::span<const Datum> found;
  in_step(step, [&](CellStep& run) {
    const std::span<const Datum> all = run.tracer.keys(run.family(family, false), std::less<>());
    const auto from = std::ranges::lower_bound(all, first);
    run.keys.assign(from, std::lower_bound(from, all.end(), end));
    found = run.keys;
  });
  if (count != nullptr) *count = found.size();
  return found.data();
}
