irscope_sources(sources .)
add_library(ir_model STATIC ${sources})
# LLVM Support is left to each program: static in irscope, which starts faster so, and shared in irscope-opt.
target_link_libraries(ir_model PUBLIC PkgConfig::RE2 Threads::Threads PRIVATE Iconv::Iconv LibArchive::LibArchive)
target_precompile_headers(ir_model PRIVATE ${IRSCOPE_COMMON_HEADERS})
