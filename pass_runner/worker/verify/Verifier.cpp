#include "pass_runner/worker/verify/Verifier.h"

#include "ir_model/support/Failure.h"
#include "pass_runner/worker/foreign/Load.h"
#include "pass_runner/worker/verify/ChildProcess.h"
#include "pass_runner/worker/verify/Simulation.h"

#include <llvm/Support/xxhash.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

#include <cstring>

namespace irscope {
namespace {

using namespace verify;
using Kind = Verdict::Kind;

/// Seconds of CPU for compiling and running the reference.
constexpr unsigned referenceTimeLimit = 600;

/// What one function of the reference does.
struct Behaviour {
  Signature signature;
  Signs signs = Signs::Mixed;
  std::vector<Bytes> outputs;
};

struct Reference {
  std::vector<Behaviour> functions;
  std::string caveats; ///< What agreeing with it does not show; each starts with "; ".
  double tolerance = 0;
  double cpuSeconds = 0;

  /// Generous, since lowered vector code can be far slower to compile than the loops that it came from.
  unsigned timeLimit() const { return 60 + static_cast<unsigned>(200 * cpuSeconds); }
};

std::string textOf(mlir::ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream out(text);
  module.print(out, mlir::OpPrintingFlags()
                        .assumeVerified()
                        .enableDebugInfo(false)
                        .elideLargeElementsAttrs(std::numeric_limits<std::int64_t>::max())
                        .elideLargeResourceString(std::numeric_limits<std::int64_t>::max()));
  return text;
}

/// That of the narrowest float in which the module computes.
double toleranceOf(mlir::ModuleOp module) {
  double tolerance = 0;
  const auto note = [&](mlir::TypeRange types) {
    for (const mlir::Type type : types)
      if (auto real = llvm::dyn_cast<mlir::FloatType>(mlir::getElementTypeOrSelf(type)))
        tolerance = std::max(tolerance, toleranceFor(real.getFloatSemantics()));
  };
  module.walk([&](mlir::Operation* op) { note(op->getResultTypes()); });
  return tolerance;
}

/// The public functions that can be called and have something to compare, without their outputs as yet.
Reference planReference(mlir::ModuleOp module) {
  Reference reference{.tolerance = toleranceOf(module)};
  for (auto function : module.getOps<mlir::func::FuncOp>()) {
    if (!function.isPublic() || function.isExternal()) continue;
    if (std::optional<Signature> signature = Signature::of(function.getName(), function.getFunctionType()))
      reference.functions.push_back({std::move(*signature)});
    else
      reference.caveats += llvm::formatv("; @{0} could not be called", function.getName());
  }
  return reference;
}

/// Drops the functions that turned out to give nothing, and notes outputs that can hide a fault.
void assessOutputs(Reference& reference) {
  const auto givesNothing = [](const Behaviour& function) {
    return std::ranges::all_of(function.outputs, std::ranges::empty);
  };
  const auto isZero = [](const Bytes& bytes) { return bytes.find_first_not_of('\0') == Bytes::npos; };
  for (const Behaviour& function : reference.functions) {
    const std::string name = "; @" + function.signature.name;
    if (givesNothing(function))
      reference.caveats += name + " gives nothing to compare";
    else if (llvm::all_of(function.outputs, isZero))
      reference.caveats += name + " gives only zeros, which proves little";
    else if (const double share = shareNotFinite(function.signature, function.outputs); share > 0)
      reference.caveats += name + llvm::formatv(" gives {0:P0} NaN or infinity", share).str();
  }
  std::erase_if(reference.functions, givesNothing);
}

// What follows runs in the child. It reports "running" before it calls compiled code, so that the parent can tell a
// trap from a crash of the lowering; and then "outputs" for the reference, or a "verdict".

[[noreturn]] void conclude(Kind kind, const std::string& message) {
  reportToParent(llvm::json::Object{{"verdict", static_cast<int>(kind)},
                                    {"message", llvm::json::isUTF8(message) ? message : llvm::json::fixUTF8(message)}});
  endChild();
}

template <typename Value>
Value orGiveUp(llvm::Expected<Value> value) {
  if (!value) conclude(Kind::Unverified, llvm::toString(value.takeError()));
  return std::move(*value);
}

Program compile(mlir::ModuleOp module, BoundsChecks checks) {
  return orGiveUp(Program::compile(module, checks, [] {
    conclude(Kind::Unverified, llvm::formatv("it needs more than {0} GB of memory", memoryLimit >> 30));
  }));
}

void announce(const std::string& what) { reportToParent(llvm::json::Object{{"running", what}}); }

std::vector<Bytes> inputsFor(const Signature& signature, Signs signs) {
  std::size_t total = 0;
  for (const ValueType& input : signature.inputs) total = llvm::SaturatingAdd(total, input.bytes());
  if (total > memoryLimit)
    conclude(Kind::Unverified, llvm::formatv("the inputs of @{0} exceed {1} GB", signature.name, memoryLimit >> 30));
  return seededInputs(signature, signs);
}

/// Passes keep a function's values in order, and may only append its results to its arguments.
bool stillTakes(mlir::func::FuncOp function, const Signature& signature) {
  const auto same = [](mlir::Type type, const ValueType& original) { return ValueType::of(type) == original; };
  const llvm::ArrayRef<mlir::Type> inputs = function.getArgumentTypes().take_front(signature.inputs.size());
  const auto isDense = [](mlir::Type type) {
    auto buffer = llvm::dyn_cast<mlir::MemRefType>(type);
    return !buffer ||
           mlir::memref::CastOp::areCastCompatible(mlir::MemRefType::get(buffer.getShape(), buffer.getElementType(),
                                                                         mlir::AffineMap(), buffer.getMemorySpace()),
                                                   buffer);
  };
  return llvm::all_of_zip(inputs, signature.inputs, same) && llvm::all_of(function.getArgumentTypes(), isDense) &&
         (function.getNumResults() != signature.results.size() ||
          llvm::all_of_zip(function.getResultTypes(), signature.results, same));
}

/// A pass may have put scalars into tensors without dimensions, which hold the same bytes.
void followBoxing(std::vector<ValueType>& originals, llvm::ArrayRef<mlir::Type> types) {
  for (auto [original, type] : llvm::zip(originals, types))
    if (!original.shape && llvm::isa<mlir::ShapedType>(type)) original.shape.emplace();
}

/// The signature by which the function is called now.
Signature requireCallable(mlir::ModuleOp module, Signature signature) {
  mlir::Operation* found = module.lookupSymbol(signature.name);
  if (!found) conclude(Kind::Unverified, llvm::formatv("@{0} is gone", signature.name));
  auto function = llvm::dyn_cast<mlir::func::FuncOp>(found);
  if (!function) return signature;
  followBoxing(signature.inputs, function.getArgumentTypes());
  const bool appendsResults = function.getNumResults() == 0;
  followBoxing(signature.results, appendsResults ? function.getArgumentTypes().take_back(signature.results.size())
                                                 : function.getResultTypes());
  if (!stillTakes(function, signature))
    conclude(Kind::Unverified,
             llvm::formatv("@{0} cannot be given the seeded inputs, by its types or layouts", signature.name));
  return signature;
}

void recordReference(mlir::ModuleOp module, const Reference& reference) {
  for (const Behaviour& function : reference.functions) {
    if (Simulation::isSchedule(module.lookupSymbol(function.signature.name)))
      conclude(Kind::Unverified, "a schedule can only be compared with the network that it came from");
    requireCallable(module, function.signature);
  }
  // What the reference reads out of bounds would differ from run to run, and a pass would get the blame.
  const Program program = compile(module, BoundsChecks::On);
  for (const Behaviour& function : reference.functions) {
    const Signature& signature = function.signature;
    Behaviour best;
    double leastNotFinite = 1;
    for (const Signs signs : {Signs::Mixed, Signs::PositiveVectors, Signs::Positive}) {
      std::vector<Bytes> inputs = inputsFor(signature, signs);
      announce("on the seeded inputs, @" + signature.name);
      std::vector<Bytes> outputs = orGiveUp(program.call(signature, std::move(inputs)));
      if (const double share = shareNotFinite(signature, outputs); share < leastNotFinite) {
        leastNotFinite = share;
        best = {signature, signs, std::move(outputs)};
      }
      if (leastNotFinite == 0) break;
    }
    if (leastNotFinite == 1)
      conclude(Kind::Unverified, llvm::formatv("@{0} gives only NaN or infinity on the seeded inputs", signature.name));
    const auto encoded = llvm::map_range(best.outputs, [](const Bytes& bytes) { return llvm::toHex(bytes); });
    reportToParent(
        llvm::json::Object{{"signs", static_cast<int>(best.signs)}, {"outputs", llvm::json::Array(encoded)}});
  }
}

void compareWithReference(mlir::ModuleOp module, const Reference& reference) {
  std::map<std::string, Simulation> schedules;
  std::map<std::string, Signature> callable;
  for (const Behaviour& function : reference.functions) {
    mlir::Operation* op = module.lookupSymbol(function.signature.name);
    if (llvm::isa_and_present<mlir::func::FuncOp>(op) && Simulation::isSchedule(op))
      schedules.emplace(function.signature.name, orGiveUp(Simulation::extract(op)));
    else
      callable.emplace(function.signature.name, requireCallable(module, function.signature));
  }

  const Program program = compile(module, BoundsChecks::Off);
  double largestError = 0;
  std::size_t orders = 0;
  for (const auto& [signature, signs, expected] : reference.functions) {
    const auto judge = [&](llvm::Expected<std::vector<Bytes>> outputs, const std::string& when) {
      const Comparison comparison = compare(signature, expected, orGiveUp(std::move(outputs)), reference.tolerance);
      if (!comparison.difference.empty()) conclude(Kind::Failed, when + comparison.difference);
      largestError = std::max(largestError, comparison.largestError);
    };
    std::vector<Bytes> inputs = inputsFor(signature, signs);
    const auto schedule = schedules.find(signature.name);
    if (schedule == schedules.end()) {
      announce("@" + signature.name);
      judge(program.call(callable.at(signature.name), std::move(inputs)), "");
      continue;
    }
    for (const Simulation::Order& order : schedule->second.orders()) {
      if (order.tasks.size() < schedule->second.taskCount())
        conclude(Kind::Failed, llvm::formatv("@{0} deadlocks after {1} of {2} tasks", signature.name,
                                             order.tasks.size(), schedule->second.taskCount()));
      announce("@" + signature.name + " " + order.name);
      judge(schedule->second.run(program, signature, inputs, order), order.name + ", ");
      ++orders;
    }
  }

  std::string message = "the results are the same";
  llvm::raw_string_ostream out(message);
  if (orders > 1) out << " in " << orders << " orders of the tasks";
  if (largestError > 0) out << llvm::format(" (error %.1e, tolerance %.0e)", largestError, reference.tolerance);
  conclude(Kind::Same, message + reference.caveats);
}

/// The child loads the text into a context of its own, since the threads of its parent's context are not copied.
llvm::Expected<ChildOutcome> inChild(mlir::ModuleOp module, llvm::StringRef text, const Reference& reference,
                                     void (*work)(mlir::ModuleOp, const Reference&), unsigned timeLimit) {
  return runInChild(
      [&] {
        mlir::MLIRContext context(module.getContext()->getDialectRegistry(), mlir::MLIRContext::Threading::DISABLED);
        const mlir::OwningOpRef<mlir::ModuleOp> copy = loadModule(text, "step", context);
        if (!copy) conclude(Kind::Unverified, "its text cannot be read back");
        context.loadAllAvailableDialects();
        work(*copy, reference);
      },
      timeLimit);
}

/// Nothing if the child ended normally without giving one.
std::optional<Verdict> verdictOf(llvm::Expected<ChildOutcome>& outcome) {
  if (!outcome) return Verdict{Kind::Unverified, llvm::toString(outcome.takeError())};
  const llvm::json::Object none;
  const llvm::json::Object& last = outcome->reports.empty() ? none : outcome->reports.back();
  if (const std::optional<std::int64_t> kind = last.getInteger("verdict"))
    return Verdict{static_cast<Kind>(*kind), last.getString("message").value_or("").str()};
  if (outcome->signal == 0) return std::nullopt;

  const std::string ending = outcome->ranOutOfTime()
                                 ? llvm::formatv("did not end within {0:F0} s", outcome->cpuSeconds).str()
                                 : llvm::formatv("trapped ({0})", strsignal(outcome->signal)).str();
  if (const std::optional<llvm::StringRef> running = last.getString("running"))
    return Verdict{Kind::Failed, running->str() + " " + ending};
  return Verdict{Kind::Unverified, "compiling it for execution " + ending};
}

} // namespace

struct Verifier::State {
  std::optional<Reference> reference;
  std::optional<std::uint64_t> lastText;
  Verdict lastVerdict;

  Verdict takeAsReference(mlir::ModuleOp module, llvm::StringRef text) {
    Reference planned = planReference(module);
    if (planned.functions.empty())
      return {Kind::Unverified, "no public func.func takes and gives only scalars, ranked tensors or memrefs"};
    llvm::Expected<ChildOutcome> outcome = inChild(module, text, planned, recordReference, referenceTimeLimit);
    // With nothing to compare it with, a trap may be the fault of the inputs.
    if (const std::optional<Verdict> verdict = verdictOf(outcome)) return {Kind::Unverified, verdict->message};

    auto function = planned.functions.begin();
    for (const llvm::json::Object& report : outcome->reports)
      if (const llvm::json::Array* outputs = report.getArray("outputs")) {
        function->signs = static_cast<Signs>(report.getInteger("signs").value_or(0));
        for (const llvm::json::Value& output : *outputs)
          function->outputs.push_back(llvm::fromHex(*output.getAsString()));
        ++function;
      }
    if (function != planned.functions.end()) return {Kind::Unverified, "it could not be compiled for execution"};
    assessOutputs(planned);
    if (planned.functions.empty()) return {Kind::Unverified, "no function returns, writes or prints any number"};
    planned.cpuSeconds = outcome->cpuSeconds;
    reference = std::move(planned);
    return {Kind::Unverified, "this is the first IR that can be executed, so later steps are compared with it"};
  }

  Verdict compare(mlir::ModuleOp module, llvm::StringRef text) const {
    llvm::Expected<ChildOutcome> outcome =
        inChild(module, text, *reference, compareWithReference, reference->timeLimit());
    return verdictOf(outcome).value_or(Verdict{Kind::Unverified, "it could not be compiled for execution"});
  }
};

Verifier::Verifier(mlir::ModuleOp original) : m_state(std::make_unique<State>()) { check(original); }

Verifier::~Verifier() = default;

Verdict Verifier::check(mlir::ModuleOp module) {
  const std::string text = textOf(module);
  const std::uint64_t hash = llvm::xxh3_64bits(text);
  if (std::exchange(m_state->lastText, hash) == hash) return m_state->lastVerdict;
  if (m_state->reference) return m_state->lastVerdict = m_state->compare(module, text);

  const Verdict verdict = m_state->takeAsReference(module, text);
  m_state->lastVerdict = m_state->reference ? Verdict{Kind::Same, "the IR is unchanged"} : verdict;
  return verdict;
}

} // namespace irscope
