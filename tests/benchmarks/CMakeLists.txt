add_executable(make-schedule MakeSchedule.cpp)
target_link_libraries(make-schedule PRIVATE test_support LLVMSupport)
