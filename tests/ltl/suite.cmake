find_package(rapidcheck REQUIRED)
target_link_libraries(ltl_tests PRIVATE rapidcheck)
# One seed, so that every run of ctest tries the same cases.
set_tests_properties(ltl PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
