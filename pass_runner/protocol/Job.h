#pragma once

#include <llvm/Support/JSON.h>

#include <algorithm>
#include <string>
#include <vector>

namespace irscope {

/// What the worker reports about each step.
enum class Watch : std::uint8_t {
  Text,     ///< The IR after it.
  Nothing,  ///< Only how it ended.
  Lineage,  ///< Which op came from which. This replaces all locations, so the IR of such a job is never shown.
  Rewrites, ///< Nothing, but a paused worker answers questions about the rewrites of the next pass.
};

/// One entry of the pipeline.
struct JobPass {
  std::string name;
  std::string options;
  std::vector<std::string> anchors;
};

/// "a,f(b,c{x=1})": passes, each with a name, options and anchors, as a list in which neighbours share their anchors.
template <typename Pass>
std::string listTextOf(llvm::ArrayRef<Pass> passes) {
  std::string text;
  llvm::ArrayRef<std::string> open;
  for (const Pass& pass : passes) {
    const std::size_t shared = std::ranges::mismatch(open, pass.anchors).in1 - open.begin();
    text.append(open.size() - shared, ')').append(text.empty() ? "" : ",");
    open = pass.anchors;
    for (const std::string& anchor : open.drop_front(shared)) text += anchor + "(";
    text += pass.options.empty() ? pass.name : pass.name + "{" + pass.options + "}";
  }
  return text.append(open.size(), ')');
}

/// Where in the pipeline a job takes over from an earlier one, whose IR is its input. Passes on the top module run
/// once whatever the IR is, so counting them finds the place even after an edit.
struct ResumePoint {
  std::int64_t modulePasses = 0;
  std::int64_t nestedPasses = 0; ///< Those run since the last pass on the top module.
  std::int64_t firstEntry = 0;   ///< Used instead for LLVM, whose passes depend on what they find.
};

/// A pass, or one rewrite in it, that is not to be applied.
struct Skip {
  static constexpr std::int64_t wholePass = -1;
  std::int64_t step = 0;            ///< Counts the job's steps from 1.
  std::int64_t attempt = wholePass; ///< Counts the pass's pattern attempts from 0.
};

/// The first message to the worker, whose payload is the input.
struct Job {
  std::string inputName;
  bool isLlvmIr = false;
  std::vector<JobPass> passes;
  std::string target;
  std::vector<std::string> plugins;
  Watch watch = Watch::Text;
  bool showsLocations = false; ///< Even if the input has none written in it.
  ResumePoint resume;
  std::vector<Skip> skips;
  std::int64_t silentSteps = 0; ///< So many steps run unreported, to reach the very state that an earlier job was in.
};

/// The pass after which a pipeline for LLVM IR goes on in MLIR.
inline constexpr llvm::StringLiteral importLlvmPass = "import-llvm";

inline llvm::json::Value toJSON(const JobPass& pass) {
  return llvm::json::Object{{"name", pass.name}, {"options", pass.options}, {"anchors", pass.anchors}};
}
inline bool fromJSON(const llvm::json::Value& json, JobPass& pass, llvm::json::Path path) {
  llvm::json::ObjectMapper fields(json, path);
  return fields && fields.map("name", pass.name) && fields.map("options", pass.options) &&
         fields.map("anchors", pass.anchors);
}

inline llvm::json::Value toJSON(const Skip& skip) {
  return llvm::json::Object{{"step", skip.step}, {"attempt", skip.attempt}};
}
inline bool fromJSON(const llvm::json::Value& json, Skip& skip, llvm::json::Path path) {
  llvm::json::ObjectMapper fields(json, path);
  return fields && fields.map("step", skip.step) && fields.map("attempt", skip.attempt);
}

inline llvm::json::Value toJSON(const Job& job) {
  return llvm::json::Object{{"inputName", job.inputName},
                            {"isLlvmIr", job.isLlvmIr},
                            {"passes", job.passes},
                            {"target", job.target},
                            {"plugins", job.plugins},
                            {"watch", static_cast<int>(job.watch)},
                            {"showsLocations", job.showsLocations},
                            {"modulePasses", job.resume.modulePasses},
                            {"nestedPasses", job.resume.nestedPasses},
                            {"firstEntry", job.resume.firstEntry},
                            {"skips", job.skips},
                            {"silentSteps", job.silentSteps}};
}
inline bool fromJSON(const llvm::json::Value& json, Job& job, llvm::json::Path path) {
  llvm::json::ObjectMapper fields(json, path);
  int watch = 0;
  const bool complete =
      fields && fields.map("inputName", job.inputName) && fields.map("isLlvmIr", job.isLlvmIr) &&
      fields.map("passes", job.passes) && fields.map("target", job.target) && fields.map("plugins", job.plugins) &&
      fields.map("watch", watch) && fields.map("showsLocations", job.showsLocations) &&
      fields.map("modulePasses", job.resume.modulePasses) && fields.map("nestedPasses", job.resume.nestedPasses) &&
      fields.map("firstEntry", job.resume.firstEntry) && fields.map("skips", job.skips) &&
      fields.map("silentSteps", job.silentSteps);
  job.watch = static_cast<Watch>(watch);
  return complete;
}

} // namespace irscope
