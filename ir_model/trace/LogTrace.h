#pragma once

#include "ir_model/trace/StepPlan.h"

#include <map>
#include <stop_token>

namespace irscope {

/// The trace of a pass log. It holds where each dump lies and reads text on demand.
class LogTrace final : public Trace {
public:
  /// `input`, which may be null, is the file that the run started from.
  LogTrace(std::string name, SourceTextPtr input);
  ~LogTrace() override;

  /// Takes in all that has been found so far. Call it from one thread at a time; if stopped, nothing changes.
  void update(const ScannedLog& log, std::vector<Notice> notices = {}, const std::stop_token& stop = {});

  std::string name() const override { return m_name; }
  std::uint32_t stepCount() const override;
  Step step(StepId id) const override;
  llvm::Expected<SourceTextPtr> text(StepId id, Side side) const override;
  std::vector<Notice> notices() const override;
  llvm::Expected<SourceTextPtr> coveredText(StepId id, Side side) const override;
  std::optional<std::uint64_t> coveredFingerprint(StepId id, Side side) const override;

private:
  struct Contents;
  class Library;
  class ChangeFinder;

  std::shared_ptr<const Contents> contents() const;

  std::string m_name;
  DumpPtr m_input;
  std::unique_ptr<Library> m_library;
  /// Comparisons that took reading, by the fingerprints of their sides.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::optional<bool>> m_comparisons;

  mutable std::mutex m_mutex;
  std::shared_ptr<const Contents> m_contents;
};

} // namespace irscope
