#include "pass_runner/worker/foreign/Spelling.h"

namespace irscope {
namespace {

using Hole = Spelling::Hole;

/// Null if the op has no such argument.
mlir::BlockArgument argumentAt(mlir::Operation* op, mlir::Attribute slot) {
  const auto numbers = llvm::dyn_cast_if_present<mlir::DenseI32ArrayAttr>(slot);
  if (!numbers || numbers.size() != 2 || static_cast<unsigned>(numbers[0]) >= op->getNumRegions()) return {};
  mlir::Region& region = op->getRegion(numbers[0]);
  return static_cast<unsigned>(numbers[1]) < region.getNumArguments() ? region.getArgument(numbers[1]) : nullptr;
}

/// A pass may have changed the op, and the attribute may have come from a file.
bool fits(const Spelling& spelling, mlir::Operation* op) {
  unsigned operands = 0;
  unsigned successors = 0;
  unsigned regions = 0;
  bool holesFilled = true;
  bool hasArgument = false;
  spelling.visit([](llvm::StringRef) {},
                 [&](Hole hole, mlir::Attribute slot) {
                   operands += hole == Hole::Operand;
                   successors += hole == Hole::Successor;
                   regions += hole == Hole::Region || hole == Hole::RegionWithLabel;
                   hasArgument |= hole == Hole::Argument;
                   if (hole == Hole::Slot && !slot) holesFilled = false;
                   if (hole == Hole::Argument && !argumentAt(op, slot)) holesFilled = false;
                   if (hole == Hole::LocationOfArgument && !hasArgument) holesFilled = false;
                 });
  return holesFilled && operands == op->getNumOperands() && successors == op->getNumSuccessors() &&
         regions == op->getNumRegions();
}

} // namespace

std::optional<Spelling> Spelling::of(mlir::Operation* op) {
  const auto parts = llvm::dyn_cast_if_present<mlir::ArrayAttr>(op->getDiscardableAttr(attributeName));
  if (!parts || parts.size() < 2) return std::nullopt;
  const auto format = llvm::dyn_cast<mlir::StringAttr>(parts[0]);
  const auto names = llvm::dyn_cast<mlir::StringAttr>(parts[1]);
  if (!format || !names) return std::nullopt;
  const Spelling spelling{format.getValue(), names.getValue(), parts.getValue().drop_front(2)};
  return fits(spelling, op) ? std::optional(spelling) : std::nullopt;
}

mlir::Attribute Spelling::toAttribute(mlir::MLIRContext* context) const {
  llvm::SmallVector<mlir::Attribute> parts{mlir::StringAttr::get(context, format),
                                           mlir::StringAttr::get(context, resultNames)};
  llvm::append_range(parts, slots);
  return mlir::ArrayAttr::get(context, parts);
}

void Spelling::append(std::string& format, llvm::StringRef text) {
  for (std::size_t dollar = text.find('$'); dollar != llvm::StringRef::npos; dollar = text.find('$')) {
    format += text.take_front(dollar);
    append(format, Hole::Dollar);
    text = text.drop_front(dollar + 1);
  }
  format += text;
}

void Spelling::append(std::string& format, Hole hole) { format += {'$', static_cast<char>(hole)}; }

mlir::Attribute Spelling::argumentSlot(mlir::MLIRContext* context, unsigned region, unsigned argument) {
  return mlir::DenseI32ArrayAttr::get(context, {static_cast<int>(region), static_cast<int>(argument)});
}

void Spelling::visit(llvm::function_ref<void(llvm::StringRef)> onText,
                     llvm::function_ref<void(Hole, mlir::Attribute)> onHole) const {
  llvm::ArrayRef<mlir::Attribute> unused = slots;
  for (llvm::StringRef rest = format; !rest.empty();) {
    const auto [text, fromHole] = rest.split('$');
    onText(text);
    if (fromHole.empty()) return;
    const auto hole = static_cast<Hole>(fromHole.front());
    rest = fromHole.drop_front();
    if (hole == Hole::Dollar) {
      onText("$");
      continue;
    }
    const bool takesSlot = (hole == Hole::Slot || hole == Hole::Argument) && !unused.empty();
    onHole(hole, takesSlot ? unused.consume_front() : nullptr);
  }
}

void Spelling::print(mlir::Operation* op, mlir::OpAsmPrinter& printer) const {
  unsigned operand = 0;
  unsigned successor = 0;
  unsigned region = 0;
  mlir::BlockArgument argument;
  const auto printHole = [&](Hole hole, mlir::Attribute slot) {
    switch (hole) {
    case Hole::Dollar: break;
    case Hole::Operand: printer.printOperand(op->getOperand(operand++)); break;
    case Hole::Successor: printer.printSuccessor(op->getSuccessor(successor++)); break;
    case Hole::Region:
    case Hole::RegionWithLabel: printer.printRegion(op->getRegion(region++), hole == Hole::RegionWithLabel); break;
    case Hole::Slot: printer.printAttribute(slot); break;
    case Hole::Argument:
      argument = argumentAt(op, slot);
      printer.printOperand(argument);
      break;
    case Hole::LocationOfArgument: printer.printOptionalLocationSpecifier(argument.getLoc()); break;
    }
  };
  visit([&](llvm::StringRef text) { printer.getStream() << text; }, printHole);
}

void Spelling::nameResults(mlir::Operation* op, mlir::OpAsmSetValueNameFn setName) const {
  llvm::StringRef rest = resultNames;
  for (const mlir::Value result : op->getResults()) {
    const auto [name, others] = rest.split(',');
    if (!name.empty()) setName(result, name == "0" ? "" : name);
    rest = others;
  }
}

} // namespace irscope
