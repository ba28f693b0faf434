find_package(rapidcheck REQUIRED)
target_link_libraries(ltl_tests PRIVATE rapidcheck)
