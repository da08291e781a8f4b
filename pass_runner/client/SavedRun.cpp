#include "pass_runner/client/SavedRun.h"

#include "ir_model/support/Failure.h"

namespace irscope {
namespace {

llvm::Expected<Pipeline> savedPipeline(const llvm::json::Value& json) {
  const std::optional<llvm::StringRef> name = json.getAsString();
  if (!name) return pipelineFromJson(json);
  for (const std::filesystem::path& file : pipelineFiles())
    if (file.stem().native() == *name) return readPipelineFile(file);
  return failure("there is no pipeline called '{0}'", *name);
}

} // namespace

llvm::json::Value toJson(const SavedRun& saved) {
  const RunSettings& settings = saved.settings;
  return llvm::json::Object{{"pipeline", toJson(settings.pipeline)},
                            {"pipelineName", settings.pipeline.name},
                            {"tool", settings.compiler.command},
                            {"plugins", settings.compiler.plugins},
                            {"verify", settings.verify},
                            {"breakpoints", saved.breakpoints}};
}

llvm::Expected<SavedRun> savedRunFromJson(llvm::StringRef text) {
  llvm::Expected<llvm::json::Value> json = llvm::json::parse(text);
  if (!json) return json.takeError();
  const llvm::json::Value* pipeline = json->getAsObject() ? json->getAsObject()->get("pipeline") : nullptr;
  if (!pipeline) return failure("the saved run has no pipeline");

  SavedRun saved;
  RunSettings& settings = saved.settings;
  if (llvm::Error error = savedPipeline(*pipeline).moveInto(settings.pipeline)) return error;
  llvm::json::Path::Root root("the saved run");
  llvm::json::ObjectMapper fields(*json, root);
  if (!fields.mapOptional("pipelineName", settings.pipeline.name) ||
      !fields.mapOptional("tool", settings.compiler.command) ||
      !fields.mapOptional("plugins", settings.compiler.plugins) || !fields.mapOptional("verify", settings.verify) ||
      !fields.mapOptional("breakpoints", saved.breakpoints))
    return root.getError();
  return saved;
}

} // namespace irscope
