#include "pass_runner/worker/stepping/ModulePrinter.h"

namespace irscope {
namespace {

/// Below this many ops, printing the whole module is cheap, and keeps its aliases.
constexpr std::size_t smallModule = 300;

/// Notes where the text of each op starts. MLIR's own record counts rows, and misses those that a dialect's printer
/// breaks itself; but it gains an entry just before each op is written.
class OffsetStream : public llvm::raw_ostream {
public:
  OffsetStream(const mlir::AsmState::LocationMap& rows, const WeightIndex& weights)
      : raw_ostream(/*unbuffered=*/true), m_rows(rows), m_weights(weights) {}

  std::string text;
  std::vector<std::int64_t> offsets;

private:
  void write_impl(const char* bytes, std::size_t size) override {
    if (m_rows.size() > offsets.size()) offsets.resize(m_rows.size(), std::ssize(text));
    m_weights.append(text, {bytes, size});
  }
  std::uint64_t current_pos() const override { return text.size(); }

  const mlir::AsmState::LocationMap& m_rows;
  const WeightIndex& m_weights;
};

struct Printed {
  std::string text;
  std::vector<mlir::Operation*> ops; ///< In the order of the text. Implicit terminators, for one, are not in it.
  std::vector<std::int64_t> offsets;
};

Printed print(mlir::Operation* op, const mlir::OpPrintingFlags& flags, const WeightIndex& weights) {
  mlir::AsmState::LocationMap rows;
  mlir::AsmState state(op, flags, &rows);
  OffsetStream stream(rows, weights);
  op->print(stream, state);

  std::vector<std::pair<unsigned, mlir::Operation*>> byRow;
  byRow.reserve(rows.size());
  for (const auto& [shown, position] : rows) byRow.emplace_back(position.first, shown);
  llvm::sort(byRow);
  const auto ops = llvm::make_second_range(byRow);
  return {std::move(stream.text), {ops.begin(), ops.end()}, std::move(stream.offsets)};
}

std::vector<llvm::StringRef> resourcesNamedIn(llvm::StringRef text) {
  constexpr llvm::StringLiteral opening = "dense_resource<";
  std::vector<llvm::StringRef> names;
  for (std::size_t at = text.find(opening); at != llvm::StringRef::npos; at = text.find(opening, at + 1))
    names.push_back(text.slice(at, text.find('>', at)));
  return names;
}

std::string indented(llvm::StringRef text) {
  std::string result;
  result.reserve(text.size() + text.size() / 8);
  for (const llvm::StringRef row : llvm::split(text.rtrim('\n'), '\n')) result.append("  ").append(row).append("\n");
  return result;
}

} // namespace

std::string ModulePrinter::printResult(mlir::FallbackAsmResourceMap& resources) {
  if (!m_plainText.empty() && resources.getPrinters().empty()) return std::move(m_plainText) + '\n';
  const mlir::AsmState::LocationMap noRows;
  OffsetStream stream(noRows, m_weights);
  mlir::AsmState state(m_module, mlir::OpPrintingFlags().assumeVerified(), nullptr, &resources);
  m_module->print(stream, state);
  return std::move(stream.text) + '\n';
}

mlir::OpPrintingFlags ModulePrinter::flags(bool isVerified) const {
  return mlir::OpPrintingFlags().enableDebugInfo(m_withLocations).assumeVerified(isVerified);
}

TextUpdate ModulePrinter::printWhole(bool isVerified) {
  Printed printed = print(m_module, flags(isVerified), m_weights);
  m_units.clear();
  m_unitIndex.clear();
  m_shownCount = printed.ops.size();
  m_hasTopLevelValues = false;
  m_resources.clear();
  m_resources.insert_range(resourcesNamedIn(printed.text));

  TextUpdate update;
  for (const auto [op, offset] : llvm::drop_begin(llvm::zip(printed.ops, printed.offsets))) {
    if (op->getParentOp() == m_module || m_units.empty()) {
      update.unitBounds.insert(update.unitBounds.end(), m_units.empty() ? 1 : 2, offset);
      m_unitIndex[op] = m_units.size();
      m_units.emplace_back();
      m_hasTopLevelValues |= op->getNumResults() != 0;
    }
    m_units.back().push_back(op);
  }
  if (!m_units.empty()) update.unitBounds.push_back(static_cast<std::int64_t>(printed.text.rfind("\n}") + 1));
  if (!m_withLocations) m_plainText = printed.text;
  update.text = std::move(printed.text);
  return update;
}

TextUpdate ModulePrinter::printChange(mlir::Operation* scope) {
  const std::optional<std::size_t> unit = unitOf(scope);
  // A unit printed alone numbers its values from zero, which would clash with values of the module.
  if (!unit || m_hasTopLevelValues || m_shownCount < smallModule || m_units[*unit].size() * 4 > m_shownCount)
    return printWhole(/*isVerified=*/true);

  Printed printed = print(m_units[*unit].front(), flags(/*isVerified=*/true).useLocalScope(), m_weights);
  if (!fitsInto(printed.text)) return printWhole(/*isVerified=*/true);
  m_plainText.clear();
  m_shownCount += printed.ops.size() - m_units[*unit].size();
  m_units[*unit] = std::move(printed.ops);
  return {.text = indented(printed.text), .unit = unit};
}

bool ModulePrinter::fitsInto(llvm::StringRef unitText) const {
  // Distinct attributes are numbered afresh in each printing, and resources are written only below a whole module.
  return !unitText.contains("distinct[") &&
         llvm::all_of(resourcesNamedIn(unitText), [&](llvm::StringRef name) { return m_resources.contains(name); });
}

std::optional<std::size_t> ModulePrinter::unitOf(mlir::Operation* scope) const {
  for (mlir::Operation* op = scope; op; op = op->getParentOp())
    if (const auto found = m_unitIndex.find(op); found != m_unitIndex.end()) return found->second;
  return std::nullopt;
}

std::vector<mlir::Operation*> ModulePrinter::shownOps(mlir::Operation* scope) const {
  if (const std::optional<std::size_t> unit = unitOf(scope)) return m_units[*unit];
  std::vector<mlir::Operation*> ops{m_module};
  for (const std::vector<mlir::Operation*>& unit : m_units) llvm::append_range(ops, unit);
  return ops;
}

std::size_t ModulePrinter::firstShown(mlir::Operation* scope) const {
  const std::optional<std::size_t> unit = unitOf(scope);
  if (!unit) return 0;
  std::size_t position = 1;
  for (std::size_t earlier = 0; earlier < *unit; ++earlier) position += m_units[earlier].size();
  return position;
}

} // namespace irscope
