irscope_sources(sources .)
add_library(app STATIC ${sources})
irscope_use_moc(app)
target_link_libraries(app PUBLIC views pass_client)
# This layer only connects the others; optimising it harder slows the build and gains nothing.
target_compile_options(app PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(app PRIVATE IRSCOPE_VERSION="${PROJECT_VERSION}")
target_precompile_headers(app PRIVATE ${IRSCOPE_COMMON_HEADERS} <QtWidgets>)

add_executable(irscope main.cpp)
target_link_libraries(irscope PRIVATE app LLVMSupport)
