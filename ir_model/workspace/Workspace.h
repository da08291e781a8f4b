#pragma once

#include "ir_model/notes/Annotation.h"

#include <llvm/Support/JSON.h>

namespace irscope {

/// A pass log from which a trace was read, and can be read again.
struct LogSource {
  std::string path;
  std::string inputPath; ///< What the user gave as the first steps' "before"; may be empty.
  bool embed = false;    ///< Keep the log in the workspace however large it is.
};

/// All that a `.irscope` file holds. It names tools and plugins only inside `features`, and loading runs none.
struct Workspace {
  TracePtr trace;
  std::string inputPath;        ///< The file that was opened.
  std::optional<LogSource> log; ///< Set if `trace` is exactly that log, which is then stored in place of its steps.
  StepId step = StepId::Input;
  std::optional<OpAnchor> selected; ///< After `step`.
  std::string target;
  std::vector<Annotation> annotations;
  llvm::json::Object features; ///< What the window's features keep, by their keys: "runner" has the pipeline.
};

inline constexpr std::string_view workspaceExtension = ".irscope";
/// A larger log is referred to by path and hash, unless LogSource::embed is set.
inline constexpr std::uint64_t maxEmbeddedLogSize = 32 << 20;

/// Whether the file is meant to be a workspace, by its extension or its first bytes.
bool isWorkspace(const std::string& path);

/// Replaces the file atomically: after an error, a stop or a kill, it is as it was.
llvm::Error saveWorkspace(const Workspace& workspace, const std::string& path, const std::stop_token& stop = {});
llvm::Expected<Workspace> loadWorkspace(const std::string& path);

} // namespace irscope
