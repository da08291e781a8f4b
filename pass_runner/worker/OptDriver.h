#pragma once

namespace irscope {

/// Does what mlir-opt does with these arguments, but with our passes, and on IR of any dialect.
int runAsMlirOpt(int argc, char** argv);

} // namespace irscope
