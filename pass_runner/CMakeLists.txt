irscope_sources(client_sources client)
add_library(pass_client STATIC ${client_sources})
irscope_use_moc(pass_client)
target_link_libraries(pass_client PUBLIC ir_model Qt6::Core)
target_precompile_headers(pass_client PRIVATE ${IRSCOPE_COMMON_HEADERS} <QtCore>)

irscope_sources(worker_sources worker passes)
add_library(pass_worker STATIC ${worker_sources})
target_link_libraries(pass_worker PUBLIC ir_model MLIR LLVM)
# This code only steers libMLIR, where the time goes; optimising it harder slows the build and gains nothing.
target_compile_options(pass_worker PRIVATE $<$<CONFIG:Release>:-O1>)
target_precompile_headers(pass_worker PRIVATE ${IRSCOPE_COMMON_HEADERS}
  <mlir/Dialect/Affine/IR/AffineOps.h> <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Bufferization/IR/Bufferization.h>
  <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/Linalg/IR/Linalg.h> <mlir/Dialect/Linalg/Transforms/Transforms.h>
  <mlir/Dialect/Math/IR/Math.h> <mlir/Dialect/MemRef/IR/MemRef.h> <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h> <mlir/Dialect/Vector/IR/VectorOps.h> <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h>
  <mlir/Transforms/GreedyPatternRewriteDriver.h> <mlir/Transforms/Passes.h>)

add_executable(irscope-opt worker/main.cpp)
target_link_libraries(irscope-opt PRIVATE pass_worker)
