#include "check/sightings.hpp"

#include <algorithm>
#include <map>

#include "check/machine.hpp"

namespace plumbline::ess {
namespace {

using SightingsByRead = std::map<CallId, std::vector<Sighting>>;

/// A StoreMachine with one more kind for each read, after its own.
class SightingMachine final : public Machine {
 public:
  SightingMachine(const Model& model, const SightingsByRead& reads)
      : store_(model), reads_(reads) {}

  Numbering load(std::span<const Entry> entries, Fidelity fidelity,
                 std::span<KindId> kinds) override {
    std::vector<Entry> commands(entries.begin(), entries.end());
    std::erase_if(commands, [&](Entry entry) { return reads_.contains(entry.call); });
    std::vector<KindId> command_kinds(commands.size());
    store_.load(commands, fidelity, command_kinds);
    facts_.assign(store_.kinds().begin(), store_.kinds().end());
    loaded_.clear();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto read = reads_.find(entries[i].call);
      if (read == reads_.end()) {
        kinds[i] = command_kinds[i - loaded_.size()];
        continue;
      }
      kinds[i] = static_cast<KindId>(facts_.size());
      facts_.emplace_back();
      loaded_.emplace_back(read->second);
    }
    return Numbering::renewed;
  }

  void step(StateId state, KindId kind, Successors& out) override {
    const std::size_t first_read = facts_.size() - loaded_.size();
    if (kind < first_read) return store_.step(state, kind, out);
    store_.observe(state, loaded_[kind - first_read], out);
  }

  [[nodiscard]] std::span<const Kind> kinds() const override { return facts_; }
  void start(Successors& out) override { store_.start(out); }
  std::string describe(StateId state) override { return store_.describe(state); }
  [[nodiscard]] std::size_t bytes() const override { return store_.bytes(); }

 private:
  StoreMachine store_;
  const SightingsByRead& reads_;
  std::vector<Kind> facts_;
  std::vector<std::span<const Sighting>> loaded_;
};

class SightingModel final : public BoundModel {
 public:
  SightingModel(const Model& model, const SightingsByRead& reads)
      : BoundModel(model.history()), model_(model), reads_(reads) {}

  [[nodiscard]] std::string name() const override { return model_.name(); }
  [[nodiscard]] std::string initial() const override { return model_.initial(); }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<SightingMachine>(model_, reads_);
  }

 private:
  const Model& model_;
  const SightingsByRead& reads_;
};

}  // namespace

Decision decide_with_sightings(const Model& model, std::span<const Entry> entries,
                               std::span<const Sighting> sightings, const Options& options,
                               Watch& watch) {
  SightingsByRead reads;
  for (const Sighting& sighting : sightings) reads[sighting.read].push_back(sighting);
  std::vector<Entry> all(entries.begin(), entries.end());
  for (auto& [read, seen] : reads) {
    all.push_back({read, Role::mandatory});
    std::sort(seen.begin(), seen.end(), [&](const Sighting& a, const Sighting& b) {
      return key_before(model.history().values, a.subject, b.subject);
    });
  }
  std::sort(all.begin(), all.end(), [](Entry a, Entry b) { return a.call < b.call; });
  return decide(SightingModel(model, reads), all, options, watch);
}

}  // namespace plumbline::ess
