#include "ir_model/workspace/StoredTrace.h"

#include "ir_model/support/Failure.h"
#include "ir_model/support/JsonFields.h"

#include <llvm/Support/xxhash.h>

namespace irscope {
namespace {

namespace json = llvm::json;

constexpr std::string_view languageNames[] = {"mlir", "llvm", "machine"};
constexpr std::string_view coverageNames[] = {"module", "part", "fragment"};
/// Bounds the work of unpacking one text.
constexpr std::uint32_t maxChainLength = 64;

/// A text is stored as the part in which it differs from the text before it, since most steps change one function.
struct StoredText {
  std::uint64_t keptPrefix = 0;
  std::uint64_t keptSuffix = 0;
  std::uint64_t size = 0;
};

/// One side of a step: a text and where it came from, or why there is none.
struct StoredSide {
  std::optional<std::uint64_t> text;
  SourceText::Provenance provenance;
  std::string missing;
};

struct StoredStep {
  Step step;
  StoredSide before, after;
  std::vector<std::uint64_t> linkRuns; ///< Triples: first op before, first op after, length.
};

std::string entryName(std::size_t text) { return "texts/" + std::to_string(text); }

bool fromJSON(const json::Value& value, StoredText& out, json::Path path) {
  return bool(JsonFields(value, path)
                  .read("kept_prefix", out.keptPrefix)
                  .read("kept_suffix", out.keptSuffix)
                  .read("size", out.size));
}

bool fromJSON(const json::Value& value, StoredSide& out, json::Path path) {
  JsonFields fields(value, path);
  if (!fields.read("text", out.text)) return false;
  if (!out.text) return bool(fields.read("missing", out.missing));
  std::vector<std::uint64_t> origins;
  fields.read("name", out.provenance.name)
      .readEnum("language", languageNames, out.provenance.language)
      .read("origins", origins);
  for (std::size_t at = 0; at + 1 < origins.size(); at += 2)
    out.provenance.origins.push_back({static_cast<std::uint32_t>(origins[at]), origins[at + 1]});
  return bool(fields);
}

bool fromJSON(const json::Value& value, StoredStep& out, json::Path path) {
  Step& step = out.step;
  JsonFields fields(value, path);
  fields.read("pass", step.pass)
      .read("argument", step.argument)
      .read("scope", step.scope)
      .read("changed", step.changed);
  fields.read("failed", step.failed).read("since_previous_dump", step.sincePreviousDump).readIndex("depth", step.depth);
  fields.read("seconds", step.seconds)
      .readIndex("seconds_shared_by", step.secondsSharedBy)
      .read("messages", step.messages);
  fields.readEnum("coverage", coverageNames, step.coverage).read("line", step.line).read("options", step.options);
  return bool(fields.read("before", out.before).read("after", out.after).read("links", out.linkRuns));
}

json::Object describe(const Step& step) {
  return json::Object{{"pass", jsonText(step.pass)},
                      {"argument", jsonText(step.argument)},
                      {"scope", jsonText(step.scope)},
                      {"changed", step.changed},
                      {"failed", step.failed},
                      {"since_previous_dump", step.sincePreviousDump},
                      {"depth", step.depth},
                      {"seconds", step.seconds},
                      {"seconds_shared_by", step.secondsSharedBy},
                      {"messages", jsonText(step.messages)},
                      {"coverage", jsonEnum(coverageNames, step.coverage)},
                      {"line", step.line},
                      {"options", step.options ? jsonText(*step.options) : nullptr}};
}

json::Array linkRuns(std::span<const ObservedLink> links) {
  json::Array runs;
  for (std::size_t first = 0, length = 0; first < links.size(); first += length) {
    const std::uint64_t before = indexOf(links[first].before);
    const std::uint64_t after = indexOf(links[first].after);
    for (length = 1; first + length < links.size(); ++length)
      if (indexOf(links[first + length].before) != before + length ||
          indexOf(links[first + length].after) != after + length)
        break;
    for (const std::uint64_t number : {before, after, length}) runs.push_back(number);
  }
  return runs;
}

class TextStore {
public:
  explicit TextStore(ZipWriter& zip) : m_zip(zip) {}

  llvm::Expected<json::Value> add(llvm::Expected<SourceTextPtr> text) {
    if (!text) return json::Object{{"missing", jsonText(llvm::toString(text.takeError()))}};
    const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(llvm::StringRef((*text)->bytes())));
    const auto [known, isNew] = m_idOfHash.try_emplace({hash.high64, hash.low64}, m_texts.size());
    if (isNew)
      if (auto error = write(*text)) return error;
    json::Array origins;
    for (const LineOrigin& origin : (*text)->provenance().origins) {
      origins.push_back(origin.offset);
      origins.push_back(origin.line);
    }
    return json::Object{{"text", known->second},
                        {"name", jsonText((*text)->name())},
                        {"language", jsonEnum(languageNames, (*text)->language())},
                        {"origins", std::move(origins)}};
  }

  json::Array takeIndex() { return std::move(m_texts); }

private:
  llvm::Error write(const SourceTextPtr& text) {
    std::string_view middle = text->bytes();
    std::string_view old = m_previous && m_chainLength < maxChainLength ? m_previous->bytes() : "";
    const std::size_t prefix = std::ranges::mismatch(middle, old).in1 - middle.begin();
    middle.remove_prefix(prefix);
    old.remove_prefix(prefix);
    const std::size_t suffix =
        std::mismatch(middle.rbegin(), middle.rend(), old.rbegin(), old.rend()).first - middle.rbegin();
    middle.remove_suffix(suffix);
    m_chainLength = prefix + suffix == 0 ? 0 : m_chainLength + 1;
    m_previous = text;
    m_texts.push_back(json::Object{{"kept_prefix", prefix}, {"kept_suffix", suffix}, {"size", text->bytes().size()}});
    return m_zip.add(entryName(m_texts.size() - 1), middle);
  }

  ZipWriter& m_zip;
  json::Array m_texts;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> m_idOfHash;
  SourceTextPtr m_previous;
  std::uint32_t m_chainLength = 0;
};

class StoredTrace final : public Trace {
public:
  explicit StoredTrace(std::shared_ptr<const ZipReader> zip) : m_zip(std::move(zip)) {}

  bool readIndex(const json::Value& index, json::Path path) {
    return bool(JsonFields(index, path)
                    .read("name", m_name)
                    .read("input", m_input)
                    .read("steps", m_steps)
                    .read("texts", m_texts));
  }

  std::string name() const override { return m_name; }
  std::uint32_t stepCount() const override { return m_steps.size(); }
  Step step(StepId id) const override { return stored(id).step; }

  llvm::Expected<SourceTextPtr> text(StepId id, Side side) const override {
    const StoredSide& wanted = id == StepId::Input    ? m_input
                               : side == Side::Before ? stored(id).before
                                                      : stored(id).after;
    if (!wanted.text) return failure("{0}", wanted.missing);
    auto bytes = unpack(*wanted.text);
    if (!bytes) return bytes.takeError();
    return std::make_shared<const SourceText>(**bytes, *bytes, wanted.provenance);
  }

  std::vector<ObservedLink> observedLinks(StepId id) const override {
    std::vector<ObservedLink> links;
    if (id == StepId::Input || stored(id).linkRuns.empty()) return links;
    const auto before = llvm::expectedToOptional(snapshot(id, Side::Before));
    const auto after = llvm::expectedToOptional(snapshot(id, Side::After));
    const auto& runs = stored(id).linkRuns;
    for (std::size_t at = 0; before && after && at + 2 < runs.size(); at += 3)
      for (std::uint64_t n = 0;
           n < runs[at + 2] && runs[at] + n < (*before)->ops().size() && runs[at + 1] + n < (*after)->ops().size(); ++n)
        links.push_back({idAt<OpId>(runs[at] + n), idAt<OpId>(runs[at + 1] + n)});
    return links;
  }

private:
  const StoredStep& stored(StepId id) const { return m_steps[indexOf(id) - 1]; }

  llvm::Expected<std::shared_ptr<const std::string>> unpack(std::uint64_t wanted) const {
    if (wanted >= m_texts.size()) return failure("the workspace is damaged: it has no text {0}", wanted);
    const std::lock_guard lock(m_mutex);
    if (m_last && m_lastId == wanted) return m_last;
    // Start from a text that stands alone, or from the last one unpacked, which stepping forward makes the nearest.
    std::uint64_t id = wanted;
    while (id > 0 && m_texts[id].keptPrefix + m_texts[id].keptSuffix > 0 && !(m_last && m_lastId == id - 1)) --id;
    for (; id <= wanted; ++id) {
      const std::string_view old = m_last && m_lastId + 1 == id ? std::string_view(*m_last) : "";
      const auto [prefix, suffix, size] = m_texts[id];
      auto middle = m_zip->read(entryName(id));
      if (!middle) return middle.takeError();
      if (prefix > old.size() || suffix > old.size() - prefix || prefix + middle->size() + suffix != size ||
          size > SourceText::maxSize)
        return failure("the workspace is damaged: text {0} does not fit the one before it", id);
      middle->insert(0, old.substr(0, prefix)).append(old.substr(old.size() - suffix));
      m_last = std::make_shared<const std::string>(std::move(*middle));
      m_lastId = id;
    }
    return m_last;
  }

  std::shared_ptr<const ZipReader> m_zip;
  std::string m_name;
  StoredSide m_input;
  std::vector<StoredStep> m_steps;
  std::vector<StoredText> m_texts;

  mutable std::mutex m_mutex;
  mutable std::shared_ptr<const std::string> m_last;
  mutable std::uint64_t m_lastId = 0;
};

} // namespace

llvm::Expected<json::Value> storeTrace(const Trace& trace, ZipWriter& zip, const std::stop_token& stop) {
  TextStore texts(zip);
  auto input = texts.add(trace.text(StepId::Input, Side::After));
  if (!input) return input.takeError();
  json::Array steps;
  for (std::uint32_t index = 1, count = trace.stepCount(); index <= count; ++index) {
    if (stop.stop_requested()) return failure("saving was cancelled");
    const auto id = idAt<StepId>(index);
    json::Object step = describe(trace.step(id));
    for (const Side side : {Side::Before, Side::After}) {
      auto text = texts.add(trace.text(id, side));
      if (!text) return text.takeError();
      step[side == Side::Before ? "before" : "after"] = std::move(*text);
    }
    step["links"] = linkRuns(trace.observedLinks(id));
    steps.push_back(std::move(step));
  }
  return json::Object{{"name", jsonText(trace.name())},
                      {"input", std::move(*input)},
                      {"steps", std::move(steps)},
                      {"texts", texts.takeIndex()}};
}

TracePtr restoreTrace(const json::Value& index, json::Path path, std::shared_ptr<const ZipReader> zip) {
  auto trace = std::make_shared<StoredTrace>(std::move(zip));
  return trace->readIndex(index, path) ? trace : nullptr;
}

} // namespace irscope
