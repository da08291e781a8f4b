#pragma once

#include "ir_model/trace/Trace.h"

#include <functional>
#include <stop_token>

// From a path to a Trace. A path names an IR file, a pass log, a folder of dumps, or "-" for standard input.
namespace irscope {

struct OpenOptions {
  /// The file that the logged run started from, which becomes the "before" of its first steps. May be empty.
  std::string inputPath;
  /// Turns the bytes of an MLIR bytecode file into text. Without it such files are refused.
  std::function<llvm::Expected<std::string>(std::string_view bytecode)> convertBytecode;
  /// Told the share of the input that has been read, on the reading thread and often. Negative if that is unknown.
  std::function<void(double)> onRead;
};

/// Reads all that is there now.
llvm::Expected<TracePtr> openTrace(const std::string& path, const OpenOptions& options = {});

struct OpenProgress {
  TracePtr trace;        ///< Null until there is something to show; from then on always the same trace.
  double fraction = -1;  ///< Negative when the size is unknown.
  bool caughtUp = false; ///< All that has been written so far is read.
};

enum class FollowEnd : std::uint8_t {
  Complete, ///< Nothing more can come: a folder, a compressed file, a closed pipe.
  Stopped,
  Replaced, ///< The file was truncated, rewritten or replaced. Open it again to see what it holds now.
};

/// Reads a path and then follows it as it grows. Blocks until stopped, so give it a thread of its own. Calls
/// `onProgress` from any thread, one call at a time: when the first step is known, then about ten times a second while
/// there is news. Whatever the outcome, the trace stays usable; text that the file no longer holds gives an error.
llvm::Expected<FollowEnd> followTrace(const std::string& path, const OpenOptions& options, std::stop_token stop,
                                      const std::function<void(const OpenProgress&)>& onProgress);

} // namespace irscope
