#include "ir_model/workspace/Workspace.h"

#include "ir_model/support/Failure.h"
#include "ir_model/support/JsonFields.h"
#include "ir_model/workspace/StoredLog.h"
#include "ir_model/workspace/StoredTrace.h"

#include <filesystem>
#include <fstream>

namespace irscope {
namespace json = llvm::json;
namespace {

constexpr std::int64_t formatVersion = 1;
constexpr const char* versionEntry = "irscope-version";
constexpr const char* indexEntry = "workspace.json";
constexpr std::string_view kindNames[] = {"note", "highlight", "bookmark"};
constexpr std::string_view sideNames[] = {"before", "after"};

json::Value describe(const std::optional<OpAnchor>& anchor) {
  if (!anchor) return nullptr;
  return json::Object{{"offset", anchor->offset}, {"name", jsonText(anchor->name)}};
}

json::Object describe(const Workspace& workspace) {
  json::Array annotations;
  for (const Annotation& each : workspace.annotations)
    annotations.push_back(json::Object{{"kind", jsonEnum(kindNames, each.kind)},
                                       {"text", jsonText(each.text)},
                                       {"step", indexOf(each.step)},
                                       {"side", jsonEnum(sideNames, each.side)},
                                       {"op", describe(each.op)},
                                       {"source", describe(each.source)}});
  return json::Object{{"input_path", jsonText(workspace.inputPath)}, {"step", indexOf(workspace.step)},
                      {"selected", describe(workspace.selected)},    {"target", jsonText(workspace.target)},
                      {"annotations", std::move(annotations)},       {"features", json::Object(workspace.features)}};
}

llvm::Error checkVersion(const ZipReader& zip, const std::string& path) {
  auto text = zip.read(versionEntry);
  if (!text) return text.takeError();
  std::int64_t version = 0;
  if (llvm::StringRef(*text).trim().getAsInteger(10, version) || version < 1)
    return failure("{0} is damaged: it has no version number", path);
  if (version > formatVersion)
    return failure("{0} was saved by a newer IRScope, in format {1}; this one reads up to format {2}", path, version,
                   formatVersion);
  return llvm::Error::success();
}

} // namespace

// llvm::json finds these by their arguments' namespace.
static bool fromJSON(const json::Value& value, OpAnchor& out, json::Path path) {
  return bool(JsonFields(value, path).readIndex("offset", out.offset).read("name", out.name));
}

static bool fromJSON(const json::Value& value, Annotation& out, json::Path path) {
  JsonFields fields(value, path);
  fields.readEnum("kind", kindNames, out.kind)
      .read("text", out.text)
      .readIndex("step", out.step)
      .readEnum("side", sideNames, out.side);
  return bool(fields.read("op", out.op).read("source", out.source));
}

bool isWorkspace(const std::string& path) {
  if (path.ends_with(workspaceExtension)) return true;
  // A zip file names its first entry near its start. Reading from a pipe would take the bytes from its real reader.
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string head(64, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  return head.starts_with("PK") && head.find(versionEntry) != std::string::npos;
}

llvm::Error saveWorkspace(const Workspace& workspace, const std::string& path, const std::stop_token& stop) {
  std::unique_ptr<ZipWriter> zip;
  if (auto error = ZipWriter::create(path).moveInto(zip)) return error;
  if (auto error = zip->add(versionEntry, std::to_string(formatVersion) + "\n")) return error;
  auto contents = workspace.log ? storeLog(*workspace.log, *zip, stop) : storeTrace(*workspace.trace, *zip, stop);
  if (!contents) return contents.takeError();
  json::Object index = describe(workspace);
  index[workspace.log ? "log" : "trace"] = std::move(*contents);
  if (auto error = zip->add(indexEntry, llvm::formatv("{0}\n", json::Value(std::move(index))).str())) return error;
  return stop.stop_requested() ? failure("saving was cancelled") : zip->commit();
}

llvm::Expected<Workspace> loadWorkspace(const std::string& path) {
  std::shared_ptr<const ZipReader> zip;
  std::string text;
  if (auto error = ZipReader::open(path).moveInto(zip)) return error;
  if (auto error = checkVersion(*zip, path)) return error;
  if (auto error = zip->read(indexEntry).moveInto(text)) return error;
  const auto damaged = [&path](llvm::Error why) {
    return failure("{0} is damaged: {1}", path, llvm::toString(std::move(why)));
  };
  auto index = json::parse(text);
  if (!index) return damaged(index.takeError());

  Workspace workspace;
  json::Path::Root root(indexEntry);
  JsonFields fields(*index, root);
  fields.read("input_path", workspace.inputPath).readIndex("step", workspace.step).read("selected", workspace.selected);
  if (!fields.read("target", workspace.target).read("annotations", workspace.annotations))
    return damaged(root.getError());
  json::Object& object = *index->getAsObject();
  if (json::Object* features = object.getObject("features")) workspace.features = std::move(*features);

  if (const json::Value* log = object.get("log")) {
    if (auto error = restoreLog(*log, *zip, path, workspace)) return error;
  } else {
    workspace.trace = restoreTrace(object["trace"], root, zip);
    if (!workspace.trace) return damaged(root.getError());
  }
  workspace.step = std::min(workspace.step, workspace.trace->lastStep());
  return workspace;
}

} // namespace irscope
