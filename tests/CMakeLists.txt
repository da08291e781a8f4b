find_package(Catch2 REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Test)

# Tests spend their time in the product, and assertion macros are slow to optimise.
add_compile_options(-O0)
# Qt Test passes the paths of the checkout, which nothing here uses and which defeat ccache.
add_compile_options(-UQT_TESTCASE_BUILDDIR -UQT_TESTCASE_SOURCEDIR)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(test_support STATIC support/Files.cpp support/LargeSchedule.cpp support/Programs.cpp support/RunTests.cpp)
target_link_libraries(test_support PUBLIC ir_model Catch2::Catch2)
set_source_files_properties(support/Files.cpp PROPERTIES COMPILE_DEFINITIONS
  "IRSCOPE_LLVM_TOOLS_DIR=\"${LLVM_TOOLS_BINARY_DIR}\"")

# A test program is two ctest entries, so that the cases tagged [shared] show as skipped where ../shared is missing.
function(irscope_test name)
  cmake_parse_arguments(ARG "" "MAIN" "FOLDERS;LIBRARIES;HEADERS;PROGRAMS" ${ARGN})
  irscope_sources(sources ${ARG_FOLDERS})
  add_executable(${name} ${ARG_MAIN} ${sources})
  target_link_libraries(${name} PRIVATE test_support ${ARG_LIBRARIES})
  target_precompile_headers(${name} PRIVATE ${IRSCOPE_COMMON_HEADERS} ${ARG_HEADERS})
  if(ARG_PROGRAMS)
    add_dependencies(${name} ${ARG_PROGRAMS})
  endif()
  add_test(NAME ${name} COMMAND ${name} "~[shared]~[.]")
  add_test(NAME ${name}_on_shared_files COMMAND ${name} "[shared]~[.]")
  set_tests_properties(${name} ${name}_on_shared_files PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

irscope_test(model_tests MAIN support/ConsoleMain.cpp FOLDERS ir_model LIBRARIES LLVMSupport)
irscope_test(worker_tests MAIN support/ConsoleMain.cpp FOLDERS pass_runner/worker pass_runner/passes
  LIBRARIES pass_worker HEADERS <mlir/IR/BuiltinOps.h> <mlir/IR/Builders.h> <mlir/Pass/PassManager.h>
  PROGRAMS irscope-opt)
irscope_test(app_tests MAIN support/WindowMain.cpp FOLDERS pass_runner/client views app
  LIBRARIES app Qt6::Test LLVMSupport HEADERS <QtWidgets> <QTest> <QSignalSpy> PROGRAMS irscope irscope-opt)

if(CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize=thread")
  target_sources(app_tests PRIVATE support/CloneByFork.cpp)
  target_sources(irscope PRIVATE support/CloneByFork.cpp)
endif()

add_subdirectory(benchmarks)
add_subdirectory(filecheck)
add_subdirectory(fuzz)
add_subdirectory(plugins)
