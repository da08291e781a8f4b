#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <llvm/Support/Error.h>

namespace irscope {

/// Steps count from 1. `Input` is the position before the first step, and the only one in a plain file.
enum class StepId : std::uint32_t { Input = 0 };
enum class Side : std::uint8_t { Before, After };

/// How much of the module the record of a step covers.
enum class Coverage : std::uint8_t {
  Module,   ///< All of it.
  Part,     ///< One function, say. The rest is filled in from other steps.
  Fragment, ///< Text that cannot be put into the module and is shown alone: an LLVM loop, a machine function.
};

struct Step {
  std::string pass;            ///< "Canonicalizer"; for a single rewrite, the pattern's name.
  std::string argument;        ///< "canonicalize"; empty if the log does not say.
  std::string scope;           ///< What the pass ran on, such as "func.func @main".
  std::optional<bool> changed; ///< Empty when unknown.
  bool failed = false;
  bool sincePreviousDump = false; ///< Other passes may have contributed to the difference.
  std::uint32_t depth = 0;        ///< Above 0 inside another pass.
  std::optional<double> seconds;
  std::string messages;              ///< Diagnostics, statistics and stack traces, as printed.
  std::uint32_t secondsSharedBy = 1; ///< Above 1 if `seconds` is the sum over that many steps.
  Coverage coverage = Coverage::Module;
  std::uint64_t line = 0;             ///< Of the step's header in the log; 0 if there is none.
  std::optional<std::string> options; ///< What the braces after the argument hold; empty when unknown.

  /// What to call the pass where there is little room.
  const std::string& shortName() const { return argument.empty() ? pass : argument; }
};

/// Something the user should know about a trace that belongs to none of its steps.
struct Notice {
  Severity severity = Severity::Note;
  std::string message;
};

/// What the worker saw a step do: the op `after` is, or was made from, the op `before`.
struct ObservedLink {
  OpId before = OpId::None;
  OpId after = OpId::None;
};

/// Steps in order, each with the whole module before and after it. Any thread may call any method. A trace may grow
/// while it is being read or run; steps are only appended.
class Trace {
public:
  Trace();
  virtual ~Trace();

  /// What to call it in titles and messages.
  virtual std::string name() const = 0;
  virtual std::uint32_t stepCount() const = 0;
  /// Quick enough for the GUI thread. `id` is from 1 to stepCount().
  virtual Step step(StepId id) const = 0;
  /// May read and compose text, so not for the GUI thread. For StepId::Input both sides are the input. The error says
  /// why the trace does not have the text.
  virtual llvm::Expected<SourceTextPtr> text(StepId id, Side side) const = 0;
  /// Empty unless the step was watched as it ran.
  virtual std::vector<ObservedLink> observedLinks(StepId id) const;
  virtual std::vector<Notice> notices() const;

  /// Only the part of text() that the step covers, which is cheaper to get and to scan.
  virtual llvm::Expected<SourceTextPtr> coveredText(StepId id, Side side) const;
  /// Tells without reading them that two results of coveredText() are equal. Empty when unknown.
  virtual std::optional<std::uint64_t> coveredFingerprint(StepId id, Side side) const;

  /// text(), parsed. Cached within a memory budget.
  llvm::Expected<SnapshotPtr> snapshot(StepId id, Side side) const;
  /// StepId::Input if there are no steps.
  StepId lastStep() const { return idAt<StepId>(stepCount()); }

private:
  class Cache;
  std::unique_ptr<Cache> m_cache;
};

using TracePtr = std::shared_ptr<const Trace>;

/// A trace without steps.
TracePtr traceOfText(SourceTextPtr text, std::vector<Notice> notices = {});

} // namespace irscope
