#include "pass_runner/worker/verify/Program.h"

#include "ir_model/support/Failure.h"

#include <llvm/Support/Endian.h>
#include <llvm/Support/TargetSelect.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/ExecutionEngine/ExecutionEngine.h>
#include <mlir/ExecutionEngine/OptUtils.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>

#include <dlfcn.h>
#include <malloc.h>

#include <deque>

namespace irscope::verify {
namespace {

/// A memref as lowered code holds it: two pointers, an offset, the sizes and the strides.
std::size_t descriptorWords(std::size_t rank) { return 3 + 2 * rank; }

View viewOfDescriptor(const void* descriptor, std::size_t rank, std::size_t elementBytes) {
  Shape words(descriptorWords(rank));
  std::memcpy(words.data(), descriptor, words.size_in_bytes());
  const llvm::ArrayRef<std::int64_t> sizesAndStrides = llvm::ArrayRef(words).drop_front(3);
  return {std::bit_cast<char*>(words[1]) + words[2] * static_cast<std::int64_t>(elementBytes), elementBytes,
          Shape(sizesAndStrides.take_front(rank)), Shape(sizesAndStrides.take_back(rank))};
}

/// What executed code calls. It can reach nothing but plain functions, so the state is global.
namespace runtime {

std::size_t bytesHeld = 0;
void (*onExhaustion)() = nullptr;
Bytes printed; ///< The numbers printed so far, as doubles.

void* allocateAligned(std::size_t alignment, std::size_t size) {
  if (size > memoryLimit - bytesHeld) onExhaustion();
  void* memory = memalign(alignment, size);
  if (!memory) onExhaustion();
  bytesHeld = std::min(bytesHeld + malloc_usable_size(memory), memoryLimit);
  return std::memset(memory, poison, size);
}

void* allocate(std::size_t size) { return allocateAligned(alignof(std::max_align_t), size); }

void release(void* memory) {
  bytesHeld -= std::min(bytesHeld, malloc_usable_size(memory));
  std::free(memory);
}

struct UnrankedMemRef {
  std::int64_t rank;
  const void* descriptor;
};

void copyMemRef(std::int64_t elementBytes, const UnrankedMemRef* from, const UnrankedMemRef* to) {
  const View source = viewOfDescriptor(from->descriptor, from->rank, elementBytes);
  const View target = viewOfDescriptor(to->descriptor, to->rank, elementBytes);
  if (source.shape != target.shape) std::abort();
  target.write(source.read());
}

template <typename Number>
void print(Number number) {
  if (printed.size() > memoryLimit / 64) onExhaustion();
  const auto bytes = std::bit_cast<std::array<char, sizeof(double)>>(static_cast<double>(number));
  printed.append(bytes.begin(), bytes.end());
}

template <typename Number>
void printBuffer(std::int64_t rank, const void* descriptor) {
  const Bytes bytes = viewOfDescriptor(descriptor, rank, sizeof(Number)).read();
  for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(Number))
    print(llvm::support::endian::read<Number>(bytes.data() + offset, llvm::endianness::native));
}

template <typename Number>
void printWrappedBuffer(const UnrankedMemRef* buffer) {
  printBuffer<Number>(buffer->rank, buffer->descriptor);
}

template <typename Number>
void addPrinters(llvm::StringMap<void*>& named, const std::string& suffix) {
  named["print" + suffix] = reinterpret_cast<void*>(print<Number>);
  named["printMemref" + suffix] = reinterpret_cast<void*>(printBuffer<Number>);
  named["_mlir_ciface_printMemref" + suffix] = reinterpret_cast<void*>(printWrappedBuffer<Number>);
}

double stoppedClock() { return 0; }

void ignore() {}

const llvm::StringMap<void*>& functions() {
  static const llvm::StringMap<void*> table = [] {
    llvm::StringMap<void*> named{
        {"malloc", reinterpret_cast<void*>(allocate)},      {"aligned_alloc", reinterpret_cast<void*>(allocateAligned)},
        {"free", reinterpret_cast<void*>(release)},         {"memrefCopy", reinterpret_cast<void*>(copyMemRef)},
        {"rtclock", reinterpret_cast<void*>(stoppedClock)}, {"abort", reinterpret_cast<void*>(std::abort)}};
    for (const char* printer : {"puts", "printString", "printOpen", "printClose", "printComma", "printNewline"})
      named[printer] = reinterpret_cast<void*>(ignore);
    addPrinters<float>(named, "F32");
    addPrinters<double>(named, "F64");
    addPrinters<std::int32_t>(named, "I32");
    addPrinters<std::int64_t>(named, "I64");
    addPrinters<std::uint64_t>(named, "U64");
    return named;
  }();
  return table;
}

} // namespace runtime

bool isMathFunction(llvm::StringRef name) {
  Dl_info info{};
  const void* address = dlsym(RTLD_DEFAULT, name.str().c_str());
  return address && dladdr(address, &info) && llvm::StringRef(info.dli_fname).contains("/libm.so");
}

/// Verifying must have no effect outside its process.
llvm::Error checkExternalCalls(mlir::ModuleOp module) {
  for (auto function : module.getOps<mlir::LLVM::LLVMFuncOp>()) {
    const llvm::StringRef name = function.getName();
    if (function.isExternal() && !runtime::functions().contains(name) && !isMathFunction(name) &&
        !mlir::SymbolTable::symbolKnownUseEmpty(function, module))
      return failure("it calls @{0}, which has no body", name);
  }
  return llvm::Error::success();
}

/// The pointers that an Entry takes.
class Arguments {
public:
  void addPointee(void* scalar) { m_pointers.push_back(scalar); }
  void addWord(std::int64_t word) { addPointee(&m_words.emplace_back(word)); }
  void addBuffer(const View& view) {
    for (const std::int64_t word : {std::bit_cast<std::int64_t>(view.data), std::bit_cast<std::int64_t>(view.data), {}})
      addWord(word);
    for (const std::int64_t word : llvm::concat<const std::int64_t>(view.shape, view.strides)) addWord(word);
  }
  std::size_t size() const { return m_pointers.size(); }
  void** data() { return m_pointers.data(); }

private:
  std::deque<std::int64_t> m_words;
  std::vector<void*> m_pointers;
};

/// Where each result lies in the structure that a function returns.
struct ResultLayout {
  std::vector<std::size_t> offsets;
  std::size_t size = 0;

  explicit ResultLayout(llvm::ArrayRef<ValueType> results) {
    for (const ValueType& type : results) {
      offsets.push_back(llvm::alignTo(size, type.shape ? sizeof(std::int64_t) : type.element.bytes()));
      size = offsets.back() +
             (type.shape ? descriptorWords(type.shape->size()) * sizeof(std::int64_t) : type.element.bytes());
    }
  }
};

bool isLoweredFrom(mlir::Type lowered, const ValueType& type) {
  if (!type.shape) return ElementType::of(lowered) == type.element;
  const auto descriptor = llvm::dyn_cast<mlir::LLVM::LLVMStructType>(lowered);
  if (!descriptor || descriptor.getBody().size() != (type.shape->empty() ? 3 : 5)) return false;
  const auto sizes = llvm::dyn_cast<mlir::LLVM::LLVMArrayType>(descriptor.getBody().back());
  return descriptor.getBody()[2].isInteger(64) && (sizes ? sizes.getNumElements() : 0) == type.shape->size();
}

bool returns(mlir::Type lowered, llvm::ArrayRef<ValueType> results) {
  if (results.empty()) return llvm::isa<mlir::LLVM::LLVMVoidType>(lowered);
  if (results.size() == 1) return isLoweredFrom(lowered, results.front());
  const auto packed = llvm::dyn_cast<mlir::LLVM::LLVMStructType>(lowered);
  return packed && llvm::all_of_zip(packed.getBody(), results, isLoweredFrom);
}

} // namespace

std::optional<Bytes> bytesOf(mlir::ElementsAttr constant) {
  const std::optional<ElementType> element = ElementType::of(constant.getElementType());
  if (!element) return std::nullopt;
  if (auto resource = llvm::dyn_cast<mlir::DenseResourceElementsAttr>(constant)) {
    if (!resource.getRawHandle().getBlob()) return seededConstant(*element, constant.getNumElements());
    return Bytes(resource.getData().begin(), resource.getData().end());
  }
  const auto dense = llvm::dyn_cast<mlir::DenseElementsAttr>(constant);
  if (!dense) return std::nullopt;
  Bytes bytes;
  const auto append = [&](const llvm::APInt& bits) {
    bytes.append(reinterpret_cast<const char*>(bits.getRawData()), element->bytes());
  };
  if (element->semantics)
    for (const llvm::APFloat& value : dense.getValues<llvm::APFloat>()) append(value.bitcastToAPInt());
  else
    llvm::for_each(dense.getValues<llvm::APInt>(), append);
  return bytes;
}

Program::Program(mlir::ModuleOp module, std::unique_ptr<mlir::ExecutionEngine> engine)
    : m_module(module), m_engine(std::move(engine)) {}
Program::Program(Program&&) noexcept = default;
Program::~Program() = default;

llvm::Expected<Program> Program::compile(mlir::ModuleOp module, BoundsChecks checks, void (*onExhaustion)()) {
  if (llvm::Error error = lowerForExecution(module, checks)) return error;
  if (llvm::Error error = checkExternalCalls(module)) return error;
  mlir::registerBuiltinDialectTranslation(*module.getContext());
  mlir::registerLLVMDialectTranslation(*module.getContext());
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();

  const auto optimize = mlir::makeOptimizingTransformer(1, 0, nullptr);
  const auto transform = [&](llvm::Module* translated) {
    // LLVM would fold a read of fresh memory, which has to give the poison.
    for (llvm::Function& function : *translated)
      if (function.isDeclaration() && runtime::functions().contains(function.getName()))
        function.addFnAttr(llvm::Attribute::NoBuiltin);
    return optimize(translated);
  };
  mlir::ExecutionEngineOptions options;
  options.transformer = transform;
  options.jitCodeGenOptLevel = llvm::CodeGenOptLevel::Less;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  auto engine = mlir::ExecutionEngine::create(module, options);
  if (!engine) return failure("it cannot be compiled: {0}", llvm::toString(engine.takeError()));

  runtime::onExhaustion = onExhaustion;
  (*engine)->registerSymbols([](llvm::orc::MangleAndInterner intern) {
    llvm::orc::SymbolMap symbols;
    for (const auto& [name, address] : runtime::functions())
      symbols[intern(name)] = {llvm::orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    return symbols;
  });
  // Code is generated at the first look-up, which must not be mistaken for running it.
  for (auto function : module.getOps<mlir::LLVM::LLVMFuncOp>())
    if (!function.isExternal() && function.getLinkage() == mlir::LLVM::Linkage::External)
      if (auto found = (*engine)->lookupPacked(function.getName()); !found)
        return failure("it cannot be compiled: {0}", llvm::toString(found.takeError()));
  return Program(module, std::move(*engine));
}

llvm::Expected<Program::Entry> Program::entry(llvm::StringRef function) const {
  return m_engine->lookupPacked(function);
}

void Program::callKernel(Entry kernel, llvm::ArrayRef<View> buffers, llvm::ArrayRef<std::int64_t> scalars) {
  Arguments arguments;
  for (const View& buffer : buffers) arguments.addBuffer(buffer);
  for (const std::int64_t scalar : scalars) arguments.addWord(scalar);
  kernel(arguments.data());
}

llvm::Expected<std::vector<Bytes>> Program::call(const Signature& signature, std::vector<Bytes> inputs) const {
  auto function = mlir::ModuleOp(m_module).lookupSymbol<mlir::LLVM::LLVMFuncOp>(signature.name);
  llvm::Expected<Entry> code = entry(signature.name);
  if (!code) return code.takeError();
  const mlir::LLVM::LLVMFunctionType type = function.getFunctionType();

  Arguments arguments;
  for (auto [bytes, input] : llvm::zip(inputs, signature.inputs))
    input.shape ? arguments.addBuffer(View::dense(bytes, input)) : arguments.addPointee(bytes.data());

  // A pass may have turned the results that are buffers into further arguments.
  const bool hasOutArguments = type.getNumParams() > arguments.size();
  std::vector<Bytes> outputs(signature.results.size());
  std::vector<ValueType> returned;
  for (auto [bytes, result] : llvm::zip(outputs, signature.results)) {
    if (hasOutArguments && result.shape)
      arguments.addBuffer(View::dense(bytes.assign(result.bytes(), poison), result));
    else
      returned.push_back(result);
  }
  if (type.getNumParams() != arguments.size() || !returns(type.getReturnType(), returned))
    return failure("@{0} has a signature that cannot be related to the original's", signature.name);

  const ResultLayout layout(returned);
  std::vector<std::int64_t> packed(layout.size / sizeof(std::int64_t) + 1);
  arguments.addPointee(packed.data());
  (*code)(arguments.data());

  auto offset = layout.offsets.begin();
  for (auto [bytes, result] : llvm::zip(outputs, signature.results)) {
    if (hasOutArguments && result.shape) continue;
    const char* value = reinterpret_cast<const char*>(packed.data()) + *offset++;
    bytes = result.shape ? viewOfDescriptor(value, result.shape->size(), result.element.bytes()).read()
                         : Bytes(value, result.element.bytes());
  }
  for (const unsigned input : signature.writableInputs) outputs.push_back(std::move(inputs[input]));
  outputs.push_back(std::exchange(runtime::printed, {}));
  return outputs;
}

} // namespace irscope::verify
