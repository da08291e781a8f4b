#include "ir_model/npu/target/Declarations.h"

#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/snapshot/Symbols.h"
#include "ir_model/syntax/Lexer.h"
#include "ir_model/text/Mentions.h"

#include <llvm/ADT/StringRef.h>

#include <set>

namespace irscope::npu {
namespace {

bool isModule(const Snapshot& snapshot, OpId op) {
  return snapshot.name(op) == "module" || snapshot.name(op) == "builtin.module";
}

/// "MemoryResource" for the op of that name in any dialect that has held the declarations; otherwise empty.
llvm::StringRef declarationKind(const Snapshot& snapshot, OpId op) {
  const auto [dialect, kind] = llvm::StringRef(snapshot.name(op)).split('.');
  return dialect == "config" || dialect == "IE" || dialect == "IERT" ? kind : "";
}

/// "2 of @NCE at 1.3e+03 MHz", "64 bytes of @CMX_NN offset 0" or "@config.Name : 4".
struct Statement {
  std::string_view subject;
  std::optional<std::uint64_t> amount;
  std::optional<std::uint64_t> offset;
  std::optional<std::uint32_t> megahertz;
  std::string_view value;

  std::optional<std::uint32_t> count() const {
    return amount && *amount <= 0xffff ? std::optional<std::uint32_t>(*amount) : std::nullopt;
  }
};

std::optional<std::uint64_t> parseSize(std::string_view text) {
  const auto number = parseInteger(text);
  if (!number || *number < 0 || std::uint64_t(*number) >= ByteSet::maxAddress) return std::nullopt;
  return *number;
}

Statement readStatement(const Snapshot& snapshot, OpId op) {
  Statement statement;
  Lexer lexer(snapshot.ownText(op).front());
  while (const Token token = lexer.next()) {
    if (token.kind == TokenKind::Open) {
      lexer.skipGroup();
    } else if (token.kind == TokenKind::Symbol) {
      statement.subject = token.text.substr(1);
    } else if (token.kind == TokenKind::Number && !statement.amount) {
      statement.amount = parseSize(token.text);
    } else if (token.text == "offset") {
      statement.offset = parseSize(lexer.next().text);
    } else if (token.text == ":" && statement.value.empty()) {
      statement.value = lexer.peek().text;
    } else if (double clock = 0; token.text == "at" && !llvm::StringRef(lexer.next().text).getAsDouble(clock)) {
      if (clock >= 1 && clock < 1e6) statement.megahertz = static_cast<std::uint32_t>(clock);
    }
  }
  return statement;
}

void readOption(const Statement& option, Target& target) {
  const llvm::StringRef name = llvm::StringRef(option.subject).rsplit('.').second;
  if (name == "BarrierMaxVariantCount") target.maxProducerSlots = option.count();
  if (name == "BarrierMaxVariantSum") target.maxSlots = option.count();
  if (name == "UseDedicatedFifoPerShaveEngine") target.dedicatedShaveQueues = option.value == "true";
  if (name == "WorkloadManagementStatus") target.workloadManagement = option.value == "\"ENABLED\"";
}

void readResource(const Statement& resource, Declarations& declared) {
  Target& target = declared.target;
  if (resource.subject == "NCE") {
    target.tiles = resource.count();
    target.megahertz = resource.megahertz;
  }
  if (resource.subject == "CMX_NN") target.cmxBytes = resource.amount;
  if (resource.subject == "DDR") declared.ddrBytes = resource.amount;
  if (resource.subject == "DMA_NN") target.dmaPorts = resource.count();
  if (resource.subject == "DPU") target.dpusPerTile = resource.count();
  if (resource.subject == "SHAVE_ACT") target.shavesPerTile = resource.count();
}

void readReserved(const Snapshot& snapshot, OpId module, Declarations& declared) {
  for (const OpId op : snapshot.descendants(module)) {
    if (declarationKind(snapshot, op) != "MemoryResource") continue;
    const Statement memory = readStatement(snapshot, op);
    if (!memory.amount || !memory.offset) continue;
    (memory.subject == "CMX_NN" ? declared.reservedCmx : declared.reservedDdr)
        .push_back({std::string(symbolOf(snapshot, snapshot.op(op).parent)),
                    {*memory.offset, *memory.offset + *memory.amount},
                    op});
  }
}

void readChildren(const Snapshot& snapshot, OpId parent, Declarations& declared) {
  for (const OpId op : snapshot.children(parent)) {
    const llvm::StringRef kind = declarationKind(snapshot, op);
    if (kind == "Option") readOption(readStatement(snapshot, op), declared.target);
    if (kind.contains("Resource")) readResource(readStatement(snapshot, op), declared);
    if (kind.contains("Resource") || kind == "PipelineOptions") readChildren(snapshot, op, declared);
    if (isModule(snapshot, op) && symbolOf(snapshot, op) == "ReservedMemory") readReserved(snapshot, op, declared);
  }
}

void readArchitecture(const Snapshot& snapshot, OpId module, Declarations& declared) {
  for (const std::string_view key : {"VPU.arch", "config.arch", "config.platform"}) {
    const auto value = findAttribute(snapshot, module, key);
    if (!value) continue;
    declared.target.name = unquoted(insideBrackets(*value).value_or(*value));
    declared.namesPlatform = key == "config.platform";
    // The compilers that wrote this attribute counted variants on every architecture.
    if (key == "VPU.arch") declared.target.slotPerVariant = true;
  }
}

/// Whether ports have two queues, if that is the same on every bundled chip that has the declared tiles and CMX.
std::optional<bool> impliedDmaChannels(const Target& declared) {
  std::set<std::optional<bool>> answers;
  for (const Target& chip : bundledTargets())
    if (declared.tiles <= chip.tiles && declared.cmxBytes <= chip.cmxBytes) answers.insert(chip.dmaChannels);
  return answers.size() == 1 ? *answers.begin() : std::nullopt;
}

} // namespace

Declarations declarationsAt(const Snapshot& snapshot, OpId op) {
  llvm::SmallVector<OpId> modules;
  for (; op != OpId::None; op = snapshot.op(op).parent)
    if (isModule(snapshot, op)) modules.push_back(op);
  Declarations declared;
  for (const OpId module : llvm::reverse(modules)) {
    readArchitecture(snapshot, module, declared);
    readChildren(snapshot, module, declared);
  }
  return declared;
}

Target Declarations::resolve(const Target& fallback) const {
  const Target unknown{.name = target.name, .architecture = target.name};
  const Target* defaults = &fallback;
  if (!target.name.empty()) {
    const Target* bundled = findBundledTarget(target.name);
    const Target& named = bundled ? *bundled : unknown;
    const bool platformIsMorePrecise = namesPlatform && bundled && findBundledTarget(fallback.name);
    if (fallback.architecture != named.architecture || platformIsMorePrecise) defaults = &named;
  }
  Target resolved = target;
  resolved.name = defaults->name;
  resolved.architecture = defaults->architecture;
  fillUnknown(resolved, *defaults);
  if (!resolved.dmaChannels && resolved.architecture.empty()) resolved.dmaChannels = impliedDmaChannels(target);
  if (!target.dmaPorts && target.tiles && resolved.dmaPorts)
    resolved.dmaPorts = std::min(resolved.dmaPorts, target.tiles);
  return resolved;
}

Target targetAt(const Snapshot& snapshot, OpId op, const Target& fallback) {
  return declarationsAt(snapshot, op).resolve(fallback);
}

bool mayDeclareTarget(std::string_view text) {
  return mentions(text, "of @NCE") || mentions(text, ".arch_kind<") || mentions(text, "#config.platform<");
}

} // namespace irscope::npu
