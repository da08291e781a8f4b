#pragma once

#include <llvm/Support/Error.h>

#include <vector>

namespace irscope {

struct DumpFile {
  std::string path;
  std::string stage; ///< What the file's name says was done: "cse" for "1_0_cse.mlir".
};

/// The files at any depth of a folder of dumps, in the order in which their names say they were written.
llvm::Expected<std::vector<DumpFile>> listDumpFiles(const std::string& folder);

} // namespace irscope
