# The tests that run under ThreadSanitizer, with -DPLUMBLINE_RACES=ON. See tbb_on_threads.hpp.
add_executable(recorder_races recorder_races.cpp)
target_link_libraries(recorder_races PRIVATE plumbline)
add_custom_target(races DEPENDS recorder_races formats_tests search_tests)

add_test(NAME races-recorder COMMAND recorder_races)
add_test(NAME races-scheduler COMMAND search_tests --source-file=*scheduler_test.cpp)
add_test(NAME races-readers COMMAND formats_tests "--test-case=*on any threads*,*its limits*")
