#include "pass_runner/worker/foreign/ForeignDialect.h"

#include "pass_runner/worker/foreign/Spelling.h"

#include <mlir/Dialect/Quant/IR/Quant.h>
#include <mlir/Dialect/Quant/IR/QuantTypes.h>
#include <mlir/IR/DialectImplementation.h>

namespace irscope {
namespace {

/// `{order = #NHWC, strides = [...]}`, where either entry may be missing; or a foreign attribute, which says nothing.
template <typename Attribute>
struct ForeignLayout : mlir::MemRefLayoutAttrInterface::ExternalModel<ForeignLayout<Attribute>, Attribute> {
  template <typename Entry>
  static Entry entry(mlir::Attribute layout, llvm::StringRef key) {
    const auto dictionary = llvm::dyn_cast<mlir::DictionaryAttr>(layout);
    return dictionary ? dictionary.getAs<Entry>(key) : nullptr;
  }

  static llvm::SmallVector<std::int64_t> statedStrides(mlir::Attribute layout) {
    llvm::SmallVector<std::int64_t> strides;
    if (const auto stated = entry<mlir::ArrayAttr>(layout, "strides"))
      for (const mlir::Attribute stride : stated) {
        const auto integer = llvm::dyn_cast<mlir::IntegerAttr>(stride);
        strides.push_back(integer ? integer.getValue().getSExtValue() : mlir::ShapedType::kDynamic);
      }
    return strides;
  }

  mlir::AffineMap getAffineMap(mlir::Attribute layout) const {
    if (const auto strides = statedStrides(layout); !strides.empty())
      return mlir::makeStridedLinearLayoutMap(strides, 0, layout.getContext());
    const auto order = entry<mlir::AffineMapAttr>(layout, "order");
    return order ? order.getValue() : mlir::AffineMap::get(layout.getContext());
  }

  bool isIdentity(mlir::Attribute /*layout*/) const { return false; }

  mlir::LogicalResult verifyLayout(mlir::Attribute /*layout*/, llvm::ArrayRef<std::int64_t> /*shape*/,
                                   llvm::function_ref<mlir::InFlightDiagnostic()> /*emitError*/) const {
    return mlir::success();
  }

  mlir::LogicalResult getStridesAndOffset(mlir::Attribute layout, llvm::ArrayRef<std::int64_t> shape,
                                          llvm::SmallVectorImpl<std::int64_t>& strides, std::int64_t& offset) const {
    strides = statedStrides(layout);
    offset = 0;
    return mlir::success(strides.size() == shape.size());
  }
};

template <typename Type>
struct ForeignElement : mlir::MemRefElementTypeInterface::ExternalModel<ForeignElement<Type>, Type> {};

void admitForeignMemRefs(mlir::MLIRContext& context) {
  mlir::DictionaryAttr::attachInterface<ForeignLayout<mlir::DictionaryAttr>>(context);
  mlir::OpaqueAttr::attachInterface<ForeignLayout<mlir::OpaqueAttr>>(context);
  mlir::OpaqueType::attachInterface<ForeignElement<mlir::OpaqueType>>(context);
  using mlir::quant::UniformQuantizedPerAxisType;
  using mlir::quant::UniformQuantizedType;
  context.loadDialect<mlir::quant::QuantDialect>();
  UniformQuantizedType::attachInterface<ForeignElement<UniformQuantizedType>>(context);
  UniformQuantizedPerAxisType::attachInterface<ForeignElement<UniformQuantizedPerAxisType>>(context);
}

struct OpNaming : mlir::OpAsmOpInterface::FallbackModel<OpNaming> {
  void getAsmResultNames(mlir::Operation* op, mlir::OpAsmSetValueNameFn setName) const {
    if (op->getNumResults() == 0) return;
    if (const std::optional<Spelling> spelling = Spelling::of(op)) spelling->nameResults(op, setName);
  }
  void getAsmBlockArgumentNames(mlir::Operation*, mlir::Region&, mlir::OpAsmSetValueNameFn) const {}
  void getAsmBlockNames(mlir::Operation*, mlir::OpAsmSetBlockNameFn) const {}
  static llvm::StringRef getDefaultDialect() { return bareDialect; }
};

class KeptAliases : public mlir::OpAsmDialectInterface {
public:
  using OpAsmDialectInterface::OpAsmDialectInterface;

  void add(mlir::Attribute value, llvm::StringRef name) {
    if (const auto type = llvm::dyn_cast<mlir::TypeAttr>(value))
      m_names.try_emplace(type.getValue().getAsOpaquePointer(), name.str());
    else
      m_names.try_emplace(value.getAsOpaquePointer(), name.str());
  }

  AliasResult getAlias(mlir::Attribute attribute, llvm::raw_ostream& out) const override {
    return write(attribute.getAsOpaquePointer(), out);
  }
  AliasResult getAlias(mlir::Type type, llvm::raw_ostream& out) const override {
    return write(type.getAsOpaquePointer(), out);
  }

private:
  AliasResult write(const void* value, llvm::raw_ostream& out) const {
    const auto found = m_names.find(value);
    if (found == m_names.end()) return AliasResult::NoAlias;
    out << found->second;
    return AliasResult::FinalAlias;
  }

  llvm::DenseMap<const void*, std::string> m_names;
};

/// One instance for each foreign name. Its types and attributes stay opaque.
class ForeignDialect : public mlir::Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ForeignDialect)

  ForeignDialect(llvm::StringRef name, mlir::MLIRContext* context)
      : Dialect(name, context, mlir::TypeID::get<ForeignDialect>()) {
    allowUnknownOperations();
    allowUnknownTypes();
    if (name == bareDialect) addInterfaces<KeptAliases>();
  }

  mlir::Attribute parseAttribute(mlir::DialectAsmParser& parser, mlir::Type type) const override {
    return mlir::OpaqueAttr::get(mlir::StringAttr::get(getContext(), getNamespace()), parser.getFullSymbolSpec(),
                                 type ? type : mlir::NoneType::get(getContext()));
  }

  llvm::unique_function<void(mlir::Operation*, mlir::OpAsmPrinter&)>
  getOperationPrinter(mlir::Operation* op) const override {
    const std::optional<Spelling> spelling = Spelling::of(op);
    if (!spelling) return nullptr;
    return [spelling](mlir::Operation* printed, mlir::OpAsmPrinter& printer) { spelling->print(printed, printer); };
  }

  void* getRegisteredInterfaceForOp(mlir::TypeID interface, mlir::OperationName /*name*/) override {
    return interface == mlir::OpAsmOpInterface::getInterfaceID() ? &m_naming : nullptr;
  }

private:
  OpNaming m_naming;
};

mlir::Dialect* load(mlir::MLIRContext& context, llvm::StringRef name) {
  if (mlir::Dialect* loaded = context.getLoadedDialect(name)) return loaded;
  if (name == bareDialect) admitForeignMemRefs(context);
  const llvm::StringRef lasting = mlir::StringAttr::get(&context, name).getValue();
  return context.getOrLoadDialect(lasting, mlir::TypeID::get<ForeignDialect>(),
                                  [&] { return std::make_unique<ForeignDialect>(lasting, &context); });
}

} // namespace

bool isForeignDialect(mlir::MLIRContext& context, llvm::StringRef name) {
  if (const mlir::Dialect* loaded = context.getLoadedDialect(name)) return llvm::isa<ForeignDialect>(loaded);
  return !name.empty() && !context.getDialectRegistry().getDialectAllocator(name);
}

void loadForeignDialect(mlir::MLIRContext& context, llvm::StringRef name) {
  load(context, bareDialect);
  load(context, name);
}

void keepAlias(mlir::Attribute value, llvm::StringRef name) {
  mlir::Dialect* dialect = load(*value.getContext(), bareDialect);
  static_cast<KeptAliases*>(dialect->getRegisteredInterface<mlir::OpAsmDialectInterface>())->add(value, name);
}

} // namespace irscope
