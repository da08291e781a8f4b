add_library(faulty_passes MODULE FaultyPasses.cpp)
target_link_libraries(faulty_passes PRIVATE MLIR LLVM)
set_target_properties(faulty_passes PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(app_tests faulty_passes)
# The system's mlir-opt loads it too, and has no sanitizer's runtime.
target_compile_options(faulty_passes PRIVATE -fno-sanitize=all)
target_link_options(faulty_passes PRIVATE -fno-sanitize=all)
