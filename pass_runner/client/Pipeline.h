#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/JSON.h>

#include <filesystem>
#include <string>
#include <vector>

namespace irscope {

/// One pass, or one pipeline that the compiler knows by name.
struct PipelineEntry {
  std::string name;                 ///< "canonicalize"; for LLVM, with its parameters: "default<O2>".
  std::string options;              ///< What stands between the braces.
  std::vector<std::string> anchors; ///< What it is nested in below the top module, outermost first.
  bool enabled = true;

  /// "func.func(canonicalize{top-down=false})".
  std::string text() const;
  bool operator==(const PipelineEntry&) const = default;
};

/// Passes in order. The list is flat: neighbours with the same anchors run as one nested pipeline, as they do in MLIR.
struct Pipeline {
  std::string name; ///< Empty unless it came from a file.
  std::string description;
  std::vector<PipelineEntry> entries;

  /// The enabled entries as a comma-separated list, neighbours sharing their anchors.
  std::string listText() const;
  /// MLIR's textual form of the enabled entries: "builtin.module(...)".
  std::string text() const { return "builtin.module(" + listText() + ")"; }
  std::vector<PipelineEntry> enabledEntries() const;
};

/// Reads MLIR's or LLVM's textual form, or a comma-separated list. Whether the passes exist is the compiler's to say.
llvm::Expected<Pipeline> parsePipeline(std::string_view text);

/// The file format; see docs/running-passes.md.
llvm::json::Value toJson(const Pipeline& pipeline);
llvm::Expected<Pipeline> pipelineFromJson(const llvm::json::Value& json);
llvm::Expected<Pipeline> readPipelineFile(const std::filesystem::path& file);
/// Replaces the file atomically.
llvm::Error writePipelineFile(const Pipeline& pipeline, const std::filesystem::path& file);

/// Where the user's own pipelines are saved.
std::filesystem::path userPipelineFolder();
/// The bundled pipelines, then the user's, each sorted by name. A pipeline's name is its file's stem.
std::vector<std::filesystem::path> pipelineFiles();
/// What `--pipeline` accepts: the name of a bundled or saved pipeline, a file, or text.
llvm::Expected<Pipeline> resolvePipeline(const std::string& nameFileOrText);

} // namespace irscope
