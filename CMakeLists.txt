cmake_minimum_required(VERSION 3.25)
project(IRScope VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(MLIR REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "IRScope needs LLVM and MLIR 22; found ${LLVM_PACKAGE_VERSION} in ${LLVM_DIR}")
endif()
find_package(Qt6 6.4 REQUIRED COMPONENTS Core Widgets Svg)
find_package(Iconv REQUIRED)
find_package(LibArchive REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# libstdc++ 12 deprecates functions that its own std::stable_sort calls, and clang reports those calls.
add_compile_options(-U__DEPRECATED)
# Without this a precompiled header differs from build to build, and ccache never hits.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
add_compile_definitions(QT_NO_KEYWORDS)
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})

# Sets `variable` to the sources below the given folders. Program entry points (main.cpp) are left to the caller.
function(irscope_sources variable)
  set(sources)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
    list(APPEND sources ${found})
  endforeach()
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Runs moc for a target. CMake 3.25 overlooks a header that was added by globbing unless told to depend on it.
function(irscope_use_moc target)
  get_target_property(headers ${target} SOURCES)
  list(FILTER headers INCLUDE REGEX "\\.h$")
  set_target_properties(${target} PROPERTIES AUTOMOC ON AUTOGEN_TARGET_DEPENDS "${headers}")
endfunction()

set(IRSCOPE_COMMON_HEADERS
  <algorithm> <array> <filesystem> <functional> <map> <memory> <mutex> <optional> <ranges> <set> <span> <stop_token>
  <string> <string_view> <thread> <unordered_map> <variant> <vector>
  <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h> <llvm/ADT/SmallVector.h> <llvm/ADT/StringExtras.h>
  <llvm/ADT/StringMap.h> <llvm/Support/Error.h> <llvm/Support/FormatVariadic.h> <llvm/Support/JSON.h>)

# The programs find their data at ../share/irscope, built or installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/resources ${PROJECT_BINARY_DIR}/share/irscope SYMBOLIC)

add_subdirectory(ir_model)
add_subdirectory(pass_runner)
add_subdirectory(views)
add_subdirectory(app)
add_subdirectory(resources)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
