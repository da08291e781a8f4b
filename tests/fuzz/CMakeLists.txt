# Built only on request, by ./run. The readers are compiled a second time, with coverage and sanitizers.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
set(folders find input reader snapshot syntax text trace)
list(TRANSFORM folders PREPEND ${PROJECT_SOURCE_DIR}/ir_model/)
irscope_sources(sources ${folders})

add_library(fuzzed_model STATIC EXCLUDE_FROM_ALL ${sources})
set_target_properties(fuzzed_model PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(fuzzed_model PUBLIC -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers} -fsanitize=fuzzer-no-link)
target_link_libraries(fuzzed_model PUBLIC PkgConfig::RE2 LibArchive::LibArchive LLVMSupport)
target_precompile_headers(fuzzed_model PRIVATE ${IRSCOPE_COMMON_HEADERS})

add_executable(fuzz_readers EXCLUDE_FROM_ALL FuzzReaders.cpp)
target_link_libraries(fuzz_readers PRIVATE fuzzed_model)
target_link_options(fuzz_readers PRIVATE ${sanitizers} -fsanitize=fuzzer)
