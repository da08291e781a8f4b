#pragma once

#include "ir_model/find/Pattern.h"
#include "ir_model/trace/Trace.h"

#include <functional>
#include <stop_token>
#include <unordered_map>

// How much of something there is at each step of a trace. Only what a step covers is read, and only if it changed.
namespace irscope {

/// Called now and then with the share of the steps that is done.
using CountProgress = std::function<void(double)>;

/// Counts are of the whole module, except that a fragment's are its own.
struct CountChange {
  StepId step = StepId::Input;
  std::optional<std::uint64_t> before; ///< Empty if the trace does not show what the step started from.
  std::uint64_t after = 0;

  /// "appears", "grows", "shrinks", "vanishes" or "first seen".
  const char* verb() const;
};

struct Matches {
  std::vector<CountChange> changes;
  std::optional<std::uint64_t> atEnd; ///< In the last module that the trace shows.
};

/// The steps at which the number of matches changes. An error if text that should be there cannot be read.
llvm::Expected<Matches> findThroughTrace(const Trace& trace, const Pattern& pattern, const std::stop_token& stop = {},
                                         const CountProgress& progress = {});

struct DialectCounts {
  std::vector<std::string> dialects;
  /// By step, the input first, and then by dialect. A row may be shorter than `dialects`; it is empty where unknown.
  std::vector<std::vector<std::uint32_t>> opsAfterStep;
};

llvm::Expected<DialectCounts> countDialects(const Trace& trace, const std::stop_token& stop = {},
                                            const CountProgress& progress = {});

/// By how many ops steps change the IR, worked out one at a time. Any thread may call it.
class OpCountChanges {
public:
  explicit OpCountChanges(TracePtr trace) : m_trace(std::move(trace)) {}

  /// Empty if the trace lacks a side of the step.
  std::optional<std::int64_t> of(StepId id);

private:
  std::optional<std::int64_t> opCount(StepId id, Side side);

  TracePtr m_trace;
  std::mutex m_mutex;
  std::unordered_map<std::uint64_t, std::int64_t> m_byFingerprint;
};

} // namespace irscope
