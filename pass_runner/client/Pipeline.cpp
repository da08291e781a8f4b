#include "pass_runner/client/Pipeline.h"

#include "ir_model/support/Failure.h"
#include "ir_model/support/Installation.h"
#include "pass_runner/protocol/Job.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <QStandardPaths>

namespace irscope {
namespace {
namespace fs = std::filesystem;

constexpr std::int64_t formatVersion = 1;
constexpr std::size_t maxAnchors = 64;

class PipelineParser {
public:
  explicit PipelineParser(llvm::StringRef text) : m_text(text), m_rest(text) {}

  llvm::Expected<std::vector<PipelineEntry>> parse() {
    if (llvm::Error error = parseList()) return error;
    if (!m_rest.empty()) return complain("expected ',' between passes");
    return std::move(m_entries);
  }

private:
  llvm::Error complain(llvm::StringRef what) const {
    const std::string place = m_rest.empty() ? "at its end" : "before '" + m_rest.take_front(24).str() + "'";
    return failure("pipeline, character {0} ({1}): {2}", m_text.size() - m_rest.size() + 1, place, what);
  }

  bool accept(llvm::StringRef token) {
    m_rest = m_rest.ltrim();
    return m_rest.consume_front(token);
  }

  llvm::Error parseList() {
    m_rest = m_rest.ltrim();
    if (m_rest.empty() || m_rest.starts_with(")")) return llvm::Error::success();
    do {
      if (llvm::Error error = parseElement()) return error;
    } while (accept(","));
    return llvm::Error::success();
  }

  llvm::Error parseElement() {
    m_rest = m_rest.ltrim().ltrim('-'); // Flags pasted from a command line have dashes.
    std::string name =
        m_rest.take_until([](char c) { return llvm::isSpace(c) || llvm::StringRef(",(){}<").contains(c); }).str();
    if (name.empty()) return complain("expected the name of a pass");
    m_rest = m_rest.drop_front(name.size());
    if (m_rest.starts_with("<")) {
      llvm::Expected<llvm::StringRef> parameters = takeGroup('<', '>');
      if (!parameters) return parameters.takeError();
      name += "<" + parameters->str() + ">";
    }
    if (accept("(")) return parseNested(std::move(name));

    PipelineEntry entry{.name = std::move(name), .anchors = m_anchors};
    if (m_rest.starts_with("{")) {
      llvm::Expected<llvm::StringRef> options = takeGroup('{', '}');
      if (!options) return options.takeError();
      entry.options = options->trim().str();
    }
    m_entries.push_back(std::move(entry));
    return llvm::Error::success();
  }

  llvm::Error parseNested(std::string anchor) {
    if (m_anchors.size() == maxAnchors) return complain("nested too deeply");
    m_anchors.push_back(std::move(anchor));
    if (llvm::Error error = parseList()) return error;
    if (!accept(")")) return complain("expected ',' or ')' to close '" + m_anchors.back() + "('");
    m_anchors.pop_back();
    return llvm::Error::success();
  }

  llvm::Expected<llvm::StringRef> takeGroup(char open, char close) {
    int depth = 0;
    for (std::size_t i = 0; i < m_rest.size(); ++i) {
      depth += m_rest[i] == open ? 1 : m_rest[i] == close ? -1 : 0;
      if (depth != 0) continue;
      const llvm::StringRef inside = m_rest.slice(1, i);
      m_rest = m_rest.drop_front(i + 1);
      return inside;
    }
    return complain(std::string("this '") + open + "' is never closed");
  }

  llvm::StringRef m_text;
  llvm::StringRef m_rest;
  std::vector<std::string> m_anchors;
  std::vector<PipelineEntry> m_entries;
};

/// Whether the whole text is one "builtin.module(...)", as opposed to a list that nests a module among other passes.
bool isWrappedInTopModule(llvm::StringRef text) {
  text = text.trim();
  if (!text.consume_front("builtin.module") && !text.consume_front("module")) return false;
  text = text.ltrim();
  if (!text.consume_front("(") || !text.consume_back(")")) return false;
  return llvm::expectedToOptional(PipelineParser(text).parse()).has_value();
}

llvm::Error appendEntries(const llvm::json::Value& json, std::vector<PipelineEntry>& entries) {
  const llvm::json::Object* object = json.getAsObject();
  const std::optional<llvm::StringRef> text = object ? object->getString("pass") : json.getAsString();
  if (!text) return failure("expected a string, or an object with \"pass\"");
  llvm::Expected<std::vector<PipelineEntry>> parsed = PipelineParser(*text).parse();
  if (!parsed) return parsed.takeError();
  for (PipelineEntry& entry : *parsed) {
    entry.enabled = !object || object->getBoolean("enabled").value_or(true);
    entries.push_back(std::move(entry));
  }
  return llvm::Error::success();
}

llvm::Expected<Pipeline> parseFileContents(llvm::StringRef contents) {
  if (!contents.ltrim().starts_with("{")) return parsePipeline(contents);
  llvm::Expected<llvm::json::Value> json = llvm::json::parse(contents);
  if (!json) return json.takeError();
  return pipelineFromJson(*json);
}

} // namespace

std::string PipelineEntry::text() const { return listTextOf<PipelineEntry>(*this); }

std::vector<PipelineEntry> Pipeline::enabledEntries() const {
  std::vector<PipelineEntry> enabled;
  std::ranges::copy_if(entries, std::back_inserter(enabled), &PipelineEntry::enabled);
  return enabled;
}

std::string Pipeline::listText() const { return listTextOf<PipelineEntry>(enabledEntries()); }

llvm::Expected<Pipeline> parsePipeline(std::string_view text) {
  llvm::Expected<std::vector<PipelineEntry>> entries = PipelineParser(text).parse();
  if (!entries) return entries.takeError();
  if (isWrappedInTopModule(text))
    for (PipelineEntry& entry : *entries) entry.anchors.erase(entry.anchors.begin());
  return Pipeline{.entries = std::move(*entries)};
}

llvm::json::Value toJson(const Pipeline& pipeline) {
  llvm::json::Array passes;
  for (const PipelineEntry& entry : pipeline.entries) {
    if (entry.enabled)
      passes.push_back(entry.text());
    else
      passes.push_back(llvm::json::Object{{"pass", entry.text()}, {"enabled", false}});
  }
  return llvm::json::Object{
      {"version", formatVersion}, {"description", pipeline.description}, {"passes", std::move(passes)}};
}

llvm::Expected<Pipeline> pipelineFromJson(const llvm::json::Value& json) {
  const llvm::json::Object* object = json.getAsObject();
  const std::optional<std::int64_t> version = object ? object->getInteger("version") : std::nullopt;
  if (version > formatVersion)
    return failure("this pipeline has format version {0}; this IRScope reads up to {1}", *version, formatVersion);
  const llvm::json::Array* passes = version ? object->getArray("passes") : nullptr;
  if (!passes) return failure("a pipeline needs a \"version\" number and a \"passes\" list");

  Pipeline pipeline{.description = object->getString("description").value_or("").str()};
  for (const auto& [index, pass] : llvm::enumerate(*passes))
    if (llvm::Error error = appendEntries(pass, pipeline.entries))
      return failure("item {0} of \"passes\": {1}", index + 1, llvm::toString(std::move(error)));
  return pipeline;
}

llvm::Expected<Pipeline> readPipelineFile(const fs::path& file) {
  const auto contents = llvm::MemoryBuffer::getFile(file.native());
  if (!contents) return failure("{0}: {1}", file.native(), contents.getError().message());
  llvm::Expected<Pipeline> pipeline = parseFileContents((*contents)->getBuffer());
  if (!pipeline) return failure("{0}: {1}", file.native(), llvm::toString(pipeline.takeError()));
  pipeline->name = file.stem();
  return pipeline;
}

llvm::Error writePipelineFile(const Pipeline& pipeline, const fs::path& file) {
  return llvm::writeToOutput(file.native(), [&](llvm::raw_ostream& out) {
    out << llvm::formatv("{0:2}\n", toJson(pipeline));
    return llvm::Error::success();
  });
}

fs::path userPipelineFolder() {
  return fs::path(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation).toStdString()) /
         "irscope/pipelines";
}

std::vector<fs::path> pipelineFiles() {
  std::vector<fs::path> files;
  for (const fs::path& folder : {resourcePath("pipelines"), userPipelineFolder()}) {
    const auto first = std::ssize(files);
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing))
      if (entry.path().extension() == ".json") files.push_back(entry.path());
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

llvm::Expected<Pipeline> resolvePipeline(const std::string& nameFileOrText) {
  for (const fs::path& file : pipelineFiles())
    if (file.stem() == nameFileOrText) return readPipelineFile(file);
  std::error_code tooLong;
  const bool exists = fs::exists(nameFileOrText, tooLong) && !fs::is_directory(nameFileOrText, tooLong);
  if (exists || nameFileOrText.ends_with(".json")) return readPipelineFile(nameFileOrText);
  return parsePipeline(nameFileOrText);
}

} // namespace irscope
