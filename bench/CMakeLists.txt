# Built on request only: cmake --build build --target plumbline_bench
find_package(benchmark QUIET)
file(GLOB bench_sources CONFIGURE_DEPENDS *_bench.cpp)

if(benchmark_FOUND AND bench_sources AND TARGET test_support)
  add_executable(plumbline_bench EXCLUDE_FROM_ALL ${bench_sources})
  target_link_libraries(plumbline_bench PRIVATE benchmark::benchmark_main test_support)
endif()

add_executable(user_register EXCLUDE_FROM_ALL user_register.cpp)
target_link_libraries(user_register PRIVATE plumbline_internal)
