# One test for each .mlir file below this folder. Its `// RUN:` lines are shell commands, in which %s is the file.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.mlir)
foreach(file IN LISTS files)
  add_test(NAME filecheck/${file} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(filecheck/${file} PROPERTIES TIMEOUT 120 ENVIRONMENT_MODIFICATION
    "PATH=path_list_prepend:${LLVM_TOOLS_BINARY_DIR};PATH=path_list_prepend:$<TARGET_FILE_DIR:irscope-opt>")
endforeach()
