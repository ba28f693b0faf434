# Built on request only: cmake --build build --target plumbline_bench
find_package(benchmark QUIET)
file(GLOB bench_sources CONFIGURE_DEPENDS *_bench.cpp)

if(benchmark_FOUND AND bench_sources AND TARGET test_support)
  add_executable(plumbline_bench EXCLUDE_FROM_ALL ${bench_sources})
  target_link_libraries(plumbline_bench PRIVATE benchmark::benchmark_main test_support)
endif()

foreach(program embedded first_drafts user_register)
  add_executable(${program} EXCLUDE_FROM_ALL ${program}.cpp)
  target_link_libraries(${program} PRIVATE plumbline_internal)
endforeach()

# bench/project preloads this into the command.
add_library(work_and_span MODULE EXCLUDE_FROM_ALL work_and_span.cpp)
target_link_libraries(work_and_span PRIVATE TBB::tbb)
target_compile_features(work_and_span PRIVATE cxx_std_20)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME bench-run COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/bench/run_test.py
  $<TARGET_FILE:plumbline_cli>)
set_tests_properties(bench-run PROPERTIES LABELS unsanitized)
