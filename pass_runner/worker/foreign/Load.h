#pragma once

#include <llvm/Support/SourceMgr.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/OwningOpRef.h>

namespace irscope {

/// Loads the main buffer as a module, whatever its dialects. Text that MLIR's parser accepts goes through it
/// unchanged; otherwise the ops of dialects that libMLIR lacks become foreign ops (see ForeignOps.h). On failure the
/// result is null and located errors have gone to the context's diagnostic engine. Turns on unregistered dialects.
mlir::OwningOpRef<mlir::ModuleOp> loadModule(const std::shared_ptr<llvm::SourceMgr>& sources,
                                             const mlir::ParserConfig& config);

/// The same for text held in memory. Locations and messages call the file `name`.
mlir::OwningOpRef<mlir::ModuleOp> loadModule(llvm::StringRef text, llvm::StringRef name, mlir::MLIRContext& context);

} // namespace irscope
