#pragma once

#include "pass_runner/worker/stepping/ClientLink.h"

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace irscope {

/// Parses and verifies LLVM IR. On failure the result is null and the client has been told why.
std::unique_ptr<llvm::Module> loadLlvmModule(llvm::StringRef text, llvm::LLVMContext& context, ClientLink& link);

/// Runs the job's entries before `endEntry` as `opt -passes=...` would, a pass at a time. Returns whether it could.
bool stepLlvmPasses(llvm::Module& module, std::size_t endEntry, ClientLink& link);

/// Prints the names of LLVM's passes, as `opt --print-passes` does.
void listLlvmPasses();

} // namespace irscope
