#include "ir_model/npu/target/Target.h"

#include "ir_model/support/Failure.h"
#include "ir_model/support/Installation.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>

namespace irscope::npu {
namespace {

constexpr std::int64_t fileVersion = 1;

/// Calls `visit(key, member, least, most)` for each limit and rule that a target file must give.
void forEachField(auto visit) {
  visit("tiles", &Target::tiles, 1, maxUnits);
  visit("cmx_bytes", &Target::cmxBytes, 1, std::int64_t{1} << 40);
  visit("dma_ports", &Target::dmaPorts, 1, maxUnits);
  visit("dpus_per_tile", &Target::dpusPerTile, 1, maxUnits);
  visit("shaves_per_tile", &Target::shavesPerTile, 0, maxUnits);
  visit("barriers_per_tile", &Target::barriersPerTile, 1, 4096);
  visit("max_producer_slots", &Target::maxProducerSlots, 1, 1 << 20);
  visit("max_slots", &Target::maxSlots, 2, 1 << 20);
  visit("swizzle_unit", &Target::swizzleUnit, 1, 1 << 20);
  visit("dma_channels", &Target::dmaChannels, 0, 1);
  visit("slot_per_variant", &Target::slotPerVariant, 0, 1);
  visit("dedicated_shave_queues", &Target::dedicatedShaveQueues, 0, 1);
  visit("workload_management", &Target::workloadManagement, 0, 1);
}

/// Takes the fields out of `object`. Returns what is wrong with them, if anything.
std::string takeFields(llvm::json::Object& object, Target& target) {
  std::string problem;
  forEachField(
      [&]<typename T>(const char* key, std::optional<T> Target::* field, std::int64_t least, std::int64_t most) {
        if (!object.get(key)) {
          if (!(target.*field))
            problem = llvm::formatv(R"("{0}" is missing; give it, or a "base" to take it from)", key);
        } else if constexpr (std::is_same_v<T, bool>) {
          target.*field = object.getBoolean(key);
          if (!(target.*field)) problem = llvm::formatv(R"("{0}" must be true or false)", key);
        } else if (const auto number = object.getInteger(key); number && least <= *number && *number <= most) {
          target.*field = static_cast<T>(*number);
        } else {
          problem = llvm::formatv(R"("{0}" must be a whole number from {1} to {2})", key, least, most);
        }
        object.erase(key);
      });
  return problem;
}

llvm::Expected<Target> parseTarget(llvm::json::Object object, const std::string& fileStem, bool mayHaveBase) {
  if (object.getInteger("version") != fileVersion) return failure(R"("version" must be {0})", fileVersion);
  Target target;
  if (const auto base = object.getString("base"); base && mayHaveBase) {
    const Target* bundled = findBundledTarget(*base);
    if (!bundled) return failure(R"(the base "{0}" is not a bundled target)", *base);
    target = *bundled;
    target.platforms.clear();
  }
  target.name = object.getString("name").value_or(fileStem);
  target.architecture = object.getString("architecture").value_or(target.architecture).str();
  if (target.architecture.empty()) return failure(R"("architecture" is missing; give it, or a "base" to take it from)");
  if (const llvm::json::Array* platforms = object.getArray("platforms"))
    for (const llvm::json::Value& platform : *platforms)
      if (const auto name = platform.getAsString()) target.platforms.push_back(name->str());
  for (const char* key : {"version", "base", "name", "architecture", "platforms"}) object.erase(key);
  if (const std::string problem = takeFields(object, target); !problem.empty()) return failure("{0}", problem);
  if (!object.empty()) return failure(R"(unknown key "{0}")", object.begin()->first.str());
  return target;
}

llvm::Expected<Target> readTargetFile(const std::filesystem::path& path, bool mayHaveBase) {
  const auto inFile = [&](const std::string& problem) { return failure("{0}: {1}", path.string(), problem); };
  const auto file = llvm::MemoryBuffer::getFile(path.string());
  if (!file) return inFile(file.getError().message());
  llvm::Expected<llvm::json::Value> json = llvm::json::parse((*file)->getBuffer());
  if (!json) return inFile(llvm::toString(json.takeError()));
  if (!json->getAsObject()) return inFile("a target file holds one JSON object");
  llvm::Expected<Target> target = parseTarget(std::move(*json->getAsObject()), path.stem().string(), mayHaveBase);
  if (!target) return inFile(llvm::toString(target.takeError()));
  return target;
}

} // namespace

const std::vector<Target>& bundledTargets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> found;
    std::error_code missingFolder;
    for (const auto& entry : std::filesystem::directory_iterator(resourcePath("targets"), missingFolder))
      if (auto target = llvm::expectedToOptional(readTargetFile(entry.path(), false))) found.push_back(*target);
    std::ranges::sort(found, {}, &Target::name);
    return found;
  }();
  return targets;
}

const Target* findBundledTarget(std::string_view name) {
  const auto matches = [&](llvm::StringRef candidate) { return candidate.equals_insensitive(name); };
  for (const Target& target : bundledTargets())
    if (matches(target.name) || llvm::any_of(target.platforms, matches)) return &target;
  return nullptr;
}

llvm::Expected<Target> loadTarget(std::string_view nameOrFile) {
  if (const Target* bundled = findBundledTarget(nameOrFile)) return *bundled;
  if (std::error_code unreadable; std::filesystem::is_regular_file(nameOrFile, unreadable))
    return readTargetFile(nameOrFile, true);
  std::vector<std::string> names;
  for (const Target& target : bundledTargets()) names.push_back(target.name);
  return failure("unknown target '{0}': give one of {1}, a platform such as NPU4000, or a target file", nameOrFile,
                 llvm::join(names, ", "));
}

void fillUnknown(Target& target, const Target& defaults) {
  forEachField([&](const char*, auto field, std::int64_t, std::int64_t) {
    if (!(target.*field)) target.*field = defaults.*field;
  });
  if (!target.megahertz) target.megahertz = defaults.megahertz;
}

} // namespace irscope::npu
